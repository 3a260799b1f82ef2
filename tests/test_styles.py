"""Styles and doubt: as the trainer fits them, and as the trackers show them."""

import subprocess
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sounds import mono, noise, save

import macroviz
from macroviz.errors import TrainingError
from macroviz.features.rhythm import LAGS, ROWS
from macroviz.model.file import save_model
from macroviz.tracking.genre import Genre, Style
from macroviz.tracking.step import Step
from macroviz.training.data import examples as examples_module
from macroviz.training.data.corpus import Track, find_tracks, styles_of, without_thin_styles
from macroviz.training.data.examples import CLEAN, Examples, gather_examples, synthetic_tracks
from macroviz.training.fitting.default_recipe import fit_default
from macroviz.training.fitting.front_end import fit_front_end
from macroviz.training.outcome import Request
from macroviz.training.workers import Workers

RATE = 16_000


def follow(*stretches):
    """Each is (seconds, genre, style or None), of a recording of its own. Gives the styles shown, and the events."""
    model = macroviz.load_model()
    genres, styles = model.legend.genres, model.legend.styles
    trackers, reading, shown, events = (Genre(model), Style(model)), {}, [], []
    for recording, (seconds, genre, style) in enumerate(stretches):
        rng = np.random.default_rng(recording)
        scores = SimpleNamespace(
            genres=np.where(np.array([genres]) == genre, 0.91, 0.01),
            styles=np.where(np.array([styles]) == style, 0.88, 0.02) if style else np.full((1, 7), 1 / 7),
            gate=np.eye(1, 3),
            signatures=rng.normal(size=(1, 48)),
        )
        windows = SimpleNamespace(details=[SimpleNamespace(periodicity=rng.normal(size=(ROWS, LAGS)))])
        for _ in range(2 * seconds):
            step = Step(3 + len(shown) / 2, windows, scores, 0, reading, events)
            for tracker in trackers:
                tracker.step(step)
            shown.append([*styles, ""][reading["style"]])
    return shown, events


def test_house_to_techno_is_a_style_event():
    shown, [event] = follow((40, "electronic", "house"), (20, "electronic", "techno"))
    assert (shown[10], shown[-1]) == ("house", "techno")
    assert (event.type, event.before, event.after) == ("style", "house", "techno")
    assert event.began == pytest.approx(41.5, abs=1)
    assert event.time < 50


def test_a_style_shows_only_in_its_genre_and_another_genre_between_is_no_style_event():
    shown, events = follow((30, "electronic", "house"), (30, "reggae", "house"), (30, "electronic", "trance"))
    assert (shown[50], shown[110], shown[-1], events) == ("house", "", "trance", [])


def test_electronic_music_of_no_known_style_has_none():
    assert set(follow((40, "electronic", None))[0]) == {""}


def test_drowned_music_is_not_named(demo):
    music = mono(demo)[20 * RATE :][: 15 * RATE]
    rumble = np.convolve(noise(15), np.hanning(12), "same")
    plain, drowned = (
        macroviz.analyze(music + gain * rumble * music.std() / rumble.std(), sample_rate=RATE) for gain in (0, 5)
    )
    assert np.mean(plain["genre"] == "electronic") > 0.8
    assert not np.any(drowned["confidence"] > 0.6)
    assert np.mean(drowned["genre"] == "") > 0.8


def made_up_examples(kinds, tracks_each, seed):
    """Each kind of track is a cloud about its own centre, in as many features as the shipped model has."""
    front_end, rng = macroviz.load_model().front_end, np.random.default_rng(seed)
    centres = np.random.default_rng(0).normal(0, 0.3, (len(kinds), len(front_end.centre)))
    tracks, parts = [], []
    for (genre, style), centre in zip(kinds, centres, strict=True):
        for number in range(tracks_each):
            name = f"{genre}/{style}/{number}"
            tracks.append(Track(Path(name), name, genre, name, 60, (0, 0), style))
            standard = centre + rng.normal(0, 0.5, centre.shape) + rng.normal(0, 0.7, (14, len(centre)))
            features = (front_end.centre + standard * front_end.scale).astype(np.float32)
            scenes = np.array([CLEAN] * 8 + list(range(6)))
            parts.append(Examples(features, scenes, np.arange(14) % 8, np.zeros(14, int), np.arange(14.0)))
    return tracks, Examples.join(parts)


@pytest.mark.parametrize(
    "kinds",
    [
        [("club", "deep"), ("club", "hard"), ("rock", "hard"), ("rock", "soft"), ("strings", "")],
        [("club", "deep"), ("club", "hard"), ("rock", "")],
    ],
    ids=["styles in two genres", "only two genres"],
)
def test_styles_are_learned_and_lie_apart_on_the_triangle(kinds, tmp_path):
    front_end = macroviz.load_model().front_end
    outcome = fit_default(*made_up_examples(kinds, 6, seed=1), front_end, Request(), Workers(jobs=1))
    save_model(outcome.model, tmp_path / "styles.npz")
    model = macroviz.load_model(tmp_path / "styles.npz")
    assert model.legend.style_parents == tuple(genre for genre, style in kinds if style)
    assert len(set(model.legend.styles)) == len(model.legend.styles)

    tracks, unheard = made_up_examples(kinds, 3, seed=2)
    # Made-up features say nothing of crowds.
    scores, truth = replace(model, drowned=None).score(unheard.features), unheard.track // 3
    assert (
        np.mean(np.array(model.legend.genres)[scores.genres.argmax(1)] == [tracks[t].label for t in unheard.track])
        > 0.9
    )
    styled = truth < len(model.legend.styles)
    assert np.mean(scores.kinds[styled, len(model.legend.genres) :].argmax(1) == truth[styled]) > 0.9
    places = np.array([scores.weights[truth == kind].mean(axis=0) for kind in range(len(kinds))])
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    assert distances[np.triu_indices(len(kinds), 1)].min() > 0.05


