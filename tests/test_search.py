"""The paper's excerpts and genetic search, and the division of artists."""

from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sounds import noise, partials, save

from macroviz.training.data.corpus import Track, divide
from macroviz.training.evaluation import bootstrap
from macroviz.training.paper import genetic
from macroviz.training.paper.excerpts import boundaries, track_excerpts

TEXTURES = np.concatenate([0.2 * partials([220, 330], 7.3), noise(6.2), 0.2 * partials([2000, 3100], 8)])


def test_novelty_peaks_where_the_texture_changes():
    np.testing.assert_allclose(boundaries(TEXTURES) / 10, [7.3, 13.5], atol=0.2)


def test_no_excerpt_crosses_a_change(tmp_path):
    path = save(tmp_path / "textures.wav", TEXTURES[:, None], rate=16_000)
    features, starts = track_excerpts(Track(path, "a", "b", "c", 21.5, (1, 1)), ["centroid"])
    assert starts.tolist() == pytest.approx(np.r_[0:4.5:0.5, 7.5:11:0.5, 13.5:19:0.5])
    np.testing.assert_allclose(features[9:16, 0], 3.6, atol=0.1)  # White noise is centred halfway up to 7.2 kHz.


@pytest.mark.parametrize("size", [None, 12])
def test_the_search_finds_a_hidden_subset_and_never_loses_its_best(size):
    hidden = np.random.default_rng(0).permutation(44) < 12
    judged = []

    def fitness_of(chromosomes):
        judged.extend(chromosomes)
        return [np.mean(chromosome == hidden) for chromosome in chromosomes]

    generations = list(islice(genetic.evolve(fitness_of, 44, size=size, seed=1), 60))
    np.testing.assert_array_equal(generations[-1][0], hidden)
    assert {len(fitness) for _, fitness in generations} == {50}
    assert (np.diff([fitness.max() for _, fitness in generations]) >= 0).all()
    assert len({chromosome.tobytes() for chromosome in judged}) == len(judged)
    assert size is None or {chromosome.sum() for chromosome in judged} == {size}


@given(seed=st.integers(0, 1000), count=st.integers(1, 200))
def test_stochastic_uniform_selection_gives_each_its_due_to_within_one(seed, count):
    rng = np.random.default_rng(seed)
    ranks = rng.permutation(50) + 1
    chosen = np.bincount(genetic.stochastic_uniform(-ranks, count, rng), minlength=50)
    assert (np.abs(chosen - count * ranks**-0.5 / (ranks**-0.5).sum()) < 1).all()


@given(owners=st.lists(st.integers(0, 11), min_size=5, max_size=60), seed=st.integers(0, 100))
def test_no_artist_is_in_two_parts_and_every_part_has_every_genre(owners, seed):
    artists = [f"{genre}{owner}" for genre in "ab" for owner in [*range(4), *owners]]
    tracks = [Track(Path(), str(i), artist[0], artist, 30, (1, 1)) for i, artist in enumerate(artists)]
    parts = divide(tracks, 4, seed).tolist()
    assert len(set(zip(artists, parts, strict=True))) == len(set(artists))
    assert len({(track.label, part) for track, part in zip(tracks, parts, strict=True)}) == 8


def test_the_interval_counts_artists_and_not_files():
    hits = np.arange(400) // 10 % 2 * 1.0
    by_file = bootstrap(hits, ["a"] * 400, [str(i) for i in range(400)])
    by_artist = bootstrap(hits, ["a"] * 400, [str(i // 10) for i in range(400)])
    assert by_file.value == by_artist.value == 0.5
    assert by_file.high - by_file.low == pytest.approx(2 * 1.96 * 0.5 / np.sqrt(400), rel=0.1)
    assert by_artist.high - by_artist.low == pytest.approx(2 * 1.96 * 0.5 / np.sqrt(40), rel=0.1)
