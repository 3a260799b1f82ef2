"""The two kinds of HLS playlist (RFC 8216, section 4). Only tags that bear on the sound are read at all."""

import re
from dataclasses import dataclass, field, replace

from macroviz.audio.files import playlist
from macroviz.audio.radio.web import WebError
from macroviz.audio.text import as_text, tidy_title

MAX_SEGMENT_S = 3600.0
_ATTRIBUTE = re.compile(r'(?<![\w-])([\w-]+)\s*=\s*(?:"([^"]*)"|([^,]*))')
_NUMBER = re.compile(r"\s*(\d{1,20}(?:\.\d*)?)")
_VIDEO_CODEC = re.compile(r"avc|hvc|hev|av01|vp0|dvh|mp4v")
_NO_TITLE = re.compile(r"no desc|[\W\d_]*|[\w-]+=.*")  # What packagers put where a title could be.
_IV_BYTES = 16


@dataclass(frozen=True)
class Key:
    """For AES-128. With no `iv`, a segment's number stands for it."""

    link: str
    iv: bytes | None


@dataclass(frozen=True)
class Resource:
    """Something to fetch: all that `link` holds, or its bytes from `start` to `stop`."""

    link: str
    start: int = 0
    stop: int | None = None
    key: Key | None = None


@dataclass
class Segment:
    resource: Resource = Resource("")
    header: Resource | None = None  # What a decoder must read first.
    duration_s: float = 0.0
    title: str = ""
    is_after_splice: bool = False
    is_gap: bool = False


@dataclass
class MediaPlaylist:
    segments: list[Segment] = field(default_factory=list)
    first_number: int = 0
    target_duration_s: float = 0.0
    is_complete: bool = False

    @property
    def next_number(self) -> int:
        return self.first_number + len(self.segments)


def is_hls(data: bytes) -> bool:
    return any(tag in data for tag in (b"#EXT-X-TARGETDURATION", b"#EXT-X-MEDIA-SEQUENCE", b"#EXT-X-STREAM-INF"))


def renditions(data: bytes) -> list[str]:
    """The links of a master playlist that carry its main sound, best first. None for a media playlist.

    Sound alone comes first, the richest leading, and then video, the smallest leading.
    """
    variants: list[dict[str, str]] = []
    groups: dict[str, list[dict[str, str]]] = {}
    for tag, value in _lines(data):
        if tag == "#EXT-X-STREAM-INF":
            variants.append(_attributes(value))
        elif tag == "#EXT-X-MEDIA" and (media := _attributes(value)).get("TYPE") == "AUDIO":
            groups.setdefault(media.get("GROUP-ID", ""), []).append(media)
        elif not tag and variants:
            variants[-1].setdefault("URI", value)
    # A rendition without a link is the sound within the variant itself.
    main_links = {name: min(group, key=_rendition_rank).get("URI") for name, group in groups.items()}
    links = [main_links.get(one.get("AUDIO", "")) or one.get("URI") for one in sorted(variants, key=_variant_rank)]
    return [link for link in dict.fromkeys([*links, *main_links.values()]) if link]


