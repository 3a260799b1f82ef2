"""Tracks as a CUE sheet and the user correct them."""

from dataclasses import replace
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st
from made_up import CLUB, made_up

from macroviz.outputs.exports import export
from macroviz.outputs.recording import Recording
from macroviz.session.base import Session
from macroviz.session.history import History
from macroviz.session.track_edits import load_corrections
from macroviz.tracking.corrections import Corrections, TrackEdit, corrected
from macroviz.tracking.hindsight import hindsight

SET = made_up([("house", 100), ("techno", 60), ("speech", 40), ("classical", 100)], legend=CLUB)
FOUND = hindsight(SET)
HOUSE, TECHNO, CLASSICAL = FOUND.tracks


def tracks_after(*edits, listed=()):
    tracks = corrected(FOUND, SET, Corrections(listed, edits)).tracks
    return [(track.start, track.end, track.style or track.genre, track.title) for track in tracks]


def test_a_name_stays_with_the_first_half_of_a_split_and_outlasts_a_move_and_a_merge():
    named = TrackEdit.name(TECHNO, "Mine")
    assert tracks_after(named, TrackEdit.split(120))[1:3] == [(100, 120, "techno", "Mine"), (120, 160, "techno", "")]
    assert tracks_after(named, TrackEdit.move(HOUSE, TECHNO, 30))[:2] == [
        (0, 30, "house", ""),
        (30, 160, "techno", "Mine"),
    ]
    assert tracks_after(named, TrackEdit.merge(HOUSE, TECHNO))[0] == (0, 160, "house", "Mine")


def test_a_track_can_span_speech_but_never_starts_or_ends_in_it():
    merged = TrackEdit.merge(TECHNO, CLASSICAL)
    assert tracks_after(merged)[1:] == [(100, 300, "classical", "")]
    assert tracks_after(merged, TrackEdit.split(180)) == tracks_after()


def test_a_sheet_gives_the_tracks_and_the_user_has_the_last_word():
    listed = (2.0, "One"), (50.0, "Two"), (95.0, "Three"), (190.0, "Four"), (900.0, "Past the end")
    assert tracks_after(TrackEdit.name(CLASSICAL, "Mine"), listed=listed) == [
        (0, 50, "house", "One"),
        (50, 95, "house", "Two"),
        (95, 160, "techno", "Three"),
        (200, 300, "classical", "Mine"),
    ]


TIMES = st.integers(-10, 310)


@given(
    st.lists(st.tuples(TIMES, TIMES, st.none() | TIMES, st.none() | st.just("x")), max_size=6),
    st.lists(TIMES, max_size=4),
)
def test_after_any_edits_the_tracks_cover_the_music_and_agree_with_the_sections(edits, starts):
    corrections = Corrections(tuple((max(s, 0), "") for s in sorted(starts)), tuple(TrackEdit(*edit) for edit in edits))
    settled = corrected(FOUND, SET, corrections)
    assert [track.number for track in settled.tracks] == list(range(1, len(settled.tracks) + 1))
    assert all(a.start < a.end <= b.start < b.end for a, b in pairwise(settled.tracks))
    for time_s in (*range(160), *range(200, 300)):
        assert settled.track_at(time_s + 0.5).genre == settled.section_at(time_s + 0.5).genre


def test_edits_hold_while_the_history_grows():
    history = History.of(SET[:500])
    history.correct(Corrections(edits=(TrackEdit.split(20), TrackEdit.name(history.settled.tracks[0], "Mine"))))
    for first in range(500, 1400, 7):
        history.extend(SET[first : first + 7])
        assert history.settled.tracks[-1].end == round(history.end_s, 1)
    assert [(track.start, track.title) for track in history.settled.tracks] == [(0, ""), (20, "Mine"), (100, "")]


def test_edits_and_their_undoing_are_stored_and_exported(tmp_path):
    session = Session("set.wav", History.of(SET))
    session.key = "set"
    for edit in TrackEdit.split(40), TrackEdit.name(TECHNO, "Mine"), TrackEdit.split(250):
        session.edit_tracks(edit)
    for step in session.undo, session.undo, session.redo:
        step()
    session.close()
    assert session.wait_closed(30)
    assert not load_corrections("another")
    export(replace(Recording(SET, "set.wav"), corrections=load_corrections("set")), tmp_path / "labels", "labels")
    labels = [line.split("\t") for line in (tmp_path / "labels").read_text().splitlines()]
    assert [float(start) for start, *_ in labels] == [0, 40, 100, 160, 200]
    assert labels[2][2] == "Techno, 128 BPM, A minor: Mine"
