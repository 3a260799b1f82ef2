"""Fits the backbone to the outputs of two pretrained taggers. It reads no labels but the folder names speech and noise.

    pip install -e ".[fit]" && pip download --no-deps musicnn
    python scripts/fit_backbone.py musicnn-0.1.0-py3-none-any.whl CORPUS/train [MORE_MUSIC...] --out backbone.npz

Each folder holds folders of audio. `macroviz train --backbone backbone.npz` then fits a model on the result.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import torch
from backbone import tagger
from backbone.lessons import Lessons, clip_lessons
from backbone.student import Student
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge

from macroviz.training.data.corpus import Track, digest, find_tracks
from macroviz.training.data.examples import backdrop_of, backdrop_tracks
from macroviz.training.workers import Workers

TEACHERS = {"MSD_musicnn": (200, 56), "MSD_vgg": (384, 72)}  # Outputs, and the principal components that are kept.
VGG_WEIGHT = 0.6
CLIP_SHARE = 0.5  # Of each target is its clip's mean, which teaches the student to overlook what passes within a clip.
EPOCHS = 10
BATCH = 96
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.02


def track_lessons(track: Track, teachers: list[tagger.Weights], behind: tuple[Track, ...]) -> list[Lessons]:
    rng = np.random.default_rng(int(digest(track.name), 16))
    talk, backdrop = track.label == "speech", backdrop_of(behind)
    found = (clip_lessons(clip, talk, teachers, backdrop, rng) for clip in track.clips().values())
    return [lessons for lessons in found if lessons]


def gather(folders: list[Path], teachers: list[tagger.Weights], workers: Workers) -> Lessons:
    tracks = [track for folder in folders for track in find_tracks(folder, workers.skip)]
    behind = backdrop_tracks(tracks)
    heard = workers.per_track(track_lessons, [(track, teachers, behind(track)) for track in tracks])
    parts = [vars(lessons).values() for _, clips in heard for lessons in clips]
    return Lessons(*map(np.concatenate, zip(*parts, strict=True)))


def targets_of(lessons: Lessons) -> np.ndarray:
    """Each teacher's leading components, half whitened, so that the weak ones count but cannot outweigh the strong."""
    outputs = CLIP_SHARE * lessons.clip_targets + (1 - CLIP_SHARE) * lessons.window_targets
    outputs = (outputs - outputs.mean(axis=0)) / (outputs.std(axis=0) + 1e-6)
    targets, start = [], 0
    for (size, kept), weight in zip(TEACHERS.values(), (1, VGG_WEIGHT), strict=True):
        components = PCA(kept, random_state=0).fit_transform(outputs[:, start : (start := start + size)])
        components /= np.sqrt(components.std(axis=0))
        targets.append(weight * components / np.sqrt(components.var(axis=0).sum()))
    return np.hstack(targets).astype(np.float32)


def fit(lessons: Lessons, musicnn: tagger.Weights, epochs: int = EPOCHS) -> Student:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    inputs = torch.from_numpy(lessons.inputs).flatten(0, 1)
    targets = torch.from_numpy(targets_of(lessons).repeat(lessons.inputs.shape[1], axis=0))
    targets *= len(targets[0]) ** 0.5
    student = Student(musicnn, lessons.inputs[::20, 0].reshape(-1, inputs.shape[2]), targets.shape[1])

    # A readout that starts at its best leaves the inherited layers nothing large to answer for.
    with torch.no_grad():
        pooled = torch.cat([student.pool(batch) for batch in inputs[::4].split(BATCH)])
        ridge = Ridge(100).fit(student.standardise(pooled).numpy(), targets[::4].numpy())
        student.readout.weight.copy_(torch.from_numpy(ridge.coef_))

    optimiser = torch.optim.AdamW(student.parameters(), weight_decay=WEIGHT_DECAY)
    batches = len(inputs) // BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, epochs * batches, pct_start=0.1)
    for epoch in range(epochs):
        total = 0.0
        for rows in torch.randperm(len(inputs))[: batches * BATCH].view(batches, BATCH):
            loss = (student(inputs[rows]) - targets[rows]).square().mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            total += loss.item()
        print(f"Epoch {epoch + 1}: {total / batches / targets.square().mean():.1%} unexplained", flush=True)
    return student.eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    teachers = [tagger.read_weights(arguments.wheel, name) for name in TEACHERS]
    lessons = gather(arguments.folders, teachers, Workers(skip=lambda line: print(line, file=sys.stderr)))
    torch.set_num_threads(1)
    np.savez(arguments.out, **fit(lessons, teachers[0]).export().to_arrays())


if __name__ == "__main__":
    main()
