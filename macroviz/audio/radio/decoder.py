"""From the bytes of a stream to blocks of sound, and the titles that come with them."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import av
from av.container import InputContainer
from av.stream import Discard, Stream

from macroviz.audio.pcm import Gatherer, audio_stream, open_container, read_tags, song_title
from macroviz.audio.radio.icy import OGG_PAGE, ogg_link
from macroviz.audio.radio.id3 import tag_title
from macroviz.audio.radio.reader import Reader
from macroviz.audio.radio.web import WebError
from macroviz.audio.ring import Block

NO_SOUND = "it sends no sound that can be decoded"
_BLOCK_S = 0.25
_MAX_BAD_PACKETS = 200
_READ_BYTES = 4096  # A title is announced as its bytes are read, so FFmpeg must not read far ahead.
# Left to itself, FFmpeg listens for many seconds before it is sure of a stream that it joined in mid-frame.
_PROBING = {"protocol_whitelist": "none", "formatprobesize": "8192", "analyzeduration": "300000"}


class Decoder:
    """Decodes one container after another into blocks at the rate and channels of the first."""

    def __init__(self, name: str, on_title: Callable[[str], None]) -> None:
        self.decoded_s = 0.0
        self.declared_s: float | None = None  # The length that the last container gave itself.
        self._name, self._on_title = name, on_title
        self._gatherer: Gatherer | None = None
        self._has_tagged_titles = False

    @property
    def has_begun(self) -> bool:
        return self.decoded_s > 0

    @property
    def sample_rate(self) -> int:
        assert self._gatherer
        return self._gatherer.sample_rate

    def blocks(self, reader: Reader) -> Iterator[Block]:
        """All the sound in `reader`. What cannot be decoded raises AudioError."""
        try:
            if reader.peek(len(OGG_PAGE)) != OGG_PAGE:
                yield from self._container_blocks(reader)
            while reader.peek(len(OGG_PAGE)) == OGG_PAGE and not reader.error:
                link = Reader(ogg_link(reader))
                yield from self._container_blocks(link)
                link.check()
        except av.FFmpegError as error:
            raise reader.error or WebError(NO_SOUND) from error
        reader.check()

    def silence(self, seconds: float) -> Iterator[Block]:
        """None before the first sound."""
        if self._gatherer and self.has_begun:
            yield from self._gatherer.silence(seconds)

    def announce_tags(self, tags: list[bytes], *, otherwise: str = "") -> None:
        """The title in ID3 `tags`. `otherwise` is for streams that have never had one there."""
        for title in filter(None, map(tag_title, tags)):
            self._has_tagged_titles = True
            self._on_title(title)
        if otherwise and not self._has_tagged_titles:
            self._on_title(otherwise)

    def _container_blocks(self, reader: Reader) -> Iterator[Block]:
        with _opened(reader) as container:
            stream = audio_stream(container, self._name)
            codec = stream.codec_context
            gatherer = self._gatherer or Gatherer(codec.sample_rate, codec.channels, block_s=_BLOCK_S)
            self._gatherer = gatherer
            self.declared_s = container.duration / av.time_base if container.duration else None
            if title := song_title(read_tags(stream.metadata, container.metadata)):
                self._on_title(title)
            for frame in self._frames(container, stream):
                self.decoded_s += frame.samples / frame.sample_rate
                yield from gatherer.add(frame)
            yield from gatherer.flush()

    def _frames(self, container: InputContainer, sound: av.AudioStream) -> Iterator[av.AudioFrame]:
        wanted = [sound, *(stream for stream in container.streams.data if stream.name == "timed_id3")]
        for stream in container.streams:
            if stream not in wanted:
                stream.discard = Discard.all
        bad_packets = 0
        for packet in _packets(container, wanted):
            if packet.stream is not sound:
                self.announce_tags([bytes(packet)])
                continue
            try:
                frames, bad_packets = sound.decode(packet), 0
            except av.FFmpegError:  # A listener joins in the middle of a frame.
                frames, bad_packets = [], bad_packets + 1
                if bad_packets > _MAX_BAD_PACKETS:
                    raise
            yield from frames


def _opened(reader: Reader) -> InputContainer:
    """About one in 300 of the places at which an MP3 stream can be joined leaves FFmpeg unsure, so it looks twice."""
    with suppress(av.InvalidDataError):
        return open_container(reader, options=_PROBING, buffer_size=_READ_BYTES)
    return open_container(reader, options=_PROBING, buffer_size=_READ_BYTES)


def _packets(container: InputContainer, streams: list[Stream]) -> Iterator[av.Packet]:
    with suppress(IndexError):  # After the last packet, PyAV trips over streams that appeared since the opening.
        yield from container.demux(streams)
