"""The words with which the window explains readings, tracks and models."""

from macroviz.model.legend import Legend, genre_title
from macroviz.tracking.hindsight import Section, Track
from macroviz.tracking.key_names import camelot

UNSURE = "Unsure"
_CORNERS = {
    "groovy": "A steady, driving beat over a strong bass.",
    "classical": "Calm, tonal and unhurried. A quiet breakdown leans here without being classical music.",
    "rough": "Dense, loud and distorted, like a wall of guitars.",
}


def corner_sentence(legend: Legend, axis: int) -> str:
    """What character a corner stands for. A user's own axes are told by the genres that lie nearest."""
    if legend.axes[axis] in _CORNERS:
        return _CORNERS[legend.axes[axis]]
    nearest = sorted(zip(legend.landmarks, legend.genres, strict=True), key=lambda pair: -pair[0][axis])
    names = [genre for weights, genre in nearest[:2] if weights[axis] == max(weights)] or [nearest[0][1]]
    return f"The character of {' and '.join(map(genre_title, names))}, in whatever genre it is heard."


def known_genres(legend: Legend) -> str:
    genres, styles = (", ".join(map(genre_title, names)) for names in (legend.genres, legend.styles))
    return f"The model knows {len(legend.genres)} genres: {genres}." + (styles and f" Its styles are {styles}.")


def label_of(stretch: Section | Track) -> str:
    """Its style if it has one, or else its genre or its state."""
    return stretch.style or stretch.label


def label_text(label: str) -> str:
    """A style, genre or state."""
    return UNSURE if label in ("", "music") else genre_title(label)


def key_text(key: str, *, in_camelot: bool) -> str:
    """Short: "8A", or "Am"."""
    return camelot(key) if in_camelot else key.replace(" major", "").replace(" minor", "m")


def track_facts(track: Track) -> str:
    """Such as "Techno · 132.0 BPM · A minor (8A) · energy 7.8"."""
    facts = (
        label_text(label_of(track)),
        track.bpm and f"{track.bpm:.1f} BPM",
        track.key and f"{track.key} ({camelot(track.key)})",
        track.energy is not None and f"energy {track.energy:.1f}",
    )
    return " · ".join(fact for fact in facts if fact)
