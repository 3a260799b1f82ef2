"""The words with which the Library view describes tracks."""

from macroviz.library.catalogue import LibraryTrack
from macroviz.outputs.text import clock
from macroviz.tracking.key_names import camelot

_CORRECTED = {"genre": "genre", "bpm": "tempo", "key": "key"}


def count_tracks(count: int) -> str:
    return f"{count:,} track{'' if count == 1 else 's'}"


def describe(track: LibraryTrack) -> list[str]:
    """The lines of its tooltip."""
    facts = [
        f"{track.bpm:.1f} BPM" if track.bpm else "",
        f"{camelot(track.key)}, {track.key}" if track.key else "",
        "" if track.energy is None else f"energy {track.energy:.1f}",
    ]
    corrected = ", ".join(_CORRECTED[name] for name in track.corrected)
    return [
        track.name,
        " · ".join(filter(None, [track.label, clock(track.duration_s)])),
        " · ".join(filter(None, facts)),
        corrected and f"Corrected by you: {corrected}",
        "Its file was not there at the last scan" if track.missing else "",
    ]
