"""Internet radio: from an address, through its playlists, to decoded sound and titles."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain

from macroviz.audio.files import playlist
from macroviz.audio.files.headers import Header, header_from_start
from macroviz.audio.pcm import CUT_SHORT, FULL_BAND_RATE, LENGTH_SLACK_S, NARROW_BAND
from macroviz.audio.playback.paced import PlayedFeed
from macroviz.audio.playback.speaker import Volume
from macroviz.audio.radio.decoder import NO_SOUND, Decoder
from macroviz.audio.radio.hls import Hls
from macroviz.audio.radio.hls_playlist import is_hls, renditions
from macroviz.audio.radio.icy import without_titles
from macroviz.audio.radio.reader import Reader, SeekingReader, resumed
from macroviz.audio.radio.web import Response, Web, WebError, resolve
from macroviz.audio.ring import Block
from macroviz.audio.sources import Radio
from macroviz.errors import AudioError
from macroviz.redaction import redacted

MAX_ADDRESSES = 12  # Tried in one connection, over all playlists, their mirrors and their variants.
_AHEAD_S = 30.0
_CUSHION_S = 1.0
_MIRROR_PAUSE_S = 1.0
_RECORDING_SPEED = 4.0  # Sound that comes this many times faster than it plays was not made as we listened.
_SNIFF_BYTES = 256
_WEB_PAGE_BYTES = 8192
_HEADER_BYTES = 1 << 14
_BINARY = re.compile(rb"[\0-\x08\x0e-\x19]")
_TEXT = re.compile(rb"[\n<]|://")
_MAY_END_WITH_INDEX = re.compile(rb"caff|FORM|MAC |.{4}(?:ftyp|mdat|free|wide)(?!.*moov)", re.DOTALL)
_WEB_PAGE = (
    "this is a web page, not a stream. Look on it for a link such as 'Listen in your player' or one that ends in "
    ".m3u, .pls, .m3u8 or .mp3, and use that address, or search with `macroviz stations NAME`"
)


class _KnownStation(Radio):
    """It has been heard live, so no later connection is taken for a recording, however soon it ends."""


class RadioFeed(PlayedFeed):
    def __init__(self, radio: Radio, volume: Volume | None) -> None:
        super().__init__(radio, volume)
        self._url = radio.url
        self._web = Web(self._closed)
        self._addresses_left = MAX_ADDRESSES
        self._decoder = Decoder(radio.name, self._announce)

    def close(self) -> None:
        super().close()
        self._web.hang_up()

    def _fill(self) -> None:
        try:
            with ExitStack() as connection:
                blocks = self._tune(self._url, connection, depth=0)
                if (rate := self._decoder.sample_rate) < FULL_BAND_RATE:
                    self._notify(NARROW_BAND.format(rate))
                self._play(blocks, rate, ahead_s=_AHEAD_S, cushion_s=_CUSHION_S)
            if self.live:
                raise WebError("the server closed the stream")
        except WebError as error:
            raise AudioError(f"{self.source.name}: {error}") from None

    def _tune(self, url: str, connection: ExitStack, *, depth: int) -> Iterator[Block]:
        """The sound behind `url`. Its first block is decoded before this returns, so an address that fails raises."""
        self._addresses_left -= 1
        self.name, self._decoder = self.source.name, Decoder(self.source.name, self._announce)
        self.titles.clear()
        response = connection.enter_context(self._web.get(url, {"Icy-MetaData": "1"}))
        reader = Reader(response.chunks())
        head = reader.peek(_SNIFF_BYTES)
        reader.check()
        if not _is_text(head, response):
            return _begun(self._stream_blocks(response, reader, connection))
        if playlist.is_web_page(reader.peek(_WEB_PAGE_BYTES)):
            raise WebError(_WEB_PAGE)
        data = reader.take(playlist.MAX_BYTES + 1)
        reader.check()
        if not is_hls(data):
            links, pause_s = playlist.parse(data, self.source.name), _MIRROR_PAUSE_S
        elif not (links := renditions(data)):
            return _begun(self._hls_blocks(response.url, data))
        else:
            pause_s = 0.0
        if depth >= playlist.MAX_DEPTH:
            raise WebError(f"playlists are nested more than {playlist.MAX_DEPTH} deep, or one names itself")
        for link in links[:-1]:
            try:
                return self._tune(resolve(response.url, link), connection, depth=depth + 1)
            except AudioError:
                if self._addresses_left <= 0:
                    raise
                self._web.pause(pause_s)
        return self._tune(resolve(response.url, links[-1]), connection, depth=depth + 1)

    def _hls_blocks(self, url: str, data: bytes) -> Iterator[Block]:
        hls = Hls(self._web, url, data, self._decoder, self._notify)
        for block in hls.blocks():
            self.live = hls.live
            yield block
        self.live = hls.live

    def _stream_blocks(self, response: Response, reader: Reader, connection: ExitStack) -> Iterator[Block]:
        self.name = redacted(response.text_header("icy-name")) or self.name
        # Some stations declare an enormous length to please browsers, and some recordings declare none.
        has_station_headers = any(name.lower().startswith(("icy-", "ice-")) for name in response.headers)
        self.live = has_station_headers or response.size is None
        header = None if self.live else header_from_start(reader.peek(_HEADER_BYTES), response.size or 0)
        head, chunks = reader.peek(_SNIFF_BYTES), reader.rest()
        if re.fullmatch("[1-9][0-9]{0,8}", interval := response.headers.get("icy-metaint", "").strip()):
            chunks = without_titles(chunks, int(interval), self._announce)
        elif not self.live:
            chunks = resumed(self._web, response.url, chunks)
        if _MAY_END_WITH_INDEX.match(head) and not has_station_headers:
            reader = SeekingReader(self._web, response, chunks)
            connection.callback(reader.hang_up)
        else:
            reader = Reader(chunks)
        try:
            yield from self._decoder.blocks(reader)
            if (response.size is not None or not has_station_headers) and self._was_a_recording(response):
                self.live = False
            if header and self._decoder.has_begun:
                self._notify_if_cut_short(header)
        finally:
            if self.live and self._decoder.has_begun and not self._came_fast(response):
                self.source = _KnownStation(self._url)

    def _notify_if_cut_short(self, header: Header) -> None:
        decoder = self._decoder
        promised_s = header.counted_s(decoder.sample_rate), decoder.decoded_s / header.share_present
        if (whole_s := max(decoder.declared_s or 0.0, *promised_s)) > decoder.decoded_s + LENGTH_SLACK_S:
            self._notify(CUT_SHORT.format(decoder.decoded_s, whole_s))

    def _was_a_recording(self, response: Response) -> bool:
        """Whether a stream that has ended in good order was complete, rather than a station that closed."""
        declared_s = self._decoder.declared_s
        is_as_declared = declared_s is not None and abs(self._decoder.decoded_s - declared_s) < LENGTH_SLACK_S
        return is_as_declared or (self._came_fast(response) and not isinstance(self.source, _KnownStation))

    def _came_fast(self, response: Response) -> bool:
        return self._decoder.decoded_s > _RECORDING_SPEED * response.waited_s

    def _announce(self, title: str) -> None:
        super()._announce(redacted(title))

    def _notify(self, text: str) -> None:
        self.notices.append(f"{self.name}: {text}")


def _begun(blocks: Iterator[Block]) -> Iterator[Block]:
    if (first := next(blocks, None)) is None:
        raise WebError(NO_SOUND)
    return chain([first], blocks)


def _is_text(head: bytes, response: Response) -> bool:
    """Servers label playlists and streams carelessly, so the bytes decide. Encoded silence can look like text."""
    if "icy-metaint" in response.headers:
        return False
    has_lines = len(head) < _SNIFF_BYTES or _TEXT.search(head)
    return head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or bool(has_lines and not _BINARY.search(head))
