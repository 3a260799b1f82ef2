"""Axes named after genres are worded as likenesses and places, and never as the genre that is playing."""

import pytest

from macroviz.model.axis_names import axis_titles, move_words
from macroviz.model.legend import Legend

GENRES = ("Downtempo", "House", "classical", "hip_hop")


@pytest.mark.parametrize(
    ("axes", "titles"),
    [
        (("Downtempo", "House 2", "warm"), ("Downtempo-like", "House 2-like", "Warm")),
        (("house", "hip_hop", "Acid"), ("House-like", "Hip-hop-like", "Acid-like")),
        (("groovy", "classical", "rough"), ("Groovy", "Classical", "Rough")),
        (("classical", "axis 2", "rough"), ("Classical-like", "Axis 2", "Rough")),
    ],
)
def test_titles(axes, titles):
    assert axis_titles(Legend("", axes, GENRES, (), styles=("acid",))) == titles


def test_a_move_is_to_a_place_or_of_a_quality():
    assert move_words("Downtempo", gained=True, is_genre=True) == "towards the Downtempo corner"
    assert move_words("hip_hop", gained=False, is_genre=True) == "away from the Hip-hop corner"
    assert move_words("Warm", gained=True, is_genre=False) == "more warm"
