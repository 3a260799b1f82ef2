"""Short accounts of whole recordings: time per genre, a table of sections, and one row per track."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from macroviz.files import replacing
from macroviz.model.axis_names import axis_titles
from macroviz.model.legend import title
from macroviz.outputs.text import clock, csv_cell
from macroviz.text import one_line
from macroviz.tracking.readings import Readings
from macroviz.tracking.sections import Section


@dataclass(frozen=True)
class Track:
    """`genre` is the one that lasts longest, or the state if there is no music. `share` is its part of the time."""

    name: str
    duration_s: float
    genre: str
    share: float
    weights: dict[str, float]
    bpm: float | None
    axis_titles: dict[str, str]


def time_shares(sections: Sequence[Section]) -> dict[str, float]:
    """The share of the time under each genre or state, largest first."""
    seconds: dict[str, float] = defaultdict(float)
    for section in sections:
        seconds[section.label] += section.end - section.start
    total = sum(seconds.values())
    return {label: seconds[label] / total for label in sorted(seconds, key=lambda label: -seconds[label])}


def summarize_track(name: str, readings: Readings, sections: Sequence[Section]) -> Track:
    shares = time_shares(sections)
    genre = next((label for label in shares if label in readings.legend.genres), next(iter(shares), ""))
    weights, tempi = readings.records["weights"], readings["bpm"]
    weights, tempi = weights[np.isfinite(weights[:, 0])], tempi[np.isfinite(tempi)]
    mean = weights.mean(axis=0, dtype=float).tolist() if len(weights) else []
    return Track(
        name=name,
        duration_s=sections[-1].end if sections else 0.0,
        genre=genre,
        share=shares.get(genre, 0.0),
        weights=dict(zip(readings.legend.axes, mean, strict=False)),
        # A tempo that was really shown: the mean of the middle two could lie between half and double.
        bpm=float(np.quantile(tempi, 0.5, method="nearest")) if any(section.bpm for section in sections) else None,
        axis_titles=dict(zip(readings.legend.axes, axis_titles(readings.legend), strict=True)),
    )


def sections_table(sections: Sequence[Section], axes: Sequence[str]) -> str:
    rows = [["Start", "End", "Section", *map(title, axes), "BPM"]]
    for section in sections:
        weights = [f"{weight:.0%}" for weight in section.weights] or [""] * len(axes)
        rows.append([clock(section.start), clock(section.end), title(section.label), *weights, _tempo(section.bpm)])
    return aligned(rows, words=(2,))


def tracks_table(tracks: Sequence[Track]) -> str:
    axes = _axes(tracks)
    titles = {axis: words for track in tracks for axis, words in track.axis_titles.items()}
    rows = [["Genre", *(titles[axis] for axis in axes), "BPM", "Length", "Track"]]
    for track in tracks:
        weights = [f"{track.weights[axis]:.0%}" if axis in track.weights else "" for axis in axes]
        rows.append([title(track.genre), *weights, _tempo(track.bpm), clock(track.duration_s), track.name])
    return aligned(rows, words=(0, len(axes) + 3))


def save_tracks(tracks: Sequence[Track], path: Path) -> None:
    """As CSV, with the byte-order mark by which spreadsheets know that the names are UTF-8."""
    axes = _axes(tracks)
    rows = [["track", "duration_s", "genre", "genre_share", *axes, "bpm"]]
    for track in tracks:
        weights = [f"{track.weights[axis]:.3f}" if axis in track.weights else "" for axis in axes]
        rows.append([track.name, f"{track.duration_s}", track.genre, f"{track.share:.2f}", *weights, _tempo(track.bpm)])
    with replacing(path) as file:
        file.write("".join(",".join(map(csv_cell, row)) + "\n" for row in rows).encode("utf-8-sig"))


def _axes(tracks: Sequence[Track]) -> list[str]:
    """Journals among the tracks may come from models with other axes."""
    return list(dict.fromkeys(axis for track in tracks for axis in track.weights))


def _tempo(bpm: float | None) -> str:
    return f"{bpm:.1f}" if bpm else ""


def aligned(rows: list[list[str]], *, words: tuple[int, ...]) -> str:
    """Columns of numbers to the right, and those listed in `words` to the left."""
    columns = [[one_line(cell) for cell in column] for column in zip(*rows, strict=True)]
    for index, column in enumerate(columns):
        width = max(map(len, column))
        column[:] = [cell.ljust(width) if index in words else cell.rjust(width) for cell in column]
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))
