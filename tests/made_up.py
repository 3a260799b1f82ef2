"""Invented readings whose sections are known, for testing what stores and draws them."""

from dataclasses import replace
from itertools import count

import numpy as np

from macroviz.model.legend import STATES, Legend
from macroviz.tracking.columns import empty_records, record_type
from macroviz.tracking.events import Event
from macroviz.tracking.key_names import KEYS
from macroviz.tracking.readings import Readings

LEGEND = Legend(
    "0123abcd",
    ("groovy", "classical", "rough"),
    ("classical", "electronic", "metal_punk"),
    ((0.1, 0.8, 0.1), (0.75, 0.15, 0.1), (0.1, 0.1, 0.8)),
)
CLUB = replace(
    LEGEND,
    styles=("house", "techno"),
    style_parents=("electronic", "electronic"),
    style_landmarks=((0.8, 0.15, 0.05), (0.65, 0.05, 0.3)),
)
AWKWARD_TITLES = ("=1+1", "<b>x</b>", 'She said "go", then;\r\nTRACK 99 AUDIO\tleft\\', "\x1b[31mRock & Röll 東京")


def made_up(parts, *, legend=LEGEND, events=(), seed=0, noticed_after_s=2.0):
    """`parts` are (label, seconds), where a label is a genre, a style, a state or "gap". Music makes tracks."""
    random = np.random.default_rng(seed)
    numbers = count(1)
    tables, events, start_s, before = [], list(events), 0.0, "gap"
    for (label, seconds), (following, _) in zip(parts, [*parts[1:], ("gap", 0)], strict=True):
        first_s = start_s + (3.0 if before == "gap" else noticed_after_s + 0.1)
        last_s = start_s + seconds + (0 if following == "gap" else noticed_after_s)
        if label != "gap":
            tables.append(_records(label, np.arange(round(first_s * 10), round(last_s * 10) + 1) / 10, legend, random))
            tables[-1]["since"] = start_s
            if label in legend.genres + legend.styles:
                tables[-1]["track"] = next(numbers)
            if before != "gap":
                events.append(Event("transition", round(first_s, 1), began=start_s, before=before, after=label))
        start_s, before = start_s + seconds, label
    return Readings(legend, np.concatenate(tables), tuple(sorted(events, key=lambda event: event.time)))


def _records(label, times, legend, random):
    records = empty_records(len(times), record_type(len(legend.axes)))
    records["time"], records["level_db"] = times, random.uniform(-30, -10, len(times))
    records["state"] = STATES.index(label if label in STATES else "music")
    if label in legend.genres + legend.styles:
        genre = legend.genres.index(label if label in legend.genres else "electronic")
        landmark = (legend.landmarks + legend.style_landmarks)[(legend.genres + legend.styles).index(label)]
        sway = np.sin(times[:, None] / random.uniform(2, 9, len(legend.axes))) * 0.5
        logliks = np.log(landmark) + sway + random.normal(0, 0.1, sway.shape)
        records["logliks"] = 40 * logliks
        records["weights"] = np.exp(logliks) / np.exp(logliks).sum(axis=1, keepdims=True)
        records["genre"] = records["segment_genre"] = genre
        records["runner_up"] = (genre + 1) % len(legend.genres)
        records["confidence"], records["runner_up_confidence"], records["bpm"] = 0.86, 0.11, 128.0
        if label in legend.styles:
            records["style"] = records["segment_style"] = legend.styles.index(label)
            records["key"], records["energy"] = KEYS.index("A minor"), 7.5
            records["next_beat"] = (times * 128 // 60 + 1) * 60 / 128
            records["bands"] = 0.8, 0.5, 0.25
    return records
