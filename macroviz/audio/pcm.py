"""From FFmpeg's frames to plain blocks of samples. Files and radio share it."""

import re
from collections.abc import Iterator
from typing import Any

import av
import numpy as np
import soxr
from av.container import InputContainer

from macroviz.audio.files.formats import FORMATS
from macroviz.audio.ring import Block
from macroviz.audio.text import as_text, tidy_title
from macroviz.errors import AudioError
from macroviz.limits import check_format

FULL_BAND_RATE = 16_000
NARROW_BAND = "sampled at {} Hz, so the treble is missing and readings are less sure"
CUT_SHORT = "cut short: only {:.0f} of its {:.0f} s could be read"
LENGTH_SLACK_S = 1.0  # Headers of whole files are not further off.
LOUDEST = 32.0  # 30 dB over full scale: above any float recording, and far below what a corrupt packet decodes to.

_ARTIST_KEYS = ("artist", "author", "performer", "album_artist")  # AIFF and RealMedia say author.
_UNDECODED = re.compile("[\udc80-\udcff]")
# ID3 has no label for code pages, so taggers wrote them all as Latin-1. No Western word has a control character,
# three accents in a row or a symbol against a letter. All others are left alone, as a guess would spoil some.
_NOT_WESTERN = re.compile(r"[\x80-\x9f]|[\xa0-\xff]{3}|[^\W\d][\xa0-\xbf]|[\xa1-\xb4\xb6-\xbf][^\W\d]")
# av 19 keeps the bytes of a tag that is not UTF-8. av 18 raises unless it is told to.
_KEEP_TAG_BYTES = {"metadata_errors": "surrogateescape"} if av.__version__.startswith("18.") else {}


def open_container(source: Any, *, options: dict[str, str], **keywords: Any) -> InputContainer:
    """`av.open` for a path or a file object, limited to FORMATS unless `options` say otherwise."""
    keywords |= _KEEP_TAG_BYTES
    return av.open(source, "r", container_options={"format_whitelist": ",".join(FORMATS)} | options, **keywords)


def audio_stream(container: InputContainer, name: str) -> av.AudioStream:
    """The main sound track, ready to decode on the calling thread."""
    stream = container.streams.best("audio")
    if not isinstance(stream, av.AudioStream) or not stream.codec_context or not stream.codec_context.sample_rate:
        raise AudioError(f"{name}: has no sound that can be decoded")
    check_format(name, stream.codec_context.sample_rate, stream.codec_context.channels)
    stream.codec_context.thread_count = 1
    return stream


def read_tags(*tables: dict[str, str]) -> dict[str, str]:
    """Tags as single lines under lower-case keys. Later tables win."""
    tags = {key.lower(): _bytes_as_latin_1(value) for table in tables for key, value in table.items()}
    legacy = {key: text.encode("latin-1") for key, text in tags.items() if _is_mislabelled(text)}
    # Together, as one program wrote them all and a single word is little to guess an encoding from.
    tags |= zip(legacy, as_text(b"\0".join(legacy.values())).split("\0"), strict=False)
    if artist := next(filter(None, map(tags.get, _ARTIST_KEYS)), None):
        tags["artist"] = artist
    return {key: tidy_title(value) for key, value in tags.items()}


def _bytes_as_latin_1(value: str) -> str:
    """A tag that is not UTF-8, as FFmpeg gives the ID3 tags that claim to be Latin-1."""
    return value.encode(errors="surrogateescape").decode("latin-1") if _UNDECODED.search(value) else value


def _is_mislabelled(text: str) -> bool:
    return bool(_NOT_WESTERN.search(text)) and max(text) <= "\xff"


def song_title(tags: dict[str, str]) -> str:
    """`Artist - Title`, or "" where there is no title."""
    return " - ".join(filter(None, [tags.get("artist"), tags["title"]])) if tags.get("title") else ""


def to_block(frame: av.AudioFrame) -> Block:
    """float32 (frames, channels) with full scale at 1, from any of FFmpeg's sample formats."""
    samples: np.ndarray = frame.to_ndarray()
    samples = samples.T if frame.format.is_planar else samples.reshape(frame.samples, -1)
    if samples.dtype.kind == "f":
        with np.errstate(over="ignore", invalid="ignore"):
            return samples.astype(np.float32, copy=False)
    block = np.multiply(samples, 2.0 ** (1 - frame.format.bits), dtype=np.float32)
    return block - np.float32(1) if samples.dtype.kind == "u" else block


def is_sound(block: Block) -> bool:
    """False if any sample is NaN or absurdly large."""
    return bool(block.min(initial=0) >= -LOUDEST and block.max(initial=0) <= LOUDEST)


def mended(block: Block) -> Block:
    """With silence in place of samples that are NaN or absurdly large."""
    return np.where(np.abs(block) <= LOUDEST, block, np.float32(0))


class Gatherer:
    """Joins small frames, whose rate and layout may change, into blocks of one rate and channel count."""

    def __init__(self, sample_rate: int, channels: int, *, block_s: float) -> None:
        self.sample_rate, self.channels = sample_rate, channels
        self.was_mended = False
        self._size = round(block_s * sample_rate)
        self._fifo = av.AudioFifo()
        self._resampler: soxr.ResampleStream | None = None

    def add(self, frame: av.AudioFrame) -> Iterator[Block]:
        frame.pts = None  # Or the FIFO refuses any jitter in the timestamps.
        try:
            self._fifo.write(frame)
        except ValueError:
            yield from self.flush()
            self._fifo.write(frame)
        if self._fifo.samples >= self._size:
            yield from self._drain()

    def flush(self) -> Iterator[Block]:
        yield from self._drain()
        if self._resampler:
            yield self._resampler.resample_chunk(np.empty((0, self.channels), np.float32), last=True)
        self._fifo, self._resampler = av.AudioFifo(), None

    def silence(self, seconds: float) -> Iterator[Block]:
        yield from self.flush()
        for left in range(round(seconds * self.sample_rate), 0, -self._size):
            yield np.zeros((min(left, self._size), self.channels), np.float32)

    def _drain(self) -> Iterator[Block]:
        if (frame := self._fifo.read()) is None:
            return
        block = to_block(frame)
        if not is_sound(block):
            block, self.was_mended = mended(block), True
        if block.shape[1] != self.channels:
            block = np.repeat(block.mean(axis=1, keepdims=True), self.channels, axis=1)
        if frame.sample_rate != self.sample_rate:
            self._resampler = self._resampler or soxr.ResampleStream(frame.sample_rate, self.sample_rate, self.channels)
            block = self._resampler.resample_chunk(np.ascontiguousarray(block))
        yield block
