"""Internet radio: from an address, through its playlists, to decoded sound and titles."""

import re
from codecs import BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain

import av

from macroviz.audio.files import playlist
from macroviz.audio.pcm import (
    FULL_BAND_RATE,
    NARROW_BAND,
    Gatherer,
    audio_stream,
    open_container,
    read_tags,
    song_title,
)
from macroviz.audio.playback.paced import PlayedFeed
from macroviz.audio.playback.speaker import Volume
from macroviz.audio.radio.hls import Hls, is_hls
from macroviz.audio.radio.icy import OGG_PAGE, Reader, ogg_link, without_titles
from macroviz.audio.radio.web import Response, Web, WebError, resolve
from macroviz.audio.ring import Block
from macroviz.audio.sources import Radio
from macroviz.errors import AudioError

MAX_ADDRESSES = 12  # Tried in one connection, over all playlists and their mirrors.
_AHEAD_S = 30.0
_CUSHION_S = 1.0
_BLOCK_S = 0.25
_MAX_BAD_PACKETS = 200
# Left to itself, FFmpeg listens for many seconds before it is sure of a stream that it joined in mid-frame.
_PROBING = {"protocol_whitelist": "none", "formatprobesize": "8192", "analyzeduration": "300000"}
_SNIFF_BYTES = 256
_BINARY = re.compile(rb"[\0-\x08\x0e-\x19]")
_TEXT = re.compile(rb"[\n<]|://")
_WEB_PAGE = (
    "this is a web page, not a stream. Look on it for a link such as 'Listen in your player' or one that ends in "
    ".m3u, .pls, .m3u8 or .mp3, or find the station at radio-browser.info, and use that address"
)


class RadioFeed(PlayedFeed):
    def __init__(self, radio: Radio, volume: Volume | None) -> None:
        super().__init__(radio, volume)
        self._url = radio.url
        self._web = Web(self._closed)
        self._addresses_left = MAX_ADDRESSES
        self._gatherer: Gatherer | None = None

    def close(self) -> None:
        super().close()
        self._web.hang_up()

    def _fill(self) -> None:
        try:
            with ExitStack() as connection:
                blocks = self._decode(Reader(self._tune(self._url, connection, depth=0)))
                if (first := next(blocks, None)) is None or not self._gatherer:
                    raise WebError("it sends no sound that can be decoded")
                if (rate := self._gatherer.sample_rate) < FULL_BAND_RATE:
                    self.notices.append(f"{self.name}: {NARROW_BAND.format(rate)}")
                self._play(chain([first], blocks), rate, ahead_s=_AHEAD_S, cushion_s=_CUSHION_S)
            if self.live:
                raise WebError("the server closed the stream")
        except WebError as error:
            raise AudioError(f"{self.source.name}: {error}") from None

    def _tune(self, url: str, connection: ExitStack, *, depth: int) -> Iterator[bytes]:
        """The bytes of the audio behind `url`."""
        self._addresses_left -= 1
        response = connection.enter_context(self._web.get(url, {"Icy-MetaData": "1"}))
        reader = Reader(response.chunks())
        head = reader.peek(_SNIFF_BYTES)
        reader.check()
        if not _is_text(head, response):
            return self._audio(response, reader)
        if head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"<", b"{")):
            raise WebError(_WEB_PAGE)
        data = reader.take(playlist.MAX_BYTES + 1)
        reader.check()
        if is_hls(data):
            hls = Hls(self._web, response.url, data)
            self.live = hls.live
            return hls.chunks()
        if depth >= playlist.MAX_DEPTH:
            raise WebError(f"playlists are nested more than {playlist.MAX_DEPTH} deep, or one names itself")
        *mirrors, last = playlist.parse(data, self.source.name)
        for entry in mirrors:
            try:
                return self._tune(resolve(response.url, entry), connection, depth=depth + 1)
            except WebError:
                if self._addresses_left <= 0:
                    raise
                self._web.pause(1.0)
        return self._tune(resolve(response.url, last), connection, depth=depth + 1)

    def _audio(self, response: Response, reader: Reader) -> Iterator[bytes]:
        self.name = response.text_header("icy-name") or self.name
        # Some stations declare an enormous length to please browsers.
        is_station = any(name.lower().startswith(("icy-", "ice-")) for name in response.headers)
        self.live = is_station or "Content-Length" not in response.headers
        interval = response.headers.get("icy-metaint", "").strip()
        if re.fullmatch("[1-9][0-9]{0,8}", interval):
            return without_titles(reader.rest(), int(interval), self._announce)
        return reader.rest()

    def _decode(self, reader: Reader) -> Iterator[Block]:
        if reader.peek(len(OGG_PAGE)) != OGG_PAGE:
            yield from self._decode_track(reader)
        else:
            while reader.peek(len(OGG_PAGE)) == OGG_PAGE and not reader.error:
                yield from self._decode_track(Reader(ogg_link(reader)))
        reader.check()

    def _decode_track(self, reader: Reader) -> Iterator[Block]:
        try:
            with open_container(reader, options=_PROBING, buffer_size=4096) as container:
                stream = audio_stream(container, self.source.name)
                codec = stream.codec_context
                self._gatherer = self._gatherer or Gatherer(codec.sample_rate, codec.channels, block_s=_BLOCK_S)
                if title := song_title(read_tags(stream.metadata, container.metadata)):
                    self._announce(title)
                bad_packets = 0
                for packet in container.demux(stream):
                    try:
                        frames, bad_packets = packet.decode(), 0
                    except av.FFmpegError:  # A listener joins in the middle of a frame.
                        frames, bad_packets = [], bad_packets + 1
                        if bad_packets > _MAX_BAD_PACKETS:
                            raise
                    for frame in frames:
                        yield from self._gatherer.add(frame)
                yield from self._gatherer.flush()
        except av.FFmpegError as error:
            raise reader.error or WebError("it sends no sound that can be decoded") from error


def _is_text(head: bytes, response: Response) -> bool:
    """Servers label playlists and streams carelessly, so the bytes decide. Encoded silence can look like text."""
    if "icy-metaint" in response.headers:
        return False
    has_lines = len(head) < _SNIFF_BYTES or _TEXT.search(head)
    return head.startswith(BOM_UTF16_LE) or bool(has_lines and not _BINARY.search(head))
