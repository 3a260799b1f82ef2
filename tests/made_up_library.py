"""Libraries for tests: rows whose values are known, and short real recordings."""

import os
from dataclasses import replace
from functools import cache

import numpy as np
from made_up import CLUB
from sounds import load, save

from macroviz.audio.sources import DEMO
from macroviz.library.tables import change_track, new_track, open_library, save_legend

LEGEND = replace(CLUB, styles=("house", "drum_and_bass"))
USUAL = {"duration_s": 300.0, "genre": "electronic", "style": "", "bpm": 128.0, "key": "A minor", "energy": 5.0}


def stock(*tracks, legend=LEGEND):
    """Each track is a dict of columns with at least a `title`. `angle` places its sound on a circle, in degrees."""
    with open_library() as store:
        save_legend(store, legend)
        for track in map(dict, tracks):
            angle, weights = np.radians(track.pop("angle", 0)), track.pop("weights", (0.6, 0.2, 0.2))
            path = os.fsencode(track.pop("path", f"/music/{track['title']}.mp3"))
            stored = {
                "model": legend.model_hash,
                "vector": np.array([np.cos(angle), np.sin(angle)], "<f2").tobytes(),
                "weights": np.array([*weights, 0], "<f4").tobytes(),
                "strip": bytes(range(96)),
            }
            change_track(store, new_track(store, path), **USUAL | stored | track)


def titles(found):
    return [getattr(track, "track", track).title for track in found]


@cache
def _demo():
    return load(DEMO)


@cache
def _encoded(folder, start_s, suffix):
    return save(folder / f"{start_s}{suffix}", _demo()[start_s * 48_000 : (start_s + 7) * 48_000, :1]).read_bytes()


def write_clip(path, start_s, scratch):
    """Seven seconds of the demo. `scratch` is a folder that lasts, in which each is encoded once."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(_encoded(scratch, start_s, path.suffix))
    return path
