"""The sentences with which the window explains readings, events and models."""

import numpy as np

from macroviz.model.legend import Legend, title
from macroviz.outputs.text import clock
from macroviz.tracking.events import Event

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
    names = [title(genre) for weights, genre in nearest[:2] if weights[axis] == max(weights)] or [title(nearest[0][1])]
    return f"The character of {' and '.join(names)}, in whatever genre it is heard."


def known_genres(legend: Legend) -> str:
    names = ", ".join(map(title, legend.genres))
    return f"The genre shown is the closest of the {len(legend.genres)} that the model knows: {names}."


def genre_lines(record: np.void, legend: Legend) -> tuple[str, str, str]:
    """For a reading of music: the headline, how sure it is, and where it is heading or how long it has lasted."""
    genre, runner_up, heading = (
        title(legend.genres[record[field]]) if record[field] >= 0 else "" for field in ("genre", "runner_up", "heading")
    )
    second = f"{runner_up}, {record['runner_up_confidence']:.0%}" if record["runner_up_confidence"] >= 0.01 else ""
    if genre:
        sureness = f"Closest of {len(legend.genres)} genres, {record['confidence']:.0%}"
        sureness += second and f" · then {second}"
    else:
        sureness = "No genre is clear yet" + (second and f" · perhaps {second}")
    course = f"Heading for {heading}" if heading else f"Since {clock(record['since'])}" if genre else ""
    return genre or "Unsure", sureness, course


def event_text(event: Event) -> str:
    if event.type == "transition":
        return f"{title(event.before or 'music')} → {title(event.after or 'music')}"
    if event.type == "status":
        return "Source lost"
    text = event.text or "marker"
    return text[:1].upper() + text[1:]


def event_time(event: Event) -> float:
    """Changes are listed at their start, not where they were noticed."""
    return event.time if event.began is None else event.began
