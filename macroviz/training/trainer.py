"""From labelled tracks to a model file and its report."""

import os
from dataclasses import replace
from pathlib import Path

from threadpoolctl import threadpool_limits

from macroviz import __version__
from macroviz.audio.files.formats import AUDIO_SUFFIXES
from macroviz.errors import OutputError, TrainingError
from macroviz.model.file import load_model, save_model
from macroviz.training.data.corpus import (
    LEAST_TRACKS,
    NOT_MUSIC,
    Track,
    check_enough,
    find_tracks,
    genres_of,
    styles_of,
    without_thin_genres,
    without_thin_styles,
)
from macroviz.training.fitting.default_recipe import train_default
from macroviz.training.fitting.descriptors import check_names
from macroviz.training.outcome import Outcome, Request
from macroviz.training.paper.recipe import train_paper
from macroviz.training.report.page import write_report
from macroviz.training.report.reels import write_reels
from macroviz.training.report.results import label_counts
from macroviz.training.workers import Workers


def train(source: Path, out: Path, request: Request, workers: Workers) -> Outcome:
    """From a folder or a list. Writes the model to `out`, and beside it the report and, if asked for, the reels."""
    _check_writable(out)
    tracks = _chosen(find_tracks(source, workers.skip, styles=request.styles), request)
    if source.is_dir():
        _tell_of_loose_files(source, workers)
    else:
        tracks = without_thin_genres(tracks, workers.skip)  # A list is often made from tags, which have a long tail.
    check_enough(tracks)
    tracks = without_thin_styles(tracks, workers.skip)
    if request.styles and not styles_of(tracks):
        raise TrainingError(f"--styles needs a genre with two folders of {LEAST_TRACKS} tracks or more inside it")
    check_names(request.axes, genres_of(tracks), request.clusters or 3)
    # Sums come out differently on different numbers of threads, and one seed must give one model.
    with threadpool_limits(1):
        outcome = (train_default if request.method == "default" else train_paper)(tracks, request, workers)
    training = {
        "version": __version__,
        "method": request.method,
        "seed": request.seed,
        "tracks": len(tracks),
        "examples": outcome.counts,
        "chosen_features": outcome.chosen.features if outcome.chosen else None,
        "labels": label_counts(tracks),
        "artists": sorted({track.artist for track in tracks}),
    }
    save_model(replace(outcome.model, training=training), out)
    outcome = replace(outcome, model=load_model(out))
    write_report(outcome, out.with_suffix(".html"))
    if request.reels:
        write_reels(outcome, out)
    return outcome


def _tell_of_loose_files(folder: Path, workers: Workers) -> None:
    if loose := [path for path in folder.iterdir() if path.suffix.lower() in AUDIO_SUFFIXES and path.is_file()]:
        workers.skip(f"what is in no genre's folder: {min(loose)}" + f" and {len(loose) - 1} more" * (len(loose) > 1))


def _check_writable(out: Path) -> None:
    """Before the work, and not after it."""
    if out.suffix.lower() != ".npz" or out.is_dir():
        raise OutputError(f"{out}: a model is a file whose name ends in .npz")
    nearest = next(parent for parent in out.absolute().parents if parent.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise OutputError(f"{out}: cannot be written, since {nearest} is not a folder that you may write to")


def _chosen(tracks: list[Track], request: Request) -> list[Track]:
    if missing := {*request.genres, *request.usual} - set(genres_of(tracks)):
        raise TrainingError(f"there is no genre folder {min(missing)!r}, only {', '.join(genres_of(tracks))}")
    labels = {*(request.genres or genres_of(tracks)), *(NOT_MUSIC if request.method == "default" else ())}
    return [track for track in tracks if track.label in labels]
