"""Labelled tracks: from a folder with one folder of audio per label, or from a list."""

import csv
import hashlib
import io
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from macroviz.audio.files.decode import AudioFile
from macroviz.audio.files.entries import folded
from macroviz.audio.files.folders import find_audio, is_system_name
from macroviz.audio.text import as_text
from macroviz.errors import AudioError, TrainingError
from macroviz.features.conditioner import Conditioner
from macroviz.features.grid import RATE, WINDOW_S
from macroviz.model.legend import MOST_GENRES
from macroviz.text import one_line

NOT_MUSIC = ("speech", "noise")
DRUMS, SIGNALS, PEOPLE = MADE_UP = "/drums", "/signals", "/people"  # Labels that no folder can have.
LEAST_GENRES = 2
LEAST_TRACKS = 5
LEAST_MINUTES = 2
CLIP_S = 30
MOST_CLIPS = 4
MOST_LIST_BYTES = 64 << 20


@dataclass(frozen=True)
class Track:
    """`name` is the path inside the corpus. `artist` is a digest of the artist tag, or of the name if there is none."""

    path: Path
    name: str
    label: str
    artist: str
    duration_s: float
    stamp: tuple[int, int]  # Size and time of change: when they differ, cached features are stale.
    style: str = ""

    def clips(self) -> dict[float, np.ndarray]:
        """Sound by start time: a short track whole, or up to four stretches of 30 s spread through a long one.

        Each is (samples,) at RATE, under its start in seconds.
        """
        count = min(int(self.duration_s // CLIP_S), MOST_CLIPS)
        with AudioFile(self.path) as file:
            if count < 2:
                return {0.0: read_mono(file, 0, 2 * CLIP_S)}
            starts = (np.arange(count) + 0.5) * self.duration_s / count - CLIP_S / 2
            clips = {start: read_mono(file, start, CLIP_S) for start in starts.tolist()}
        # Packets that are there may yet fail to decode.
        return {start: clip for start, clip in clips.items() if len(clip) >= WINDOW_S * RATE}


def read_mono(file: AudioFile, start_s: float, length_s: float) -> np.ndarray:
    """Mono (samples,) at RATE, as the engine hears it."""
    conditioner, parts = Conditioner(file.sample_rate), []
    for block in file.blocks(start_s=start_s):
        parts.append(conditioner.push(block))
        if sum(map(len, parts)) >= length_s * RATE:
            break
    return np.concatenate([*parts, conditioner.finish()])[: round(length_s * RATE)]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


class _Entry(NamedTuple):
    path: Path
    name: str
    label: str
    style: str


def find_tracks(source: Path, skip: Callable[[str], None], *, styles: bool = False) -> list[Track]:
    """Every readable track below a folder's own folders, or in a CSV list. `skip` is told of each other audio file.

    With `styles`, a folder inside a genre's folder is a style. A list's `style` column always is.
    """
    listed = source.suffix.lower() == ".csv" and not source.is_dir()
    tracks = []
    for entry in _listed(source, skip) if listed else _in_folders(source, skip):
        try:
            tracks.append(_track(*entry[:-1], entry.style if styles or listed else ""))
        except AudioError as error:
            skip(str(error))
    if not tracks and listed:
        raise TrainingError(f"{source}: names no track that can be read")
    if not tracks:
        raise TrainingError(f"{source}: needs one folder of audio files for each genre, such as {source / 'house'}")
    return tracks


def _in_folders(folder: Path, skip: Callable[[str], None]) -> Iterator[_Entry]:
    if not folder.is_dir():
        raise TrainingError(f"{folder}: no such folder")
    for inner in sorted(path for path in folder.iterdir() if path.is_dir()):
        if inner.name.startswith(".") or is_system_name(inner.name):
            continue
        for path in find_audio(inner, skip):
            name = path.relative_to(folder)
            label, style, *_ = (os.fsencode(part).decode(errors="replace") for part in (*name.parent.parts, ""))
            yield _Entry(path, name.as_posix(), label, style)


def _listed(path: Path, skip: Callable[[str], None]) -> Iterator[_Entry]:
    """Rows with the columns `path` and `genre`, and perhaps `style`. A path is absolute, or relative to the list."""
    try:
        if path.stat().st_size > MOST_LIST_BYTES:
            raise TrainingError(f"{path}: is larger than the {MOST_LIST_BYTES >> 20} MB that a list may be")
        lines = io.StringIO(as_text(path.read_bytes()), newline="").readlines()
        lines = list(dropwhile(lambda line: not re.search(r"\bpath\b", line, re.IGNORECASE), lines)) or [""]
        # Spreadsheets save with the separator of their language.
        table = list(csv.reader(lines, delimiter=max(",;\t", key=lines[0].count), skipinitialspace=True))
    except (OSError, csv.Error) as error:
        raise TrainingError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}") from error
    names = [name.strip().lower() for name in table[0]]
    if not {"path", "genre"} <= set(names):
        raise TrainingError(f"{path}: a list of tracks needs the columns path and genre")
    spellings: dict[str, str] = {}  # "House" and "house" are one genre, spelt as it first was.
    for cells in table[1:]:
        row = defaultdict(str, zip(names, map(str.strip, cells), strict=False))
        if row["path"] and row["genre"]:
            genre, style = (spellings.setdefault(folded(row[key]), one_line(row[key])) for key in ("genre", "style"))
            yield _Entry(path.parent / row["path"], row["path"], genre, style)
        elif row["path"]:
            skip(f"{row['path']}: has no genre in the list")


def _track(path: Path, name: str, label: str, style: str) -> Track:
    with AudioFile(path) as file:
        artist = file.tags.get("artist", "").strip().casefold()
        duration_s = file.measure_s()
    if duration_s < WINDOW_S:
        raise AudioError(f"{path}: is shorter than {WINDOW_S:.0f} s")
    status = path.stat()
    # An untagged track is known by its file name and size, which stay the same when it moves to another folder.
    identity = artist or f"{path.name} {status.st_size}"
    label = label.lower() if label.lower() in NOT_MUSIC else label
    return Track(path.resolve(), name, label, digest(identity), duration_s, (status.st_size, status.st_mtime_ns), style)


def genres_of(tracks: Sequence[Track]) -> list[str]:
    return sorted({track.label for track in tracks} - {*NOT_MUSIC, *MADE_UP})


def styles_of(tracks: Sequence[Track]) -> list[tuple[str, str]]:
    """The (genre, style) pairs that can be learned: those with enough tracks, in a genre that has two or more."""
    counts = Counter((track.label, track.style) for track in tracks if track.style and track.label not in NOT_MUSIC)
    enough = [pair for pair, count in sorted(counts.items()) if count >= LEAST_TRACKS]
    siblings = Counter(genre for genre, _ in enough)
    return [(genre, style) for genre, style in enough if siblings[genre] > 1]


def without_thin_styles(tracks: Sequence[Track], skip: Callable[[str], None]) -> list[Track]:
    """The same tracks. Those of a style that cannot be learned keep only their genre."""
    styles = styles_of(tracks)
    if len(styles) > MOST_GENRES:
        raise TrainingError(f"a model can have {MOST_GENRES} styles, and this would have {len(styles)}")
    thin = {(track.label, track.style) for track in tracks if track.style}.difference(styles)
    for genre, style in sorted(pair for pair in thin if pair[0] not in NOT_MUSIC):
        skip(f"the style {style}: it needs {LEAST_TRACKS} tracks and another style beside it, so it counts as {genre}")
    return [replace(track, style="") if (track.label, track.style) in thin else track for track in tracks]


def _thin_genres(tracks: Sequence[Track]) -> dict[str, str]:
    """Those with too little music to learn from, each with how much it has."""
    counts, minutes = Counter(track.label for track in tracks), defaultdict[str, float](float)
    for track in tracks:
        minutes[track.label] += track.duration_s / 60
    thin = [genre for genre in genres_of(tracks) if counts[genre] < LEAST_TRACKS or minutes[genre] < LEAST_MINUTES]
    return {genre: f"{genre} has {counts[genre]} ({minutes[genre]:.1f} min)" for genre in thin}


def without_thin_genres(tracks: Sequence[Track], skip: Callable[[str], None]) -> list[Track]:
    if thin := _thin_genres(tracks):
        skip(f"genres with under {LEAST_TRACKS} tracks or {LEAST_MINUTES} minutes: {'; '.join(thin.values())}")
    return [track for track in tracks if track.label not in thin]


def check_enough(tracks: Sequence[Track]) -> None:
    """Raises unless there is enough music to train on."""
    genres = genres_of(tracks)
    if not LEAST_GENRES <= len(genres) <= MOST_GENRES:
        raise TrainingError(f"training needs {LEAST_GENRES} to {MOST_GENRES} genres, and found {len(genres)}")
    if thin := _thin_genres(tracks):
        found = "; ".join(thin.values())
        raise TrainingError(f"each genre needs {LEAST_TRACKS} readable tracks and {LEAST_MINUTES} minutes: {found}")


def divide(tracks: Sequence[Track], parts: int, seed: int) -> np.ndarray:
    """A part for each track, so that no artist is in two and every label and style is spread evenly.

    A label with fewer artists than parts is divided by track, since some part would otherwise lack it.
    """
    artists = Counter(label for label, _ in {(track.label, track.artist) for track in tracks})
    groups: dict[str, list[int]] = {}
    for index, track in enumerate(tracks):
        groups.setdefault(track.artist if artists[track.label] >= parts else track.name, []).append(index)
    members = list(groups.values())
    shuffled = [members[i] for i in np.random.default_rng(seed).permutation(len(members))]
    loads = {(track.label, track.style): np.zeros(parts) for track in tracks}
    chosen = np.zeros(len(tracks), int)
    for group in sorted(shuffled, key=len, reverse=True):
        own = [loads[tracks[index].label, tracks[index].style] for index in group]
        chosen[group] = part = np.argmin(np.sum(own, axis=0))
        for load in own:
            load[part] += 1
    return chosen
