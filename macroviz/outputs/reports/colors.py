"""The colours of genres in charts. They are of middle lightness, so that they show on paper and on a dark ground."""

from zlib import crc32

_COLORS = {
    "Classical music": "#5b8def",
    "Country": "#b98a5a",
    "Electronic": "#55cc7a",
    "Hip-hop": "#a678e0",
    "Jazz / blues": "#8fcdf2",
    "Latin": "#f08fc0",
    "Metal / punk": "#e8595c",
    "Pop / rock": "#1f9199",
    "Reggae": "#e8ae3c",
    "Soul / disco": "#cfd65a",
}
_OTHER_COLORS = {"Music": "#c9c2a6", "Speech": "#767d8f", "Noise": "#a9adb8", "Silence": "#454a58", "Lost": "#8a3238"}
_PALETTE = tuple(_COLORS.values())


def color_of(label: str) -> str:
    """For a name from `totals.label`. A genre of a user's own model gets one by its name, the same in every chart."""
    return _COLORS.get(label) or _OTHER_COLORS.get(label) or _PALETTE[crc32(label.encode()) % len(_PALETTE)]