def media_playlist(data: bytes) -> MediaPlaylist:
    result, segment = MediaPlaylist(), Segment()
    header: Resource | None = None
    keys: dict[str, dict[str, str]] = {}  # By format: a stream may offer several ways to the same key.
    byte_range, previous_stop = "", 0
    for tag, value in _lines(data):
        match tag:
            case "#EXT-X-TARGETDURATION":
                result.target_duration_s = min(_number(value), MAX_SEGMENT_S)
            case "#EXT-X-MEDIA-SEQUENCE":
                result.first_number = _integer(value)
            case "#EXT-X-ENDLIST":
                result.is_complete = True
            case "#EXT-X-PLAYLIST-TYPE" if value.strip() == "VOD":
                result.is_complete = True
            case "#EXT-X-KEY":
                attributes = _attributes(value)
                key_format = attributes.get("KEYFORMAT", "identity")
                keys = {} if attributes.get("METHOD") == "NONE" else keys | {key_format: attributes}
            case "#EXT-X-MAP":
                attributes = _attributes(value)
                header = _resource(attributes.get("URI", ""), attributes.get("BYTERANGE", ""), 0, _key(keys))
            case "#EXTINF":
                segment.duration_s = min(_number(value), MAX_SEGMENT_S)
                segment.title = _title(value.partition(",")[2])
            case "#EXT-X-BYTERANGE":
                byte_range = value
            case "#EXT-X-DISCONTINUITY":
                segment.is_after_splice = True
            case "#EXT-X-GAP":
                segment.is_gap = True
            case "":
                resource = _resource(value, byte_range, previous_stop, _key(keys))
                result.segments.append(replace(segment, resource=resource, header=header))
                segment, byte_range, previous_stop = Segment(), "", resource.stop or 0
    if not result.target_duration_s:
        result.target_duration_s = max((one.duration_s for one in result.segments), default=0.0)
    return result


def _lines(data: bytes) -> list[tuple[str, str]]:
    """Each tag with its value, and each link with "" for a tag."""
    if len(data) > playlist.MAX_BYTES or data.count(b"#EXTINF") > playlist.MAX_ENTRIES:
        raise WebError("the HLS playlist is larger than the limit")
    lines = filter(None, (line.strip("\ufeff \t") for line in re.split("[\r\n]", as_text(data))))
    return [line.partition(":")[::2] if line.startswith("#") else ("", line) for line in lines]


def _attributes(text: str) -> dict[str, str]:
    return {name.upper(): quoted or bare.strip() for name, quoted, bare in _ATTRIBUTE.findall(text)}


def _number(text: str) -> float:
    """0 for what is none: the sound may play all the same."""
    return float(match[1]) if (match := _NUMBER.match(text)) else 0.0


def _integer(text: str) -> int:
    """Sequence numbers run to 64 bits, which a float would round."""
    return int(match[1].partition(".")[0]) if (match := _NUMBER.match(text)) else 0


def _variant_rank(variant: dict[str, str]) -> tuple[bool, float]:
    has_video = "RESOLUTION" in variant or bool(_VIDEO_CODEC.search(variant.get("CODECS", "")))
    bandwidth = _number(variant.get("BANDWIDTH", ""))
    return has_video, bandwidth if has_video else -bandwidth


def _rendition_rank(media: dict[str, str]) -> tuple[bool, bool, bool]:
    is_description = "describes-video" in media.get("CHARACTERISTICS", "")
    return media.get("DEFAULT") != "YES", is_description, media.get("AUTOSELECT") != "YES"


def _resource(link: str, byte_range: str, previous_stop: int, key: Key | None) -> Resource:
    length, has_offset, offset = byte_range.partition("@")
    if not _integer(length):
        return Resource(link, key=key)
    start = _integer(offset) if has_offset else previous_stop
    return Resource(link, start, start + _integer(length), key)


def _key(keys: dict[str, dict[str, str]]) -> Key | None:
    if not keys:
        return None
    key = keys.get("identity", {})
    if key.get("METHOD") != "AES-128":
        raise WebError("the stream is copy-protected, or encrypted in another way than AES-128")
    try:
        return Key(key["URI"], int(key["IV"], 16).to_bytes(_IV_BYTES) if "IV" in key else None)
    except (KeyError, ValueError, OverflowError) as error:
        raise WebError("the HLS playlist names its key wrongly") from error


def _title(text: str) -> str:
    """Plain words, or `title="…",artist="…"` as some networks write."""
    if "TITLE" in (attributes := _attributes(text)):
        return tidy_title(" - ".join(filter(None, [attributes.get("ARTIST", "").strip(), attributes["TITLE"]])))
    return "" if _NO_TITLE.fullmatch(text.strip()) else tidy_title(text)
