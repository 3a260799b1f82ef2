"""HTTP Live Streaming (RFC 8216): fetching a media playlist's segments in turn.

FFmpeg's own HLS reader would fetch for itself: unverified on av 18, and with no way to stop it or to pace it.
"""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from macroviz.audio.files import playlist
from macroviz.audio.radio.decoder import NO_SOUND, Decoder
from macroviz.audio.radio.hls_playlist import MediaPlaylist, Resource, Segment, is_hls, media_playlist
from macroviz.audio.radio.id3 import segment_tags
from macroviz.audio.radio.reader import Reader, download
from macroviz.audio.radio.web import Web, WebError, resolve
from macroviz.audio.ring import Block
from macroviz.errors import AudioError

MAX_SEGMENT_BYTES = 128 << 20
MAX_FAILURES = 3  # Segments, or reloads, that may fail in a row before the stream counts as lost.
_LIVE_DELAY_TARGETS = 3  # A listener starts this many target durations from the end (section 6.3.3).
_STALE_SEGMENTS = 3  # A cache may hand out a playlist that is this much older than the last.
_SHORTEST_RELOAD_S = 0.5
_RETRY_S = 0.5
_AES_BYTES = 16
_TS_PACKET_BYTES = 188
_TS_SYNC_BYTE = b"G"
_EMPTY_OR_ERROR_PAGE = re.compile(rb'\s*(?:\Z|<(?:!doctype|html|\?xml)|\{")', re.IGNORECASE)


@dataclass
class _Fetched:
    segment: Segment
    header: bytes = b""
    data: bytes | None = None  # None for a gap, or a segment that could not be had.

    def continues(self, earlier: "_Fetched") -> bool:
        """Whether one demuxer can read both. After junk amid MPEG-TS packets it takes seconds to find its place."""
        is_same_kind = self.header == earlier.header and self._is_whole_packets == earlier._is_whole_packets
        return is_same_kind and not self.segment.is_after_splice

    @property
    def _is_whole_packets(self) -> bool:
        data = self.data or b""
        return len(data) % _TS_PACKET_BYTES == 0 and not data[::_TS_PACKET_BYTES].strip(_TS_SYNC_BYTE)


