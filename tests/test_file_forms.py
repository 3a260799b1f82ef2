"""One signal lands on the same place of the triangle, however it was saved."""

import numpy as np
import pytest
from sounds import load, save

from macroviz import analyze

CORNERS = {"groovy": (0.5, 0.75**0.5), "classical": (1, 0), "rough": (0, 0)}
LOSSLESS = {
    "16.wav": (),
    "8.wav": ("-c:a", "pcm_u8"),
    "24.wav": ("-c:a", "pcm_s24le", "-ar", 96_000),
    "32.wav": ("-c:a", "pcm_s32le", "-ar", 192_000),
    "float.wav": ("-c:a", "pcm_f32le", "-ar", 22_050),
    "16k.wav": ("-ar", 16_000),
    "a.aiff": ("-ar", 44_100),
    "a.flac": (),
    "alac.m4a": ("-c:a", "alac"),
    "mono.wav": ("-ac", 1),
    "5.1.flac": ("-ac", 6),
    "7.1.wav": ("-ac", 8),
    "right-only.wav": ("-af", "pan=stereo|c1=c0"),
    "inverted.wav": ("-af", "pan=stereo|c0=c0|c1=-1*c1"),
    "offset.wav": ("-af", "volume=0.5,dcshift=0.2"),
}
LOSSY = {
    "a.mp3": ("-b:a", "128k"),
    "vbr.mp3": ("-abr", 1, "-b:a", "128k", "-write_xing", 0),
    "a.m4a": ("-b:a", "128k"),
    "a.aac": ("-b:a", "128k"),
    "a.ogg": ("-b:a", "128k"),
    "a.opus": ("-b:a", "128k"),
    "a.wma": ("-b:a", "128k"),
    "video.mkv": ("-f", "lavfi", "-i", "color=size=32x32:rate=1:d=24", "-c:v", "mpeg4", "-c:a", "aac", "-b:a", "128k"),
}


@pytest.fixture(scope="module")
def music(demo):
    """Some of each part of the demo, the same on both channels, at full level."""
    mono = load(demo).mean(axis=1)
    parts = [mono[start_s * 48_000 : (start_s + 8) * 48_000] for start_s in (6, 24, 42)]
    return np.concatenate([0.9 * part / np.abs(part).max() for part in parts])[:, None].repeat(2, axis=1)


@pytest.fixture(scope="module")
def original(music):
    return position(analyze(music, sample_rate=48_000))


def position(readings):
    assert (readings["state"] == "music").mean() > 0.8
    return sum(np.nanmean(readings[axis]) * np.array(corner) for axis, corner in CORNERS.items())


@pytest.mark.parametrize("name", [*LOSSLESS, *LOSSY])
def test_the_mean_position_survives(music, original, tmp_path, name):
    readings = analyze(save(tmp_path / name, music, *(LOSSLESS | LOSSY)[name]))
    assert np.linalg.norm(position(readings) - original) < (0.02 if name in LOSSLESS else 0.05)


def test_it_survives_a_change_of_rate(music, original, tmp_path):
    halves = zip(np.split(music, 2), (44_100, 32_000), strict=True)
    data = b"".join(save(tmp_path / "a.mp3", half, "-b:a", "128k", "-ar", rate).read_bytes() for half, rate in halves)
    (tmp_path / "a.mp3").write_bytes(data)
    assert np.linalg.norm(position(analyze(tmp_path / "a.mp3")) - original) < 0.05


def test_a_telephone_band_still_works_and_says_so(music, tmp_path):
    readings = analyze(save(tmp_path / "a.wav", music, "-ar", 8000))
    assert np.isfinite(position(readings)).all()
    assert any("treble is missing" in event.text for event in readings.events if event.status == "notice")