def test_a_gate_and_a_signature_are_fitted_that_hold_on_other_sound(tmp_path, demo, monkeypatch):
    def spoken(voice, text):
        subprocess.run(["espeak-ng", "-v", voice, "-w", tmp_path / "talk.wav", text], check=True)
        return mono(tmp_path / "talk.wav")

    music = mono(demo)
    news = "Here is the news. The harbour will be closed for the whole of next week, while the old crane is mended."
    sounds = {"speech/a": spoken("en+m1", news), "speech/b": spoken("en+f2", news), "noise/a": noise(6)}
    sounds |= {f"{genre}/a": music[start * RATE :][: 9 * RATE] for genre, start in (("a", 1), ("b", 20), ("c", 39))}
    for name, samples in sounds.items():
        (tmp_path / "corpus" / name).parent.mkdir(parents=True, exist_ok=True)
        save(tmp_path / "corpus" / f"{name}.wav", samples[:, None], rate=RATE)
    monkeypatch.setattr(examples_module, "_VERSIONS", 10)
    monkeypatch.setattr(examples_module, "_SYNTHETIC_TRACKS", 1)
    shipped = macroviz.load_model().front_end
    tracks = [*find_tracks(tmp_path / "corpus", pytest.fail), *synthetic_tracks()]
    tracks, examples = gather_examples(tracks, shipped.features, shipped.backbone, 0, Workers(jobs=1))
    fitted = fit_front_end(tracks, examples, shipped.features, shipped.backbone, 0)

    def standard(samples):
        return fitted.standardise(examples_module.steady_windows(samples, fitted.features, 10, fitted.backbone)[0])

    later = [standard(music[start * RATE :][: 7 * RATE]) for start in (10, 29, 48)]
    talk = standard(spoken("en+m3", "And now the weather, which is going to be wet and windy for most of us tonight."))
    for state, rows in enumerate([np.vstack(later), talk, standard(noise(6, seed=5))]):
        assert np.mean(fitted.gate(rows).argmax(axis=1) == state) > 0.7
    earlier = np.array([fitted.signature(standard(sounds[f"{genre}/a"])).mean(axis=0) for genre in "abc"])
    for recording, rows in enumerate(later):
        assert np.linalg.norm(earlier - fitted.signature(rows).mean(axis=0), axis=1).argmin() == recording


@pytest.fixture
def crate(tmp_path):
    for name in [
        *(f"club/{style}/{n}" for style in ("deep", "hard") for n in range(5)),
        "club/odd/0",
        "club/0",
        "rock/0",
    ]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / f"{name}.wav").symlink_to(tmp_path / "sound")
    save(tmp_path / "sound.wav", noise(4)[:, None], rate=RATE)
    (tmp_path / "sound.wav").rename(tmp_path / "sound")
    return tmp_path


def test_subfolders_are_styles_only_on_request_and_thin_ones_are_named(crate, monkeypatch):
    monkeypatch.setattr("macroviz.training.data.corpus.find_audio", lambda folder, skip: sorted(folder.rglob("*.wav")))
    assert styles_of(find_tracks(crate, pytest.fail)) == []
    told = []
    tracks = without_thin_styles(find_tracks(crate, pytest.fail, styles=True), told.append)
    assert styles_of(tracks) == [("club", "deep"), ("club", "hard")]
    assert len(tracks) == 13
    assert ["style odd" in line for line in told] == [True]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("path,genre,style\nclub/0.wav,Électro,deep\nrock/0.wav,Rock,\nclub/odd/0.wav,,\n", "utf-8"),
        (
            'Tracks\r\n\r\nStyle;Genre;Path\r\ndeep;Électro;"club/0.wav"\r\n;Rock;rock/0.wav\r\n;;club/odd/0.wav\r\n',
            "utf-8-sig",
        ),
        ("path\tgenre\tstyle\nclub/0.wav\tÉlectro\tdeep\n\nrock/0.wav\tRock\nclub/odd/0.wav\n", "utf-16"),
    ],
)
def test_a_list_is_read_as_spreadsheets_save_it(crate, text, encoding):
    (crate / "list.csv").write_bytes(text.encode(encoding))
    told = []
    tracks = find_tracks(crate / "list.csv", told.append)
    assert [(t.name, t.label, t.style) for t in tracks] == [
        ("club/0.wav", "Électro", "deep"),
        ("rock/0.wav", "Rock", ""),
    ]
    assert told == ["club/odd/0.wav: has no genre in the list"]


def test_a_genre_in_a_list_is_one_however_its_case_and_accents_are_typed(crate):
    (crate / "list.csv").write_text("path,genre\nclub/0.wav,Électro\nrock/0.wav,e\u0301lectro\n", encoding="utf-8")
    assert [track.label for track in find_tracks(crate / "list.csv", pytest.fail)] == ["Électro"] * 2


@pytest.mark.parametrize("text", ["", "file,kind\na.mp3,rock\n", "path\na.mp3\n"])
def test_a_list_without_its_columns_is_refused(tmp_path, text):
    (tmp_path / "list.csv").write_text(text)
    with pytest.raises(TrainingError, match="columns path and genre"):
        find_tracks(tmp_path / "list.csv", pytest.fail)
