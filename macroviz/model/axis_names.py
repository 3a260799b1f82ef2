"""How axes are worded for people.

Unless the user names them, a model's axes are named after the genres that lead them. Techno can lie near the corner
that downtempo leads, and must not then be called "more downtempo": such an axis is worded as a likeness or a place.
"""

import re
from functools import lru_cache

from macroviz.model.legend import Legend, title

# The paper's three characters, and the words for more of each. "Classical" is a character as well as a genre.
_MORE_OF_CHARACTER = {"groovy": "groovier", "classical": "more classical", "rough": "rougher"}


def genre_axes(legend: Legend) -> set[str]:
    """The axes named after a genre or a style. One that leads a second axis gives it a number, as in "House 2"."""
    if set(legend.axes) == _MORE_OF_CHARACTER.keys():
        return set()
    names = {title(name).casefold() for name in (*legend.genres, *legend.styles)}
    return {axis for axis in legend.axes if names & {title(n).casefold() for n in (axis, re.sub(r" \d$", "", axis))}}


@lru_cache(maxsize=8)  # The window asks for every frame.
def axis_titles(legend: Legend) -> tuple[str, ...]:
    """For labels: "Groovy", "Warm", "Downtempo-like"."""
    return tuple(title(axis) + "-like" * (axis in genre_axes(legend)) for axis in legend.axes)


def move_words(axis: str, *, gained: bool, is_genre: bool) -> str:
    """For a change of character: "groovier", "less warm", "towards the Downtempo corner"."""
    if is_genre:
        return f"{'towards' if gained else 'away from'} the {title(axis)} corner"
    return _MORE_OF_CHARACTER.get(axis, f"more {title(axis).lower()}") if gained else f"less {title(axis).lower()}"
