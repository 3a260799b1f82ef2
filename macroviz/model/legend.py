"""What a model's readings mean: enough to label and draw them without the model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

STATES = ("music", "speech", "noise", "silence")
MUSIC, SPEECH, NOISE, SILENCE = range(4)
MOST_GENRES = 100

# Green, blue, red: the shipped axes are Groovy, Classical, Rough. A fourth axis, which has no corner, is yellow.
AXIS_RGB = np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0], [1, 1, 0]], np.float32)
# The columns of format 1. Any later column gives way to an axis of its name, so this list never grows.
_RESERVED = {"type", "time", "since", "state", "level_db", "logliks", "weights", "color", "bpm", "heading"}
_RESERVED |= {"segment_genre", "genre", "confidence", "runner_up", "runner_up_confidence"}
_TITLES = {
    "hip_hop": "Hip-hop",
    "jazz_blues": "Jazz / blues",
    "metal_punk": "Metal / punk",
    "pop_rock": "Pop / rock",
    "soul_disco": "Soul / disco",
}


@dataclass(frozen=True)
class Legend:
    """`axes` run top, right, left on the triangle. `landmarks` holds each genre's typical weights, one per axis.

    Each of `styles` belongs to the genre named at its place in `style_parents`, and has its `style_landmarks`.
    """

    model_hash: str
    axes: tuple[str, ...]
    genres: tuple[str, ...]
    landmarks: tuple[tuple[float, ...], ...]
    styles: tuple[str, ...] = ()
    style_parents: tuple[str, ...] = ()
    style_landmarks: tuple[tuple[float, ...], ...] = ()

    def to_json(self) -> dict[str, Any]:
        """As the headers of journals and JSON output hold it."""
        values = dict(vars(self))
        return {"model": values.pop("model_hash"), **values}

    @classmethod
    def from_json(cls, header: dict[str, Any]) -> "Legend":
        return cls(
            model_hash=header["model"],
            axes=tuple(header["axes"]),
            genres=tuple(header["genres"]),
            landmarks=tuple(tuple(map(float, weights)) for weights in header["landmarks"]),
            styles=tuple(header.get("styles", ())),
            style_parents=tuple(header.get("style_parents", ())),
            style_landmarks=tuple(tuple(map(float, weights)) for weights in header.get("style_landmarks", ())),
        )


def is_column(name: str) -> bool:
    """Whether readings keep this name for something else, so that no axis can have it."""
    return name in _RESERVED or name.startswith("loglik_")


def title(name: str) -> str:
    """A genre, style, axis or state as people read it: `pop_rock` is "Pop / rock"."""
    return _TITLES.get(name) or (name[:1].upper() + name[1:]).replace("_", " ")


def genre_title(name: str) -> str:
    """A genre or style where the triangle is in sight. Classical says more, to be told from the corner of that name."""
    return "Classical music" if name == "classical" else title(name)


def rgb(weights: ArrayLike) -> NDArray[np.uint8]:
    """Colours (..., 3) at full brightness for weights (..., axes). Black where the weights are NaN."""
    shares = np.fmax(np.asarray(weights, np.float32), 0)  # NaN becomes 0.
    mixed = shares @ AXIS_RGB[: shares.shape[-1]]
    return np.rint(255 * mixed / np.maximum(mixed.max(axis=-1, keepdims=True), 1e-9)).astype(np.uint8)


def hex_colors(weights: ArrayLike) -> list[str]:
    """`#rrggbb` for each row of weights (rows, axes), and "" where they are NaN."""
    packed = rgb(weights) @ np.array([1 << 16, 1 << 8, 1])
    return [f"#{value:06x}" if value else "" for value in packed.tolist()]
