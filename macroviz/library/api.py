"""The library from Python. The command line is a thin layer over it."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from macroviz.arguments import check_jobs, check_tempo_range, is_path
from macroviz.errors import MacrovizError
from macroviz.library import edits, labels, matching, planning, selection
from macroviz.library.catalogue import Catalogue, LibraryTrack, source_path
from macroviz.library.matching import Match, Seed
from macroviz.library.tables import change_track, open_library

if TYPE_CHECKING:
    from macroviz.model.scorer import Model

PathName = str | os.PathLike[str]
Named = LibraryTrack | Match | PathName  # A track, its file, or words that only its tags and path hold.
Progress = Callable[[int, int], object]
Tell = Callable[[str], None]


@dataclass
class Scan:
    """How many tracks met each fate, and a line for each file, playlist or collection that could not be added.

    `notices` are of files that were added though they are damaged, cut short or otherwise odd.
    """

    analysed: int = 0
    unchanged: int = 0
    moved: int = 0
    copied: int = 0
    missing: int = 0
    other_model: int = 0  # In the whole library: analysed by another model than this scan's.
    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        counts = {"unchanged": self.unchanged, "moved": self.moved, "copied": self.copied, "missing": self.missing}
        counts |= {"left out": len(self.problems), "from another model": self.other_model}
        return ", ".join([f"{self.analysed:,} analysed", *(f"{n:,} {fate}" for fate, n in counts.items() if n)])


class Library:
    """The user's one library, which the window and `macroviz library` share. Each call sees what is stored by then.

    `model` and `tempo_range` are those of `analyze`, and `jobs` is the number of cores to use, by default all. They
    apply to what is analysed from now on. While it is, `progress(done, total)` is called, and `problem(line)` for each
    of a Scan's problems and notices.
    """

    def __init__(
        self,
        *,
        model: "Model | str | Path | None" = None,
        tempo_range: tuple[float, float] | None = None,
        jobs: int | None = None,
        progress: Progress = lambda done, total: None,
        problem: Tell = lambda line: None,
    ) -> None:
        check_jobs(jobs)
        check_tempo_range(tempo_range)
        self._named_model, self._tempo_range, self._jobs = model, tempo_range, jobs
        self._progress, self._problem = progress, problem
        self._catalogue = Catalogue()

    def add(self, paths: PathName | Iterable[PathName]) -> Scan:
        """Analyses what is new or changed in files, folders, playlists, and rekordbox, Traktor or Mixxx collections."""
        sources = [_as_path(path) for path in _several(paths)]
        return self._scan(sources, [Path(os.path.realpath(path)) for path in sources])

    def rescan(self) -> Scan:
        """Looks again at all that was ever added, and finishes any analysis that was stopped."""
        return self._scan(list(filter(os.path.exists, edits.sources())), None)

    def reanalyze(self, *, everything: bool = False) -> Scan:
        """Analyses again, with this model, the tracks that another one did. Corrections and crates are kept."""
        catalogue = self._now()
        is_due = ~catalogue["missing"] & (everything | (catalogue["model"] != self._model.legend.model_hash))
        with open_library() as store:
            for track_id in catalogue["id"][is_due].tolist():
                change_track(store, track_id, waiting=True)
        return self._scan([], None, only_waiting=True)

    def tracks(
        self,
        search: str = "",
        *,
        style: str | Iterable[str] = (),
        bpm: tuple[float, float] | None = None,
        key: str | Iterable[str] = (),
        energy: tuple[float, float] | None = None,
        crate: str = "",
        sort: str | None = None,
        descending: bool = False,
    ) -> list[LibraryTrack]:
        """The tracks that pass every filter given. `style` takes genres too, and `sort` the name of a field.

        `bpm` and `energy` (0 to 10) are each a lowest and a highest value.
        """
        edits.require_crates([crate] if crate else [])
        catalogue, styles, keys = self._now(), tuple(map(str, _several(style))), tuple(_several(key))
        bpm, energy = _checked_range("bpm", bpm), _checked_range("energy", energy)
        wanted = selection.Filter(str(search), styles, bpm, keys, energy, crate)
        rows = selection.select(catalogue, wanted)
        return catalogue.tracks(selection.sort(catalogue, rows, sort, descending=descending) if sort else rows)

    def track(self, name: Named) -> LibraryTrack:
        """The one with this file, or the only one whose tags and path hold these words."""
        (row,) = self._rows([name])
        return self._catalogue.track(row)

    def similar(self, track: Named, count: int = 10) -> list[Match]:
        """The tracks that sound most like one, best first. A file need not be in the library."""
        return matching.sounds_like(self._now(), self._seed(track), _checked_count(count))

    def next(self, track: Named, count: int = 10) -> list[Match]:
        """Those that also mix well after it: by key, and by a tempo within 6%, or half or double that."""
        return matching.fits_next(self._now(), self._seed(track), _checked_count(count))

    def plan(self, tracks: Iterable[Named], arc: str = "peak") -> list[LibraryTrack]:
        """In an order in which neighbours mix and the energy follows `arc`: peak, rise, waves, fall or any."""
        rows = self._rows(_several(tracks))
        return self._catalogue.tracks(planning.plan_set(self._catalogue, rows, arc))

    def transitions(self, tracks: Iterable[Named]) -> list[str]:
        """How each track follows the one before it, in words. The first is empty."""
        listed = self._tracks(tracks)
        return matching.transitions(self._catalogue, listed)

    def correct(
        self,
        tracks: Named | Iterable[Named],
        *,
        genre: str | None = None,
        bpm: float | str | None = None,
        key: str | None = None,
    ) -> None:
        """Sets values that outlast any analysis. `genre` may be a style or a new name, and "" undoes a correction.

        `bpm` is in beats a minute, and `key` is written like `A minor`, `Am`, `8A` or `1m`.
        """
        genre = None if genre is None else _checked_name("genre", genre)
        edits.correct(self._ids(tracks), genre=genre, bpm=bpm, key=key)

    def remove(self, tracks: Named | Iterable[Named]) -> int:
        """Takes out tracks, a folder's tracks, or a list's crates, and returns how many tracks. No file is touched."""
        known, sources, others = edits.sources(), [], []
        for name in _several(tracks):
            home = source_path(_as_path(name)) if is_path(name) else None
            if home and (home in known or os.path.isdir(home)):  # noqa: PTH112
                sources.append(home)
            else:
                others.append(name)
        edits.remove(ids := set(self._ids(others)))
        return len(ids) + sum(map(edits.forget_source, sources))

    def crates(self) -> list[str]:
        """Their names."""
        return edits.crate_names()

    def save_crate(self, name: str, tracks: Iterable[Named]) -> None:
        """Keeps these tracks, in this order, under `name`, replacing a crate of that name. With none, deletes it."""
        edits.save_crate(_checked_name("a crate's name", name), self._ids(tracks))

    def export(self, tracks: Named | Iterable[Named], path: PathName) -> None:
        """As CSV, M3U8 or rekordbox XML, by the suffix of `path`."""
        from macroviz.library.exports import export

        export(self._tracks(tracks), _as_path(path))

    def save_labels(self, path: PathName, source: str, names: str | Iterable[str] = ()) -> int:
        """A CSV list for `macroviz train`, from "crates", "tags" or "corrections". Returns its number of tracks."""
        found = labels.find_labels(self._now(), source, [_checked_name("a name", name) for name in _several(names)])
        labels.save_labels(self._catalogue, found, _as_path(path))
        return len(found)

    def __len__(self) -> int:
        return len(self._now())

    @cached_property
    def _model(self) -> "Model":
        from macroviz.tracking.analyzer import Analyzer  # Only analysing needs the engine, which is slow to import.

        return Analyzer(16_000, model=self._named_model, tempo_range=self._tempo_range).model

    def _now(self) -> Catalogue:
        self._catalogue = self._catalogue.refreshed()
        return self._catalogue

    def _scan(self, sources: list[Path], within: list[Path] | None, *, only_waiting: bool = False) -> Scan:
        from macroviz.library.finding import Changes, find_files, register
        from macroviz.library.scanning import analyse_waiting

        def tell(line: str) -> None:
            scan.problems.append(line)
            self._problem(line)

        def note(line: str) -> None:
            scan.notices.append(line)
            self._problem(line)

        scan = Scan()
        model, found = self._model, find_files(sources, tell)
        with open_library() as store:
            changes = Changes() if only_waiting else register(store, found, within, tell)
            scan.analysed = analyse_waiting(
                store,
                None if within is None else changes.waiting,
                model=model,
                tempo_range=self._tempo_range,
                jobs=self._jobs,
                progress=self._progress,
                problem=tell,
                notice=note,
            )
            query = "SELECT count(*) FROM library_tracks WHERE model != ? AND NOT removed"
            (scan.other_model,) = store.execute(query, [model.legend.model_hash]).fetchone()
        return replace(
            scan, unchanged=changes.unchanged, moved=changes.moved, copied=changes.copied, missing=changes.missing
        )

    def _tracks(self, names: Named | Iterable[Named]) -> list[LibraryTrack]:
        """Those that are tracks already are taken as they are, so a whole library is not read twice."""
        given = [name.track if isinstance(name, Match) else name for name in _several(names)]
        catalogue = self._now()
        return [name if isinstance(name, LibraryTrack) else catalogue.track(_find(catalogue, name)) for name in given]

    def _ids(self, names: Named | Iterable[Named]) -> list[int]:
        rows = self._rows(_several(names))
        return self._catalogue["id"][rows].tolist()

    def _rows(self, names: Iterable[Named]) -> np.ndarray:
        catalogue = self._now()
        tracks = [name.track if isinstance(name, Match) else name for name in names]
        ids = [t.id if isinstance(t, LibraryTrack) else catalogue["id"][_find(catalogue, t)] for t in tracks]
        if len(rows := catalogue.rows_of(ids)) < len(ids):
            raise MacrovizError("a track is no longer in the library")
        return rows

    def _seed(self, name: Named) -> Seed:
        catalogue = self._catalogue
        if not len(catalogue):
            raise MacrovizError("the library is empty; fill it with `macroviz library add FOLDER`")
        if is_path(name) and os.path.isfile(name) and catalogue.row_of_file(Path(name)) is None:  # noqa: PTH113
            seed, shown = self._seed_from_file(Path(name)), os.fspath(name)
        else:
            track = self.track(name)
            seed, shown = Seed.of_row(self._catalogue, self._catalogue.rows_of([track.id])[0]), str(track.path)
        if not seed.vector.any():
            raise MacrovizError(f"{shown}: has no music to compare")
        if seed.model not in catalogue.models:
            raise MacrovizError("the library was analysed with another model; give it, or run `library reanalyze`")
        return seed

    def _seed_from_file(self, path: Path) -> Seed:
        from macroviz.api import analyze
        from macroviz.library.analysis import summarise

        values = summarise(analyze(path, model=self._model, tempo_range=self._tempo_range, vectors=True))
        weights = tuple(np.frombuffer(values["weights"], "<f4")[: len(self._model.legend.axes)].tolist())
        vector = np.frombuffer(values["vector"], "<f2").astype(np.float32)
        return Seed(values["model"], vector, values["bpm"], values["key"] or "", values["energy"], weights)


def _find(catalogue: Catalogue, name: PathName) -> int:
    path = _as_path(name)
    if (row := catalogue.row_of_file(path)) is not None:
        return row
    if os.path.exists(path):  # noqa: PTH110
        raise MacrovizError(f"{path}: is not a track in the library")
    rows = selection.select(catalogue, selection.Filter(search=os.fspath(name).replace(" - ", " ")))
    if len(rows) != 1:
        examples = "; ".join(track.name for track in catalogue.tracks(rows[:3]))
        found = f"{len(rows):,} tracks match, such as {examples}" if len(rows) else "no such file or track"
        raise MacrovizError(f"{os.fspath(name)}: {found}")
    return int(rows[0])


def _several(given: object) -> Sequence:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]


def _as_path(name: object) -> Path:
    if not is_path(name) or not os.fspath(name) or "\0" in os.fspath(name):
        raise MacrovizError(f"a path is needed, not {name!r:.80}")
    return Path(name)


def _checked_range(name: str, limits: Any) -> tuple[float, float] | None:
    if limits is None:
        return None
    with suppress(TypeError, ValueError):
        low, high = map(float, _several(limits))
        if low <= high or high <= low:  # Neither holds for NaN.
            return low, high
    raise MacrovizError(f"{name} must be the lowest and the highest value, not {limits!r:.80}")


def _checked_name(what: str, name: object) -> str:
    if not isinstance(name, str):
        raise MacrovizError(f"{what} must be text, not {name!r:.80}")
    return name


def _checked_count(count: object) -> int:
    if not isinstance(count, Integral) or int(count) < 1:
        raise MacrovizError(f"count must be a whole number from 1, not {count!r:.80}")
    return int(count)
