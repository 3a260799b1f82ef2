"""The play log: from readings and titles to one row for each song, talk break, silence or loss."""

from itertools import pairwise

import pytest
from broadcasts import broadcast
from hypothesis import given, settings
from hypothesis import strategies as st

from macroviz.outputs.reports.plays import play_log
from macroviz.outputs.reports.totals import mix, most_played, talk_share
from macroviz.tracking.events import Event

THREE_SONGS = [("classical", 200), ("electronic", 200), ("speech", 40), ("metal_punk", 200)]
A, B, C = "Ann - First", "Bo - Second", "Cy - Third"
TITLES = [(0, A), (200, B), (440, C)]
THREE_ROWS = [(0, "First"), (200, "Second"), (400, "speech"), (440, "Third")]


def assert_rows(plays, expected):
    assert [play.title or play.kind for play in plays] == [name for _, name in expected]
    assert [play.start_s for play in plays] == pytest.approx([start_s for start_s, _ in expected], abs=2)


@pytest.mark.parametrize("late_s", [-8, -3, 0, 8])
def test_titles_are_aligned_to_the_sound(late_s):
    plays = play_log(broadcast(THREE_SONGS, [(max(time_s + late_s, 0), text) for time_s, text in TITLES]))
    assert_rows(plays, THREE_ROWS)
    assert [(play.artist, play.genre) for play in plays] == [
        *[("Ann", "classical"), ("Bo", "electronic")],
        *[("", ""), ("Cy", "metal_punk")],
    ]
    assert talk_share(mix(plays)) == pytest.approx(40 / 640, abs=0.005)


def test_a_title_finds_a_change_that_the_sections_missed():
    recording = broadcast([("electronic", 400)], [(0, A), (207, B)])
    records = recording.readings.records
    records["level_db"] = -20 + 6 * ((records["time"] - 200) / 3).clip(0, 1)
    records["weights"] = [0.7, 0.2, 0.1]
    records["logliks"] = 0
    assert_rows(play_log(recording), [(0, "First"), (200, "Second")])


@pytest.mark.parametrize(
    "extra",
    [
        [(60, "Test FM"), (90, A), (260, "You're listening to the best"), (405, "www.test.example")],
        [(60, "Test FM - All the hits"), (300, "")],
        [(60, "ANN - FIRST"), (120, "Now playing: Ann - First"), (260, "Bo - Second | Test FM")],
        [(60, "Win tickets - Call now"), (80, A)],
        [(60, "One - Message"), (70, "Another - Message"), (80, A)],
        [(60, "More music - Less talk"), (260, "More music - Less talk"), (500, "More music - Less talk")],
        [(30, "X - Y"), (230, "X - Y")],
        [(60, "Nothing but hits"), (410, "Advert - Soap")],
        [(start + at, text) for start, song in TITLES for at, text in [(30, "X - Y"), (60, song), (90, "X - Y")]],
    ],
)
def test_slogans_and_repeats_do_not_split_a_song(extra):
    assert_rows(play_log(broadcast(THREE_SONGS, TITLES + extra)), THREE_ROWS)


def test_a_short_rotation_is_not_taken_for_slogans():
    parts = [("classical", 40), ("electronic", 40)] * 3 + [("metal_punk", 40)]
    plays = play_log(broadcast(parts, [(40 * place, text) for place, text in enumerate([A, B, A, B, A, B, C])]))
    assert {song.name[:2]: song.plays for song in most_played(plays)} == {"An": 3, "Bo": 3, "Cy": 1}


def test_a_song_is_one_row_with_one_genre_through_a_spoken_passage():
    parts = [("electronic", 100), ("speech", 15), ("electronic", 60), ("metal_punk", 40), ("classical", 100)]
    plays = play_log(broadcast(parts, [(0, A), (215, B)]))
    assert_rows(plays, [(0, "First"), (215, "Second")])
    assert plays[0].genre == "electronic"


def test_noise_under_a_title_is_the_songs_intro_or_breakdown():
    parts = [("classical", 100), ("noise", 30), ("electronic", 20), ("noise", 40), ("electronic", 40)]
    parts += [("noise", 30), ("classical", 60)]
    plays = play_log(broadcast(parts, [(0, A), (97, B), (140, "Test FM"), (263, C)]))
    assert_rows(plays, [(0, "First"), (100, "Second"), (230, "noise"), (260, "Third")])


def test_a_stale_title_does_not_name_what_follows_the_talk():
    parts = [("classical", 200), ("speech", 50), ("electronic", 8), ("speech", 50), ("metal_punk", 100)]
    assert_rows(play_log(broadcast(parts, [(0, A)])), [(0, "First"), (200, "speech"), (308, "song")])


@pytest.mark.parametrize("titles", [[], [(0, "Test FM")]])
def test_without_titles_the_tracks_are_the_songs(titles):
    expected = [(0, "song"), (200, "song"), (400, "speech"), (440, "song")]
    assert_rows(play_log(broadcast(THREE_SONGS, titles)), expected)


def test_silence_and_loss_are_rows_and_the_song_around_them_counts_once():
    parts = [("classical", 60), ("gap", 20), ("classical", 60), ("silence", 30), ("classical", 60)]
    ending = [Event("status", 231.0, status="lost"), Event("status", 300.0, status="stopped")]
    plays = play_log(broadcast(parts, [(0, A)], events=ending))
    expected = [(0, "First"), (60, "lost"), (80, "First"), (140, "silence"), (170, "First"), (230, "lost")]
    assert_rows(plays, expected)
    assert (plays[-1].end_s, [song.plays for song in most_played(plays)]) == (300, [1])


LABELS = st.sampled_from(["classical", "electronic", "speech", "noise", "silence", "gap"])


@settings(max_examples=40)
@given(
    st.lists(st.tuples(LABELS, st.integers(6, 90)), max_size=6),
    st.lists(st.tuples(st.integers(0, 400), st.sampled_from([A, B, C, "Plain", "Test FM", "", " - "])), max_size=8),
)
def test_the_rows_cover_all_the_time_once(parts, titles):
    parts = [("classical", 20), *parts, ("electronic", 20)]
    plays = play_log(broadcast(parts, titles))
    assert all(play.duration_s > 0 for play in plays)
    assert all(before.end_s == after.start_s for before, after in pairwise(plays))
    assert (plays[0].start_s, plays[-1].end_s) == pytest.approx((0, sum(seconds for _, seconds in parts)), abs=1)
