"""Short accounts of whole recordings: time per genre, a table of contents, and one row per file."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from macroviz.files import replacing
from macroviz.model.axis_names import axis_titles
from macroviz.model.legend import Legend, title
from macroviz.outputs.text import clock, csv_cell
from macroviz.text import one_line
from macroviz.tracking.columns import beside_axes
from macroviz.tracking.hindsight import Hindsight, Section, Track
from macroviz.tracking.sections import commonest_tempo, mean_weights


@dataclass(frozen=True)
class FileSummary:
    """`genre` is the one that lasts longest, or the state if there is no music. `share` is its part of the time."""

    name: str
    duration_s: float
    genre: str
    share: float
    weights: dict[str, float]
    bpm: float | None
    style: str
    key: str
    energy: float | None
    tracks: int
    axis_titles: dict[str, str]


def time_shares(sections: Sequence[Section]) -> dict[str, float]:
    """The share of the time under each genre or state, largest first."""
    seconds = _seconds(sections, "label")
    total = sum(seconds.values())
    return {label: length / total for label, length in seconds.items()}


def _seconds(stretches: Sequence[Section | Track], field: str) -> dict[str, float]:
    """How long each value of a field lasts, longest first, without the empty one."""
    seconds: dict[str, float] = defaultdict(float)
    for stretch in stretches:
        seconds[getattr(stretch, field)] += stretch.end - stretch.start
    return {value: seconds[value] for value in sorted(seconds, key=lambda value: -seconds[value]) if value}


def summarize_file(name: str, legend: Legend, settled: Hindsight) -> FileSummary:
    """A file of one track has that track's values. In a longer one, each track counts by its length."""
    tracks, shares = settled.tracks, time_shares(settled.sections)
    genre = next(iter(_seconds(tracks, "genre") or shares), "")
    rated = np.array([(track.energy, track.end - track.start) for track in tracks if track.energy is not None])
    return FileSummary(
        name=name,
        duration_s=settled.sections[-1].end if settled.sections else 0.0,
        genre=genre,
        share=shares.get(genre, 0.0),
        weights=dict(zip(legend.axes, mean_weights(tracks), strict=False)),
        bpm=commonest_tempo(tracks),
        style=next(iter(_seconds([track for track in tracks if track.genre == genre], "style")), ""),
        key=next(iter(_seconds(tracks, "key")), ""),
        energy=float(np.average(rated[:, 0], weights=rated[:, 1])) if len(rated) else None,
        tracks=len(tracks),
        axis_titles=dict(zip(legend.axes, axis_titles(legend), strict=True)),
    )


def contents_table(settled: Hindsight, legend: Legend) -> str:
    """A row for each track, and for what lies between them."""
    axes = len(legend.axes)
    rows = [["Start", "End", "Section", *axis_titles(legend), "BPM", "Key", "Energy", "Track"]]
    for part in settled.contents():
        weights = [f"{weight:.0%}" for weight in part.weights] or [""] * axes
        cells = [clock(part.start), clock(part.end), title(part.style or part.label), *weights, _tenths(part.bpm)]
        if isinstance(part, Track):
            rows.append([*cells, part.key, _tenths(part.energy), f"{part.number} {part.title}"])
        else:
            rows.append([*cells, "", "", ""])
    return aligned(rows, words=(2, axes + 4, axes + 6))


def tracks_table(files: Sequence[FileSummary]) -> str:
    axes = _axes(files)
    rows = [["Genre", *axes.values(), "BPM", "Key", "Energy", "Length", "Track"]]
    for file in files:
        weights = [f"{file.weights[axis]:.0%}" if axis in file.weights else "" for axis in axes]
        music = [_tenths(file.bpm), file.key, _tenths(file.energy)]
        rows.append([title(file.style or file.genre), *weights, *music, clock(file.duration_s), file.name])
    return aligned(rows, words=(0, len(axes) + 2, len(axes) + 5))


def save_tracks(files: Sequence[FileSummary], path: Path) -> None:
    """As CSV, with the byte-order mark by which spreadsheets know that the names are UTF-8."""
    axes = list(_axes(files))
    later = [beside_axes(name, axes) for name in ("style", "key", "energy", "tracks")]
    rows = [["track", "duration_s", "genre", "genre_share", *axes, "bpm", *later]]
    for file in files:
        weights = [f"{file.weights[axis]:.3f}" if axis in file.weights else "" for axis in axes]
        music = [_tenths(file.bpm), file.style, file.key, _tenths(file.energy), str(file.tracks)]
        rows.append([file.name, f"{file.duration_s}", file.genre, f"{file.share:.2f}", *weights, *music])
    with replacing(path) as output:
        output.write("".join(",".join(map(csv_cell, row)) + "\n" for row in rows).encode("utf-8-sig"))


def _axes(files: Sequence[FileSummary]) -> dict[str, str]:
    """Each axis and its title. Journals among the files may come from models with other axes."""
    return {axis: file.axis_titles[axis] for file in files for axis in file.weights}


def _tenths(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}"


def aligned(rows: list[list[str]], *, words: tuple[int, ...]) -> str:
    """Columns of numbers to the right, and those listed in `words` to the left."""
    columns = [[one_line(cell) for cell in column] for column in zip(*rows, strict=True)]
    for index, column in enumerate(columns):
        width = max(map(len, column))
        column[:] = [cell.ljust(width) if index in words else cell.rjust(width) for cell in column]
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))
