"""A folder with one folder of audio per label."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from macroviz.audio.files.decode import AudioFile
from macroviz.audio.files.folders import find_audio, is_system_name
from macroviz.errors import AudioError, TrainingError
from macroviz.features.conditioner import Conditioner
from macroviz.features.grid import RATE, WINDOW_S
from macroviz.model.legend import MOST_GENRES

NOT_MUSIC = ("speech", "noise")
DRUMS, SIGNALS, PEOPLE = MADE_UP = "/drums", "/signals", "/people"  # Labels that no folder can have.
LEAST_GENRES, LEAST_TRACKS, LEAST_MINUTES = 2, 5, 2
CLIP_S, MOST_CLIPS = 30, 4


@dataclass(frozen=True)
class Track:
    """`name` is the path inside the corpus. `artist` is a digest of the artist tag, or of the name if there is none."""

    path: Path
    name: str
    label: str
    artist: str
    duration_s: float
    stamp: tuple[int, int]  # Size and time of change: when they differ, cached features are stale.

    def clips(self) -> dict[float, np.ndarray]:
        """Sound by start time: a short track whole, or up to four stretches of 30 s spread through a long one."""
        count = min(int(self.duration_s // CLIP_S), MOST_CLIPS)
        with AudioFile(self.path) as file:
            if count < 2:
                return {0.0: read_mono(file, 0, 2 * CLIP_S)}
            starts = (np.arange(count) + 0.5) * self.duration_s / count - CLIP_S / 2
            clips = {start: read_mono(file, start, CLIP_S) for start in starts.tolist()}
        # Packets that are there may yet fail to decode.
        return {start: clip for start, clip in clips.items() if len(clip) >= WINDOW_S * RATE}


def read_mono(file: AudioFile, start_s: float, length_s: float) -> np.ndarray:
    """As the engine hears it, at RATE."""
    conditioner, parts = Conditioner(file.sample_rate), []
    for block in file.blocks(start_s=start_s):
        parts.append(conditioner.push(block))
        if sum(map(len, parts)) >= length_s * RATE:
            break
    return np.concatenate([*parts, conditioner.finish()])[: round(length_s * RATE)]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def find_tracks(folder: Path, skip: Callable[[str], None]) -> list[Track]:
    """Every readable track below the folder's own folders. `skip` is told of each other audio file."""
    if not folder.is_dir():
        raise TrainingError(f"{folder}: no such folder")
    tracks = []
    for inner in sorted(path for path in folder.iterdir() if path.is_dir()):
        if inner.name.startswith(".") or is_system_name(inner.name):
            continue
        name = os.fsencode(inner.name).decode(errors="replace")
        label = name.lower() if name.lower() in NOT_MUSIC else name
        for path in find_audio(inner, skip):
            try:
                tracks.append(_track(path, path.relative_to(folder).as_posix(), label))
            except AudioError as error:
                skip(str(error))
    if not tracks:
        raise TrainingError(f"{folder}: needs one folder of audio files for each genre, such as {folder / 'house'}")
    return tracks


def _track(path: Path, name: str, label: str) -> Track:
    with AudioFile(path) as file:
        artist = file.tags.get("artist", "").strip().casefold()
        duration_s = file.measure_s()
    if duration_s < WINDOW_S:
        raise AudioError(f"{path}: is shorter than {WINDOW_S:.0f} s")
    status = path.stat()
    # An untagged track is known by its file name and size, which stay the same when it moves to another folder.
    identity = artist or f"{path.name} {status.st_size}"
    return Track(path.resolve(), name, label, digest(identity), duration_s, (status.st_size, status.st_mtime_ns))


def genres_of(tracks: Sequence[Track]) -> list[str]:
    return sorted({track.label for track in tracks} - {*NOT_MUSIC, *MADE_UP})


def check_enough(tracks: Sequence[Track]) -> None:
    """Raises unless there is enough music to train on."""
    genres = genres_of(tracks)
    if not LEAST_GENRES <= len(genres) <= MOST_GENRES:
        raise TrainingError(f"training needs {LEAST_GENRES} to {MOST_GENRES} genre folders, and found {len(genres)}")
    counts = Counter(track.label for track in tracks)
    minutes = {genre: sum(track.duration_s for track in tracks if track.label == genre) / 60 for genre in genres}
    short = [genre for genre in genres if counts[genre] < LEAST_TRACKS or minutes[genre] < LEAST_MINUTES]
    if short:
        found = "; ".join(f"{genre} has {counts[genre]} ({minutes[genre]:.1f} min)" for genre in short)
        raise TrainingError(f"each genre needs {LEAST_TRACKS} readable tracks and {LEAST_MINUTES} minutes: {found}")


def divide(tracks: Sequence[Track], parts: int, seed: int) -> np.ndarray:
    """A part for each track, so that no artist is in two and every label is spread evenly.

    A label with fewer artists than parts is divided by track, since some part would otherwise lack it.
    """
    artists = Counter(label for label, _ in {(track.label, track.artist) for track in tracks})
    groups: dict[str, list[int]] = {}
    for index, track in enumerate(tracks):
        groups.setdefault(track.artist if artists[track.label] >= parts else track.name, []).append(index)
    members = list(groups.values())
    shuffled = [members[i] for i in np.random.default_rng(seed).permutation(len(members))]
    loads = {label: np.zeros(parts) for label in artists}
    chosen = np.zeros(len(tracks), int)
    for group in sorted(shuffled, key=len, reverse=True):
        chosen[group] = part = np.argmin(np.sum([loads[tracks[index].label] for index in group], axis=0))
        for index in group:
            loads[tracks[index].label][part] += 1
    return chosen
