"""HTTP Live Streaming as one stream of bytes.

FFmpeg's own HLS reader would fetch for itself: unverified on av 18, and with no way to stop it or to pace it.
"""

import time
from collections.abc import Iterator
from typing import Any

from macroviz.audio.files import playlist
from macroviz.audio.radio.icy import Reader
from macroviz.audio.radio.web import Web, WebError, resolve
from macroviz.audio.text import as_text

_LIVE_SEGMENTS = 3  # How far from the end a listener starts, as RFC 8216 advises.
_ID3_HEADER_BYTES = 10
_MAX_ID3_BYTES = 1 << 22


def is_hls(data: bytes) -> bool:
    return b"#EXT-X-TARGETDURATION" in data or b"#EXT-X-STREAM-INF" in data


class Hls:
    def __init__(self, web: Web, url: str, data: bytes) -> None:
        self._web, self._url = web, url
        self._list = _parse(data)
        if self._list.is_variant:
            self._url = resolve(url, _best_rendition(self._list))
            self._reload()
        self.live = not self._list.is_endlist

    def chunks(self) -> Iterator[bytes]:
        following = self._list.media_sequence or 0
        if self.live:
            following += max(len(self._list.segments) - _LIVE_SEGMENTS, 0)
        header = None
        while True:
            first, segments = self._list.media_sequence or 0, self._list.segments
            if not first <= following <= first + len(segments) + _LIVE_SEGMENTS:
                raise WebError("the stream has jumped")
            reload_at = time.monotonic() + min(max((self._list.target_duration or 0) / 2, 1), 5)
            for segment, span in list(_with_spans(segments))[following - first :]:
                if segment.key and segment.key.method != "NONE":
                    raise WebError("the stream is encrypted, which macroviz cannot play")
                if (section := segment.init_section) and not header:
                    header = section
                    yield from self._fetch(section.uri, section.byterange and _span(section.byterange, 0))
                yield from self._fetch(segment.uri, span)
                following += 1
            if self._list.is_endlist:
                return
            self._web.pause(reload_at - time.monotonic())
            self._reload()

    def _reload(self) -> None:
        with self._web.get(self._url) as response:
            reader = Reader(response.chunks())
            self._url, data = response.url, reader.take(playlist.MAX_BYTES + 1)
        reader.check()
        self._list = _parse(data)

    def _fetch(self, link: str | None, span: range | None) -> Iterator[bytes]:
        headers = {"Range": f"bytes={span.start}-{span.stop - 1}"} if span else {}
        with self._web.get(resolve(self._url, link or ""), headers) as response:
            reader = Reader(response.chunks())
            while (tag := reader.peek(_ID3_HEADER_BYTES)).startswith(b"ID3"):  # Bare audio opens with a timestamp.
                size = sum(byte << 7 * place for place, byte in enumerate(reversed(tag[6:])))
                reader.take(_ID3_HEADER_BYTES + min(size, _MAX_ID3_BYTES))
            yield from reader.rest()


def _parse(data: bytes) -> Any:
    import m3u8  # Slow to import, and most stations never need it.

    if len(data) > playlist.MAX_BYTES or data.count(b"#EXTINF") > playlist.MAX_ENTRIES:
        raise WebError("the HLS playlist is larger than the limit")
    try:
        parsed = m3u8.loads(as_text(data))
    except Exception as error:  # It raises whatever a malformed line happens to cause.
        raise WebError("the HLS playlist cannot be read") from error
    if not parsed.segments and not parsed.playlists:
        raise WebError("the HLS playlist is empty")
    return parsed


def _best_rendition(master: Any) -> str:
    """Sound alone where there is such: the richest radio stream, or else the smallest video."""
    if tracks := [media for media in master.media if media.type == "AUDIO" and media.uri]:
        return str(max(tracks, key=lambda media: media.default == "YES").uri)
    variants = sorted(master.playlists, key=lambda variant: variant.stream_info.bandwidth or 0)
    pictureless = [variant for variant in variants if not variant.stream_info.resolution]
    return str((pictureless[-1] if pictureless else variants[0]).uri)


def _with_spans(segments: list[Any]) -> Iterator[tuple[Any, range | None]]:
    span = None
    for segment in segments:
        span = _span(segment.byterange, span.stop if span else 0) if segment.byterange else None
        yield segment, span


def _span(byterange: str, previous_end: int) -> range:
    length, _, offset = byterange.partition("@")
    try:
        return range(start := int(offset or previous_end), start + int(length))
    except ValueError as error:
        raise WebError("the HLS playlist cannot be read") from error