class Hls:
    """One rendition. Segments pass through one demuxer for as long as they continue each other."""

    def __init__(self, web: Web, url: str, data: bytes, decoder: Decoder, on_notice: Callable[[str], None]) -> None:
        self._web, self._url, self._decoder, self._on_notice = web, url, decoder, on_notice
        self._playlist = media_playlist(data)
        self._loaded_at = time.monotonic()
        if not self._playlist.segments:
            raise WebError("the HLS playlist is empty")
        self._key_bytes = lru_cache(maxsize=2)(self._download)
        self._header_bytes = lru_cache(maxsize=1)(self._fetch)
        self._pending: _Fetched | None = None

    @property
    def live(self) -> bool:
        return not self._playlist.is_complete

    def blocks(self) -> Iterator[Block]:
        """The sound, with silence in place of each segment that is missing, so that the clock stays true."""
        fetched = self._fetch_in_turn()
        self._pending = next(fetched, None)
        while first := self._pending:
            self._pending, began_s = None, self._decoder.decoded_s
            if first.data is not None:
                yield from self._decode(Reader(self._unbroken_bytes(first, fetched)))
            if self._decoder.decoded_s == began_s and self._decoder.has_begun:
                self._on_notice(f"{first.segment.duration_s:.0f} s are missing from the stream, and count as silence")
                yield from self._decoder.silence(first.segment.duration_s)
            self._pending = self._pending or next(fetched, None)

    def _decode(self, reader: Reader) -> Iterator[Block]:
        try:
            yield from self._decoder.blocks(reader)
        except AudioError:
            if reader.error or not self._decoder.has_begun:  # Otherwise it is one bad segment.
                raise

    def _unbroken_bytes(self, first: _Fetched, rest: Iterator[_Fetched]) -> Iterator[bytes]:
        """From `first` up to the next splice, gap or new header, where a segment is left in `_pending`."""
        began_s = self._decoder.decoded_s
        yield first.header
        for current in chain([first], rest):
            if current.data is None or (current is not first and not current.continues(first)):
                self._pending = current
                return
            sound, tags = segment_tags(current.data)
            self._decoder.announce_tags(tags, otherwise=current.segment.title)
            before_s = self._decoder.decoded_s
            yield sound
            if began_s < before_s == self._decoder.decoded_s:  # A splice that the playlist does not declare.
                self._pending = current
                return

    def _fetch_in_turn(self) -> Iterator[_Fetched]:
        """Segments that fail are passed on only once the stream goes on, so an outage is a loss and not a silence."""
        failed: list[_Fetched] = []
        for number, segment in self._segments():
            try:
                fetched = _Fetched(segment) if segment.is_gap else self._fetch_segment(segment, number)
            except WebError:
                failed.append(_Fetched(segment))
                none_could_be_had = number + 1 == self._playlist.next_number and not self._decoder.has_begun
                if len(failed) > MAX_FAILURES or none_could_be_had:
                    raise
            else:
                yield from [*failed, fetched]
                failed.clear()
        yield from failed

    def _segments(self) -> Iterator[tuple[int, Segment]]:
        """Each with its sequence number, waiting for new ones while the stream is live."""
        number = _starting_number(self._playlist)
        has_changed, failures = True, 0
        while True:
            current = self._playlist
            if not current.first_number <= number <= current.next_number + _STALE_SEGMENTS:
                raise WebError("the stream has jumped")
            yield from enumerate(current.segments[number - current.first_number :], number)
            number = max(number, current.next_number)
            if current.is_complete:
                return
            interval_s = current.target_duration_s / (1 if has_changed else 2)  # The least that section 6.3.4 allows.
            self._web.pause(self._loaded_at + max(interval_s, _SHORTEST_RELOAD_S) - time.monotonic())
            try:
                self._reload()
                failures = 0
            except WebError:
                if (failures := failures + 1) > MAX_FAILURES:
                    raise
            has_changed = self._playlist != current

    def _reload(self) -> None:
        self._loaded_at = time.monotonic()
        with self._web.get(self._url) as response:
            reader = Reader(response.chunks())
            data = reader.take(playlist.MAX_BYTES + 1)
        reader.check()
        if not (reloaded := media_playlist(data)).segments or not is_hls(data):
            raise WebError("the HLS playlist is empty")
        self._url, self._playlist = response.url, reloaded

    def _fetch_segment(self, segment: Segment, number: int) -> _Fetched:
        def fetch() -> _Fetched:
            header = self._header_bytes(segment.header, 0) if segment.header else b""
            return _Fetched(segment, header, self._fetch(segment.resource, number))

        try:
            return fetch()
        except WebError:
            self._web.pause(_RETRY_S if self._decoder.has_begun else 0)  # It may not have reached this server yet.
            return fetch()

    def _fetch(self, resource: Resource, number: int) -> bytes:
        data = self._download(resource.link, resource.start, resource.stop)
        if _EMPTY_OR_ERROR_PAGE.match(data):
            raise WebError(NO_SOUND)
        if key := resource.key:
            return _decrypted(data, self._key_bytes(key.link), key.iv or number.to_bytes(_AES_BYTES))
        return data

    def _download(self, link: str, start: int = 0, stop: int | None = None) -> bytes:
        with closing(download(self._web, resolve(self._url, link), start, stop)) as chunks:
            reader = Reader(chunks)
            data = reader.take(MAX_SEGMENT_BYTES + 1)
        reader.check()
        if len(data) > MAX_SEGMENT_BYTES:
            raise WebError(f"a segment is larger than the limit of {MAX_SEGMENT_BYTES >> 20} MB")
        return data


def _starting_number(listed: MediaPlaylist) -> int:
    if listed.is_complete:
        return listed.first_number
    number, delay_s = listed.next_number, 0.0
    while number > listed.first_number and delay_s < _LIVE_DELAY_TARGETS * listed.target_duration_s:
        number -= 1
        delay_s += listed.segments[number - listed.first_number].duration_s
    return number


def _decrypted(data: bytes, key: bytes, iv: bytes) -> bytes:
    """AES-128 in CBC mode with PKCS7 padding (section 4.3.2.4)."""
    from cryptography.hazmat.primitives import ciphers, padding  # Slow to import, and few stations need it.

    try:
        decryptor = ciphers.Cipher(ciphers.algorithms.AES128(key), ciphers.modes.CBC(iv)).decryptor()
        unpadder = padding.PKCS7(8 * _AES_BYTES).unpadder()
        return unpadder.update(decryptor.update(data) + decryptor.finalize()) + unpadder.finalize()
    except ValueError as error:
        raise WebError("the stream is encrypted, and its key does not fit") from error
