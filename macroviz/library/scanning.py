"""Analysing the tracks that wait. Each is saved as it is done, so a stop or a crash loses only those in hand."""

import json
import os
import sqlite3
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from macroviz.library.analysis import Analysis, Job, analyse_file
from macroviz.library.finding import has_left, take_over
from macroviz.library.tables import change_track, read_track, save_legend
from macroviz.library.tags import NO_TAGS
from macroviz.model.scorer import Model
from macroviz.session.pool import in_workers
from macroviz.session.store import carry_over

_SAME_RECORDING = 0.95  # The least cosine between the vectors of a track and of its re-encoded or trimmed self.
_NO_CORRECTIONS = dict.fromkeys(["corrected_genre", "corrected_style", "corrected_bpm", "corrected_key"])


def analyse_waiting(
    store: sqlite3.Connection,
    ids: Sequence[int] | None,
    *,
    model: Model,
    tempo_range: tuple[float, float] | None,
    jobs: int | None,
    progress: Callable[[int, int], object],
    problem: Callable[[str], object],
    notice: Callable[[str], object],
) -> int:
    """Analyses these waiting tracks, or with None all that wait, and returns how many could be."""
    wanted = None if ids is None else set(ids)
    rows = store.execute("SELECT id, path FROM library_tracks WHERE waiting ORDER BY id").fetchall()
    todo = [Job(id, Path(os.fsdecode(path))) for id, path in rows if wanted is None or id in wanted]
    if not todo:
        return 0
    save_legend(store, model.legend)
    store.commit()
    progress(0, len(todo))
    analysed = 0
    with in_workers(partial(analyse_file, model=model, tempo_range=tempo_range), todo, jobs, ordered=False) as results:
        for done, analysis in enumerate(results, 1):
            with store:
                store.execute("BEGIN IMMEDIATE")
                _save(store, analysis)
            if analysis.problem:
                problem(analysis.problem)
            for line in analysis.notices:
                notice(line)
            analysed += not analysis.problem
            progress(done, len(todo))
    return analysed


def _save(store: sqlite3.Connection, analysis: Analysis) -> None:
    path, values = analysis.job.path, dict(analysis.values)
    before = read_track(store, analysis.job.track_id)
    if analysis.problem:  # An earlier analysis is kept, and the next scan tries again.
        change_track(store, before["id"], waiting=False, missing=not os.path.exists(path))  # noqa: PTH110
        return
    listed = json.loads(before["listed"])
    if not before["model"] and (earlier := _same_sound_elsewhere(store, values, path)):
        take_over(store, earlier["id"], before["path"])
        before, listed = earlier, listed or json.loads(earlier["listed"])
    if before["model"] and _is_other_recording(before, values):
        values |= _NO_CORRECTIONS
    elif before["model"]:
        carry_over(store, before["fingerprint"], values["fingerprint"], path)
    values |= NO_TAGS | analysis.tags | listed
    change_track(store, before["id"], waiting=False, missing=False, listed=json.dumps(listed), **values)


def _same_sound_elsewhere(store: sqlite3.Connection, values: dict[str, Any], path: Path) -> dict[str, Any] | None:
    """Taggers rewrite a file and rename it in one go. Its bytes then differ, but its analysis comes out the same."""
    query = """SELECT id FROM library_tracks WHERE substr(vector, 1, 8) = substr(:vector, 1, 8) AND vector = :vector
        AND duration_s = :duration_s AND model = :model"""
    same = (read_track(store, id) for (id,) in store.execute(query, values).fetchall()) if values["vector"] else ()
    return next((track for track in same if has_left(track, path)), None)


def _is_other_recording(before: dict[str, Any], after: dict[str, Any]) -> bool:
    if before["model"] != after["model"] or not before["vector"] or not after["vector"]:
        return False
    first, second = (np.frombuffer(track["vector"], "<f2").astype(float) for track in (before, after))
    return bool(first @ second < _SAME_RECORDING)
