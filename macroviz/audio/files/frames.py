"""Bare MPEG audio (ISO 11172-3 and 13818-3) and ADTS (ISO 13818-7), in which each frame tells its own size."""

_HEADER_BYTES = 6  # Enough to tell the size of either kind.
_SURE_FRAMES = 3  # Sound data can look like one header, but hardly like this many that lead to each other.
_MPEG_1 = 3
# By the two bits of the version: MPEG 2.5, 2 and 1.
_RATES = {0: (11_025, 12_000, 8_000), 2: (22_050, 24_000, 16_000), _MPEG_1: (44_100, 48_000, 32_000)}
_LAYER_3 = 1
_LAYER_2 = 2
_MPEG_1_KBPS = {
    _LAYER_3: (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
    _LAYER_2: (0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384, 0),
}
_MPEG_2_KBPS = (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0)


def frame_bytes(header: bytes) -> int:
    """The size of the frame that begins so, or 0 if none does."""
    if len(header) < _HEADER_BYTES or header[0] != 0xFF or header[1] < 0xE0:
        return 0
    if header[1] & 0xF6 == 0xF0:  # ADTS
        return int.from_bytes(header[3:6]) >> 5 & 0x1FFF
    version, layer = header[1] >> 3 & 3, header[1] >> 1 & 3
    bitrate_index, rate_index, padding = header[2] >> 4, header[2] >> 2 & 3, header[2] >> 1 & 1
    if version not in _RATES or layer not in _MPEG_1_KBPS or rate_index == 3:
        return 0
    kbps = (_MPEG_1_KBPS[layer] if version == _MPEG_1 else _MPEG_2_KBPS)[bitrate_index]
    samples = 576 if layer == _LAYER_3 and version != _MPEG_1 else 1152
    return samples * kbps * 1000 // (8 * _RATES[version][rate_index]) + padding if kbps else 0


def ends_inside_a_frame(tail: bytes) -> bool:
    """Whether a file with these last kilobytes stops before its last frame does."""
    start = tail.find(b"\xff")
    while start >= 0:
        position, frames = start, 0
        while size := frame_bytes(tail[position : position + _HEADER_BYTES]):
            position, frames = position + size, frames + 1
        if frames >= _SURE_FRAMES:
            rest = tail[position:]
            return position > len(tail) or (len(rest) < _HEADER_BYTES and rest.startswith(b"\xff"))
        start = tail.find(b"\xff", start + 1)
    return False
