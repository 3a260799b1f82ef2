"""Searching, filtering and sorting a catalogue. Each function gives rows of it."""

from dataclasses import dataclass

import numpy as np

from macroviz.errors import MacrovizError
from macroviz.library.catalogue import Catalogue
from macroviz.library.edits import crate_ids, known_key
from macroviz.library.words import fold, plain_genre
from macroviz.tracking.key_names import KEYS, camelot

SORTS = ("artist", "title", "album", "tag_genre", "genre", "style", "bpm", "key", "energy", "duration_s", "path")
# Round the wheel: 1A, 1B, 2A and so on. The last is for no key.
_KEY_ORDER = np.array([*(2 * int(camelot(key)[:-1]) + camelot(key).endswith("B") for key in KEYS), np.nan])


@dataclass(frozen=True)
class Filter:
    """A track must pass every part that is given.

    Each word of `search` must be in its tags or path. `styles` holds genres too. Ranges include their ends.
    """

    search: str = ""
    styles: tuple[str, ...] = ()
    bpm: tuple[float, float] | None = None
    keys: tuple[str, ...] = ()
    energy: tuple[float, float] | None = None
    crate: str = ""


def select(catalogue: Catalogue, wanted: Filter) -> np.ndarray:
    """The rows (tracks,) that pass: in the crate's order if there is one, and else in the order of adding."""
    passes = np.ones(len(catalogue), bool)
    for name, limits in ("bpm", wanted.bpm), ("energy", wanted.energy):
        if limits:
            passes &= (catalogue[name] >= min(limits)) & (catalogue[name] <= max(limits))
    if wanted.keys:
        passes &= np.isin(catalogue["key"], [KEYS.index(known_key(key)) for key in wanted.keys])
    if wanted.styles:
        passes &= _has_style(catalogue, wanted.styles)
    rows = catalogue.rows_of(crate_ids(wanted.crate)) if wanted.crate else np.arange(len(catalogue))
    rows = rows[passes[rows]]
    for word in sorted(fold(wanted.search).split(), key=len, reverse=True):  # The longest leaves the fewest.
        rows = rows[np.array([word in words for words in catalogue["words"][rows].tolist()], bool)]
    return rows


def sort(catalogue: Catalogue, rows: np.ndarray, by: str, *, descending: bool = False) -> np.ndarray:
    """`rows` (tracks,) by one of SORTS. Tracks without a value come last either way, and ties keep their order."""
    if by not in SORTS:
        raise MacrovizError(f"tracks cannot be sorted by {by}; choose from {', '.join(SORTS)}")
    if by == "key":
        values = _KEY_ORDER[catalogue["key"][rows]]
    elif by == "style":
        styles = catalogue["style"][rows]
        values = _ranks(np.where(styles.astype(bool), styles, catalogue["genre"][rows]).tolist())
    elif by == "title":
        titles = catalogue["words"][rows].tolist()  # Nearly all differ, so ranking them would only add work.
        return rows[sorted(range(len(rows)), key=titles.__getitem__, reverse=descending)]
    elif catalogue[by].dtype == object:
        values = _ranks(catalogue[by][rows].tolist())
    else:
        values = catalogue[by][rows]
    return rows[np.argsort(-values if descending else values, kind="stable")]


def style_names(catalogue: Catalogue) -> list[str]:
    """The genres and styles that some track has."""
    return sorted({*catalogue["genre"].tolist(), *catalogue["style"].tolist()} - {""}, key=fold)


def _ranks(texts: list[str]) -> np.ndarray:
    """Each text's place in the alphabet, and NaN for an empty one."""
    ranks = {text: float(rank) for rank, text in enumerate(sorted(set(texts), key=fold))} | {"": np.nan}
    return np.fromiter(map(ranks.__getitem__, texts), float, len(texts))


def _has_style(catalogue: Catalogue, styles: tuple[str, ...]) -> np.ndarray:
    wanted = {plain_genre(style) for style in styles}
    names = {name for name in style_names(catalogue) if plain_genre(name) in wanted}
    found = [np.fromiter(map(names.__contains__, catalogue[name]), bool, len(catalogue)) for name in ("genre", "style")]
    return found[0] | found[1]
