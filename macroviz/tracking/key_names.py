"""The 24 keys: their names, and their places on the Camelot wheel that DJs use."""

NOTES = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")
# A key's index is its tonic's semitones above C, plus 12 if it is minor.
KEYS = tuple(f"{note} {mode}" for mode in ("major", "minor") for note in NOTES)
_C_MAJOR_HOUR = 8
_FIFTH = 7  # Semitones. Each hour of the wheel lies a fifth above the last.


def _place(key: str) -> tuple[int, bool]:
    """The hour from 1 to 12, which a minor key shares with the major key 3 semitones up, and whether it is minor."""
    is_minor, tonic = divmod(KEYS.index(key), 12)
    return (_FIFTH * (tonic + 3 * is_minor) + _C_MAJOR_HOUR - 1) % 12 + 1, bool(is_minor)


def camelot(key: str) -> str:
    """One of KEYS in Camelot notation: "A minor" is "8A", and "C major" is "8B". No key, "", stays empty."""
    if not key:
        return ""
    hour, is_minor = _place(key)
    return f"{hour}{'A' if is_minor else 'B'}"


def camelot_steps(first: str, second: str) -> int:
    """How far apart two of KEYS lie on the wheel, from 0 to 7. Keys at most 1 apart mix well."""
    (first_hour, first_is_minor), (second_hour, second_is_minor) = _place(first), _place(second)
    hours = abs(first_hour - second_hour)
    return min(hours, 12 - hours) + (first_is_minor != second_is_minor)
