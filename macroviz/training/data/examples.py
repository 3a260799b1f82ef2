"""The default recipe's examples: the windows of each track as recorded, and of many altered versions of it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path

import numpy as np

from macroviz.errors import AudioError
from macroviz.features.grid import HOP_S, RATE, WINDOW_S
from macroviz.model.backbone import Backbone
from macroviz.training.augment import synthetic
from macroviz.training.augment.scenes import SCENES, Backdrop, draw_speed, people, repitch, stage
from macroviz.training.data.corpus import DRUMS, MADE_UP, NOT_MUSIC, PEOPLE, SIGNALS, Track, digest
from macroviz.training.data.windows import steady_windows
from macroviz.training.workers import Workers

Measure = Callable[..., tuple[np.ndarray, np.ndarray]]  # `steady_windows`, for a model's features.
CLEAN = -1
CLEAN_STEP_S = 1.0
MOST_EXAMPLES = (
    180_000  # Shared equally among genres and styles, so that memory is bounded however much audio there is.
)
_VERSIONS = 28
_VERSION_S = 4.2
_VERSION_STEP_HOPS = 6
_BACKDROP_TRACKS = 40
_SYNTHETIC_TRACKS = 24
_NEVER = dict.fromkeys(("noise", SIGNALS, PEOPLE), ("breakdown", "crowd")) | dict.fromkeys(
    ("speech", DRUMS), ("breakdown",)
)


@dataclass(frozen=True)
class Examples:
    """A row for each window. The clean rows of a track are in order of time."""

    features: np.ndarray
    scene: np.ndarray  # An index into SCENES, or CLEAN.
    twin: np.ndarray  # The clean row of the same moment; a clean row is its own.
    track: np.ndarray
    start_s: np.ndarray  # In the file.

    def in_scenes(self, *names: str) -> np.ndarray:
        """A mask of the rows in these of SCENES, or "clean"."""
        return np.isin(self.scene, [CLEAN if name == "clean" else list(SCENES).index(name) for name in names])

    def thinned(self, share: float) -> "Examples":
        """About `share` of the rows: evenly spaced clean ones, with their altered twins."""
        clean = np.flatnonzero(self.scene == CLEAN)
        kept = clean[np.linspace(0, len(clean), max(round(share * len(clean)), 1), endpoint=False).astype(int)]
        return self.select(np.isin(self.twin, kept))

    def select(self, rows: np.ndarray) -> "Examples":
        """`rows` is a mask that keeps the twin of each row that it keeps."""
        twin = (rows.cumsum() - 1)[self.twin[rows]]
        return Examples(self.features[rows], self.scene[rows], twin, self.track[rows], self.start_s[rows])

    @classmethod
    def join(cls, parts: Sequence["Examples"]) -> "Examples":
        """Each part counts as a track."""
        joined = cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))
        sizes = np.array([len(part.scene) for part in parts])
        track = np.arange(len(parts)).repeat(sizes)
        return replace(joined, twin=joined.twin + (sizes.cumsum() - sizes)[track], track=track)


def _clip_examples(
    clip: np.ndarray, label: str, measure: Measure, versions: int, backdrop: Backdrop, rng: np.random.Generator
) -> Examples | None:
    clean, clean_hops = measure(clip, step_hops=round(CLEAN_STEP_S / HOP_S))
    if not len(clean):
        return None
    clean_starts = clean_hops * HOP_S
    features, scenes, twins = [clean], [CLEAN] * len(clean), [np.arange(len(clean))]
    chances = np.array([0 if name in _NEVER.get(label, ()) else share for name, share in SCENES.items()])
    for scene in rng.choice(len(SCENES), versions, p=chances / chances.sum()):
        speed = draw_speed(rng)
        length = int(_VERSION_S * RATE * speed) + 200
        start = rng.integers(max(len(clip) - length, 1))
        excerpt = repitch(clip[start : start + length], speed)
        version = stage(excerpt, list(SCENES)[scene], backdrop, rng, talk=label == "speech")
        rows, hops = measure(version, step_hops=_VERSION_STEP_HOPS)
        moments = start / RATE + (hops * HOP_S + WINDOW_S / 2) * speed - WINDOW_S / 2
        features.append(rows)
        scenes += [scene] * len(rows)
        twins.append(np.abs(moments[:, None] - clean_starts).argmin(axis=1))
    twin = np.concatenate(twins)
    halved = np.concatenate(features).astype(np.float16)
    return Examples(halved, np.array(scenes), twin, np.zeros_like(twin), clean_starts[twin])


@lru_cache(maxsize=2)
def backdrop_of(tracks: tuple[Track, ...]) -> Backdrop:
    backdrop = Backdrop([], [], [])
    for track in tracks:
        try:
            sound = next(iter(track.clips().values()))[: 10 * RATE].copy()
        except AudioError:  # It is reported when its own turn comes.
            continue
        if len(sound) and sound.std() > 0:
            {"speech": backdrop.speech, "noise": backdrop.noise}.get(track.label, backdrop.music).append(sound)
    return backdrop


def backdrop_tracks(tracks: Sequence[Track]) -> Callable[[Track], tuple[Track, ...]]:
    """For a track, those of `tracks` that may sound behind it: speech and noise, and behind speech also music."""
    # Chosen by digest, so that one more file seldom changes the choice, which would empty the cache.
    recorded = sorted((track for track in tracks if track.label not in MADE_UP), key=lambda track: digest(track.name))
    speech, noise = ([track for track in recorded if track.label == label] for label in NOT_MUSIC)
    crowd = tuple(chain(speech[:_BACKDROP_TRACKS], noise[:_BACKDROP_TRACKS]))
    beds = crowd + tuple([track for track in recorded if track.label not in NOT_MUSIC][: 3 * _BACKDROP_TRACKS])
    return lambda track: beds if track.label == "speech" else crowd


def track_examples(
    track: Track, names: Sequence[str], backbone: Backbone, behind: tuple[Track, ...], seed: int
) -> Examples:
    rng = np.random.default_rng([seed, int(digest(track.name), 16)])
    if track.label in MADE_UP:
        makers: dict[str, Callable[[int, np.random.Generator], np.ndarray]] = {
            DRUMS: synthetic.drum_machine,
            SIGNALS: synthetic.line_signal,
            PEOPLE: partial(people, backdrop=backdrop_of(behind)),
        }
        clips, versions = {5.0 * i: makers[track.label](5 * RATE, rng) for i in range(_VERSIONS // 2)}, 1
    else:
        clips = track.clips()
        versions = _VERSIONS // (2 if len(clips) > 1 or track.label == "noise" else 1)
    measure = partial(steady_windows, names=names, backbone=backbone)
    parts = []
    for start_s, clip in clips.items():
        if part := _clip_examples(clip, track.label, measure, versions, backdrop_of(behind), rng):
            parts.append(replace(part, start_s=part.start_s + start_s))
    if not parts:
        raise AudioError(f"{track.path}: has no {WINDOW_S:.0f} s of unbroken sound")
    return Examples.join(parts)


def synthetic_tracks() -> list[Track]:
    names = [(label, f"{label}/{i}") for label in MADE_UP for i in range(_SYNTHETIC_TRACKS)]
    return [Track(Path(name), name, label, digest(name), 60, (0, 0)) for label, name in names]


def gather_examples(
    tracks: Sequence[Track], names: Sequence[str], backbone: Backbone, seed: int, workers: Workers
) -> tuple[list[Track], Examples]:
    """The tracks that could be read, and their examples."""
    behind = backdrop_tracks(tracks)
    calls = [(track, tuple(names), backbone, behind(track), seed) for track in tracks]

    counts = Counter((track.label, track.style) for track in tracks)
    allowance = MOST_EXAMPLES / sum(label not in MADE_UP for label, _ in counts)
    kept, parts = [], []
    for track, examples in workers.per_track(workers.cached(track_examples), calls):
        kept.append(track)
        parts.append(examples.thinned(min(allowance / counts[track.label, track.style] / len(examples.scene), 1)))
    return kept, Examples.join(parts)
