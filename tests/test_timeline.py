"""The sound in a file decides its length, whatever its timestamps and its header say."""

import subprocess
import sys

import numpy as np
import pytest
from sounds import ffmpeg, load, read, save, sweep, time_at

from macroviz.audio.files.decode import AudioFile
from macroviz.training.data.corpus import find_tracks

RATE = 48_000
PICTURE = ("-f", "lavfi", "-i", "color=size=32x32:rate=2:d=12")


def ffprobe(*arguments):
    return subprocess.check_output(["ffprobe", "-v", "error", *arguments])


def ogg_pages(data):
    while data:
        size = 27 + data[26] + sum(data[27 : 27 + data[26]])
        yield data[:size]
        data = data[size:]


@pytest.mark.parametrize("name", ["a.opus", "vorbis.ogg", "flac.oga"])
def test_a_stream_saved_from_a_station_is_as_long_as_its_sound(tmp_path, name):
    pages = list(ogg_pages(save(path := tmp_path / name, sweep(16)).read_bytes()))
    headers = [page for page in pages if page[6:14] == bytes(8)]
    path.write_bytes(b"".join(headers + pages[len(pages) // 2 : -1]))
    samples, file = read(path)
    assert len(samples) / RATE == pytest.approx(len(load(path)) / RATE, abs=0.1)
    assert file.measure_s() == pytest.approx(len(samples) / RATE, abs=0.1)
    assert file.notices == []
    assert time_at(read(path, 4)[0], 0.2) == pytest.approx(time_at(samples, 4.2), abs=0.03)


@pytest.mark.parametrize("name", ["a.opus", "a.mka", "a.ts", "a.flv"])
def test_a_jump_in_the_timestamps_is_neither_silence_nor_damage(tmp_path, name):
    jump = "-af", "asetpts='PTS+gte(T,4)*5/TB'", *(("-c:a", "aac") if name == "a.flv" else ())
    samples, file = read(path := save(tmp_path / name, sweep(8), *jump))
    assert len(samples) / RATE == pytest.approx(8, abs=0.1)
    assert file.notices == []
    assert time_at(read(path, 6)[0], 0.2) == pytest.approx(6.2, abs=0.06)


def test_a_seek_finds_the_second_song_of_a_chained_stream(tmp_path):
    songs = [save(tmp_path / "song.ogg", half).read_bytes() for half in np.split(sweep(8), 2)]
    (path := tmp_path / "chain.ogg").write_bytes(b"".join(songs))
    assert time_at(read(path, 6)[0], 0.2) == pytest.approx(6.2, abs=0.06)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_sound_that_starts_late_in_a_video_keeps_its_offset(tmp_path, name):
    sound = save(tmp_path / "a.wav", sweep(4))
    ffmpeg(*PICTURE, "-itsoffset", 3, "-i", sound, "-c:v", "mpeg4", "-c:a", "aac", path := tmp_path / name)
    samples, file = read(path)
    assert not samples[: round(2.8 * RATE)].any()
    assert time_at(samples, 5) == pytest.approx(2, abs=0.06)
    assert file.notices == []
    for start_s in 1, 4.5:
        assert time_at(read(path, start_s)[0], 5 - start_s) == pytest.approx(2, abs=0.06)


@pytest.mark.parametrize("name", ["a.flac", "a.opus"])
def test_a_destroyed_beginning_keeps_the_rest_in_time(tmp_path, name):
    hiss = np.random.default_rng(0).normal(0, 0.01, (12 * RATE, 2))
    data = bytearray(save(path := tmp_path / name, sweep(12) + hiss).read_bytes())
    size = len(data) // 24
    data[size : 3 * size] = bytes(2 * size)
    path.write_bytes(data)
    samples, file = read(path)
    assert time_at(samples, 10) == pytest.approx(10, abs=0.06)
    assert "damaged" in file.notices[0]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((f"a.{suffix}", ()) for suffix in ("mp3", "wav", "aiff", "w64", "caf", "au", "flac", "opus", "wma", "avi")),
        ("rf64.wav", ("-rf64", "always")),
        ("video.mkv", (*PICTURE, "-c:v", "mpeg4", "-c:a", "aac")),
        ("fragments.m4a", ("-movflags", "empty_moov", "-frag_duration", 700_000)),
    ],
)
def test_an_unfinished_download_gives_its_beginning_and_says_so(tmp_path, name, options):
    data = save(path := tmp_path / name, sweep(12), *options).read_bytes()
    assert read(path)[1].notices == []
    path.write_bytes(data[: len(data) // 2])
    samples, file = read(path)
    assert 4 < len(samples) / RATE < 8
    assert time_at(samples, 3.5) == pytest.approx(3.5, abs=0.1)
    assert "cut short" in file.notices[-1]
    if name in ("a.mp3", "a.wav", "a.flac"):
        assert "of its 12 s" in file.notices[-1]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp3", ("-write_xing", 0, "-ar", 44_100)),
        ("vbr.mp3", ("-write_xing", 0, "-q:a", 4)),
        ("mpeg2.mp3", ("-write_xing", 0, "-ar", 22_050)),
        ("a.mp2", ()),
        ("a.aac", ()),
    ],
)
def test_frames_with_no_count_are_cut_short_if_the_last_is(tmp_path, name, options):
    data = save(path := tmp_path / name, sweep(4), *options).read_bytes()
    places = ffprobe("-show_entries", "packet=pos", "-of", "default=nw=1:nk=1", path).split()
    between = int(places[len(places) // 2])
    tag = b"TAG".ljust(128, b"\0")

    def is_cut_short(content):
        path.write_bytes(content)
        return any("cut short" in notice for notice in read(path)[1].notices)

    assert all(is_cut_short(data[:end]) for end in (between - 1, between + 2, between + 20))
    saved_from_a_station = data[int(places[5]) + 20 : between + 20]
    assert not any(map(is_cut_short, [data, data + tag, data + bytes(999), data[:between], saved_from_a_station]))


@pytest.mark.parametrize("name", ["a.wav", "a.aiff", "a.opus", "a.m4a"])
def test_an_id3_tag_before_a_file_that_has_no_place_for_one_is_passed_over(tmp_path, name):
    clean, _ = read(path := save(tmp_path / name, sweep(4)))
    path.write_bytes(b"ID3\3\0\0\0\0\1\0" + bytes(128) + path.read_bytes())
    samples, file = read(path)
    np.testing.assert_allclose(samples[: 3 * RATE], clean[: 3 * RATE], atol=1e-4)
    assert (len(samples) / RATE, file.notices) == (pytest.approx(4, abs=0.05), [])


@pytest.mark.parametrize("form", ["wav", "aiff", "au", "w64", "caf", "matroska", "mp3", "flac"])
def test_a_file_written_into_a_pipe_is_whole(tmp_path, form):
    (path := tmp_path / "piped").write_bytes(ffmpeg("-i", save(tmp_path / "a.wav", sweep(3)), "-f", form, "-"))
    samples, file = read(path)
    assert (len(samples) / RATE, file.notices) == (pytest.approx(3, abs=0.1), [])


@pytest.mark.parametrize(
    ("name", "options", "chunk", "size_after", "width", "order"),
    [
        ("a.wav", (), b"data", 4, 4, "little"),
        ("24.wav", ("-c:a", "pcm_s24le"), b"data", 4, 4, "little"),
        ("rf64.wav", ("-rf64", "always"), b"ds64", 16, 8, "little"),
        ("a.w64", (), b"data", 16, 8, "little"),
        ("a.aiff", (), b"SSND", 4, 4, "big"),
        ("a.caf", (), b"data", 4, 8, "big"),
    ],
)
def test_all_the_sound_behind_a_stale_header_is_read(tmp_path, name, options, chunk, size_after, width, order):
    data = bytearray(save(path := tmp_path / name, sweep(6), *options).read_bytes())
    at = data.index(chunk) + size_after
    data[at : at + width] = (240_000).to_bytes(width, order)
    path.write_bytes(data)
    samples, file = read(path)
    np.testing.assert_allclose(samples, sweep(6), atol=1e-4)
    np.testing.assert_allclose(read(path, 5)[0], sweep(6)[5 * RATE :], atol=1e-4)
    assert "header" in file.notices[0]
    assert path.read_bytes() == data


@pytest.mark.parametrize("tail", [b"id3 " + (9000).to_bytes(4, "little") + b"x" * 9000, b"ID3" * 3000, bytes(9000)])
def test_tags_and_padding_after_the_sound_are_not_sound(tmp_path, tail):
    path = save(tmp_path / "a.wav", sweep(1))
    path.write_bytes(path.read_bytes() + tail)
    samples, file = read(path)
    assert (len(samples), file.notices) == (RATE, [])


def test_wav_files_joined_end_to_end_are_all_read(tmp_path):
    halves = zip(np.split(sweep(8), 2), (48_000, 44_100), strict=True)
    data = b"".join(save(tmp_path / "a.wav", half, "-ar", rate).read_bytes() for half, rate in halves)
    (path := tmp_path / "joined.wav").write_bytes(data)
    assert time_at(read(path)[0], 7) == pytest.approx(7, abs=0.01)
    assert time_at(read(path, 6)[0], 1) == pytest.approx(7, abs=0.01)


def test_flac_files_joined_end_to_end_are_all_read(tmp_path):
    hiss = np.random.default_rng(0).normal(0, 0.01, (20 * RATE, 2))
    halves = np.split(whole := sweep(20) + hiss, 2)
    (path := tmp_path / "joined.flac").write_bytes(b"".join(save(tmp_path / "a.flac", h).read_bytes() for h in halves))
    samples, file = read(path)
    np.testing.assert_allclose(samples, whole, atol=1e-4)
    assert file.notices == []


def test_training_cuts_full_clips_from_an_mp3_whose_length_is_guessed(tmp_path):
    quiet_then_loud = np.random.default_rng(0).normal(0, 0.2, (65 * 16_000, 1))
    quiet_then_loud[: 5 * 16_000] = 0
    (tmp_path / "rock").mkdir()
    path = save(tmp_path / "rock/a.mp3", quiet_then_loud, "-q:a", 0, "-write_xing", 0, rate=16_000)
    with AudioFile(path) as file:
        assert file.duration_s > 120
    [track] = find_tracks(tmp_path, pytest.fail)
    assert track.duration_s == pytest.approx(65, abs=0.2)
    assert [len(clip) for clip in track.clips().values()] == [30 * 16_000] * 2


_PEAK_MEMORY = """
import re, sys
from macroviz.audio.files.decode import AudioFile
with AudioFile(sys.argv[1]) as file:
    print(sum(map(len, file.blocks())), re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


@pytest.mark.parametrize("name", ["a.mp3", "a.flac"])
def test_a_long_run_of_zeros_is_not_held_in_memory(tmp_path, name):
    data = save(path := tmp_path / name, sweep(12)).read_bytes()
    with path.open("wb") as file:
        file.write(data[: len(data) // 2])
        file.seek(300 << 20)
        file.write(data[len(data) // 2 :])
    frames, peak_kb = map(int, subprocess.check_output([sys.executable, "-c", _PEAK_MEMORY, path]).split())
    assert frames / RATE > 11
    assert peak_kb < 200_000
