"""Files as people have them, whole or damaged."""

import gc
import os
import wave
from pathlib import Path

import numpy as np
import pytest
from sounds import ffmpeg, read, save, sweep, time_at, tone

from macroviz.audio.files.decode import AudioFile
from macroviz.errors import AudioError

FORMS = {
    "cbr.mp3": ("-b:a", "128k"),
    "vbr-no-header.mp3": ("-q:a", "4", "-write_xing", "0"),
    "aac.m4a": (),
    "alac.m4a": ("-c:a", "alac"),
    "bare.aac": (),
    "a.flac": (),
    "a.wav": (),
    "a.aiff": (),
    "vorbis.ogg": (),
    "a.opus": (),
    "a.wma": (),
    "a.mka": ("-c:a", "flac"),
}


@pytest.fixture(scope="module")
def sweeps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweeps")
    return {name: save(folder / name, sweep(12), *options) for name, options in FORMS.items()}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_is_read_whole_and_seeks_truly(sweeps, name):
    samples, file = read(sweeps[name])
    assert (file.sample_rate, file.channels, file.notices) == (48_000, 2, [])
    assert len(samples) / 48_000 == pytest.approx(12, abs=0.1)
    assert time_at(samples, 11) == pytest.approx(11, abs=0.06)
    for start_s in 0.2, 7.3:
        rest, _ = read(sweeps[name], start_s)
        assert time_at(rest, 0.1) == pytest.approx(time_at(samples, start_s + 0.1), abs=0.01)


@pytest.mark.parametrize("name", ["cbr.mp3", "vbr-no-header.mp3", "alac.m4a", "a.flac", "a.wav"])
def test_one_open_file_seeks_back_and_forth_to_the_sample(sweeps, name):
    whole, _ = read(sweeps[name])
    with AudioFile(sweeps[name]) as file:
        for start in 400_001, 77, 0, 123_456:
            block = next(file.blocks(start_s=start / 48_000))
            np.testing.assert_allclose(block, whole[start : start + len(block)], atol=1e-4)
        assert list(file.blocks(start_s=100)) == []
        assert file.notices == []


@pytest.mark.parametrize("codec", ["u8", "s16le", "s24le", "s32le", "f32le", "f64le"])
def test_every_wav_depth_has_the_same_scale(tmp_path, codec):
    samples, _ = read(save(tmp_path / "a.wav", tone(440, 0.5), "-c:a", f"pcm_{codec}"))
    np.testing.assert_allclose(samples, tone(440, 0.5), atol=1e-2 if codec == "u8" else 1e-4)


@pytest.mark.parametrize(("name", "channels"), [("a.wav", 1), ("a.wav", 16), ("a.flac", 8), ("a.wv", 8), ("a.wv", 6)])
@pytest.mark.parametrize("start_s", [0, 0.1])
def test_all_channels_are_delivered_in_order(tmp_path, name, channels, start_s):
    signal = tone(440, 0.5)[:, :1] * np.linspace(1, 0.1, channels)
    samples, _ = read(save(tmp_path / name, signal), start_s)
    np.testing.assert_allclose(samples, signal[round(start_s * 48_000) :], atol=1e-4)


@pytest.mark.parametrize("suffix", ["mp3", "aac", "ogg"])
@pytest.mark.parametrize("change", [(), ("-ar", 32_000), ("-ar", 44_100, "-ac", 1)])
def test_files_joined_end_to_end_keep_pitch_and_time(tmp_path, suffix, change):
    first = save(tmp_path / f"1.{suffix}", sweep(8)[:192_000]).read_bytes()
    second = save(tmp_path / f"2.{suffix}", sweep(8)[192_000:], *change).read_bytes()
    (joined := tmp_path / f"joined.{suffix}").write_bytes(first + second)
    samples, file = read(joined)
    assert len(samples) / 48_000 == pytest.approx(8, abs=0.15)
    assert time_at(samples, 7) == pytest.approx(7, abs=0.15)
    assert file.notices == []


@pytest.mark.parametrize("name", ["cbr.mp3", "aac.m4a", "bare.aac", "a.flac", "vorbis.ogg", "a.opus"])
@pytest.mark.parametrize("junk", ["noise", "zeros"])
def test_damage_leaves_the_rest_at_the_right_times(sweeps, tmp_path, name, junk):
    data = bytearray(sweeps[name].read_bytes())
    size = len(data) // 12
    data[5 * size : 6 * size] = np.random.default_rng(0).bytes(size) if junk == "noise" else bytes(size)
    (path := tmp_path / name).write_bytes(data)
    samples, file = read(path)
    assert time_at(samples, 2) == pytest.approx(2, abs=0.06)
    assert time_at(samples, 10.5) == pytest.approx(10.5, abs=0.15)
    assert np.abs(samples).max() <= 32
    assert "damaged" in file.notices[0]


def test_nan_and_huge_samples_become_silence(tmp_path):
    signal = tone(440, 7)
    signal[[200_000, 200_100, 200_200]] = [[np.nan], [np.inf], [-1e20]]
    samples, file = read(save(tmp_path / "a.wav", signal, "-c:a", "pcm_f32le"))
    np.testing.assert_array_equal(samples, np.where(np.abs(signal) <= 1, signal, 0))
    assert "damaged" in file.notices[0]


def test_no_file_stays_open(sweeps):
    gc.disable()
    try:
        read(sweeps["cbr.mp3"])
        with AudioFile(sweeps["a.flac"]) as file:
            next(file.blocks())
        assert not {link.resolve() for link in Path("/proc/self/fd").iterdir()} & set(sweeps.values())
    finally:
        gc.enable()


def test_a_narrow_band_is_noticed(tmp_path):
    assert "8000 Hz" in read(save(tmp_path / "a.wav", tone(440, 1), "-ar", 8000))[1].notices[0]


@pytest.mark.parametrize(
    "name", ["LOUD.MP3", "wrong.wav", "none", "http:a b.mp3", "-Ünï 音楽 🎵'[1],;%d.mp3", "\udce9.mp3"]
)
def test_any_name_will_do(sweeps, tmp_path, monkeypatch, name):
    (tmp_path / name).write_bytes(sweeps["cbr.mp3"].read_bytes())
    monkeypatch.chdir(tmp_path)
    assert len(read(name)[0]) == 12 * 48_000


@pytest.mark.parametrize(
    ("name", "options"), [("cover.mp3", ("-frames:v", 1, "-c:v", "png")), ("video.mp4", ("-t", 12, "-c:v", "mpeg4"))]
)
def test_pictures_are_passed_over(sweeps, tmp_path, name, options):
    ffmpeg("-f", "lavfi", "-i", "color=size=32x32:rate=2", *options, picture := tmp_path / "picture.nut")
    ffmpeg("-i", picture, "-i", sweeps["a.wav"], "-c:v", "copy", tmp_path / name)
    assert time_at(read(tmp_path / name)[0], 11) == pytest.approx(11, abs=0.06)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
def test_tags_are_text_in_either_encoding(tmp_path, encoding):
    artist = os.fsdecode("Björk".encode(encoding))
    path = save(tmp_path / "a.wav", tone(440, 1), "-metadata", f"artist={artist}", "-metadata", "title=A\x1b\nB")
    tags = read(path)[1].tags
    assert (tags["artist"], tags["title"]) == ("Björk", "A B")


@pytest.mark.parametrize(
    ("artist", "title", "encoding"),
    [
        ("Кино", "Дорога домой", "cp1251"),
        ("青い風", "帰り道の歌", "cp932"),
        ("푸른 바람", "집으로 가는 길", "cp949"),
        ("Małgorzata", "Zażółć gęślą", "cp1250"),
        ("Café", "Été", "utf-8"),
        ("Mylène Farmer", "Così fan tutte", "latin-1"),
        ("MØ", "£5", "latin-1"),
    ],
)
@pytest.mark.parametrize("version", [1, 2])
def test_id3_tags_are_read_in_the_encoding_that_they_really_have(sweeps, tmp_path, artist, title, encoding, version):
    data = sweeps["cbr.mp3"].read_bytes()
    sound = data[data.index(b"\xff\xfb") :]
    fields = {b"TIT2": title.encode(encoding), b"TPE1": artist.encode(encoding)}
    frames = b"".join(key + (len(text) + 1).to_bytes(4) + bytes(3) + text for key, text in fields.items())
    first = b"TAG" + b"".join(text.ljust(30, b"\0") for text in fields.values())
    second = b"ID3\3\0\0" + len(frames).to_bytes(4) + frames
    (path := tmp_path / "a.mp3").write_bytes(sound + first.ljust(128, b"\0") if version == 1 else second + sound)
    with AudioFile(path) as file:
        assert (file.tags["artist"], file.tags["title"]) == (artist, title)


def test_the_author_of_an_aiff_is_its_artist(tmp_path):
    assert read(save(tmp_path / "a.aiff", tone(440, 1), "-metadata", "author=Band"))[1].tags["artist"] == "Band"


def _wav(path, *, rate=8000, channels=1):
    with wave.open(str(path), "wb") as file:
        file.setparams((channels, 2, rate, 0, "NONE", ""))
        file.writeframes(bytes(2000 * channels))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.touch(), "is empty"),
        (lambda path: path.mkdir(), "is a folder"),
        (os.mkfifo, "not a file"),
        (lambda path: path.write_text("Dear diary\n" * 500), "not audio"),
        (lambda path: ffmpeg("-f", "lavfi", "-i", "color=size=32x32", "-t", 1, "-f", "avi", path), "no sound"),
        (lambda path: _wav(path, rate=1000), "1000 Hz is outside"),
        (lambda path: _wav(path, rate=2_000_000), "2000000 Hz is outside"),
        (lambda path: _wav(path, channels=65), "65 channels"),
    ],
)
def test_what_cannot_be_read_is_refused_in_one_line(tmp_path, make, cause):
    make(path := tmp_path / "track.mp3")
    with pytest.raises(AudioError, match=rf"^.*track\.mp3: .*{cause}.*$"):
        read(path)


@pytest.mark.parametrize(
    "text",
    ["ffconcat version 1.0\nfile a.wav\n", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.wav\n#EXT-X-ENDLIST"],
)
def test_a_text_file_cannot_make_another_file_be_read(tmp_path, text):
    save(tmp_path / "a.wav", tone(440, 1))
    (tmp_path / "song.mp3").write_text(text)
    with pytest.raises(AudioError, match="not audio"):
        read(tmp_path / "song.mp3")


def ogg_page(page, number):
    """With another number, and the checksum of RFC 3533."""
    page = page[:18] + number.to_bytes(4, "little") + bytes(4) + page[26:]
    checksum = 0
    for byte in page:
        checksum ^= byte << 24
        for _ in range(8):
            checksum = (checksum << 1 ^ 0x104C11DB7) if checksum >> 31 else checksum << 1
    return page[:22] + checksum.to_bytes(4, "little") + page[26:]


def test_vorbis_whose_headers_a_tagger_left_in_twice_is_read_whole(sweeps, tmp_path):
    first, second, *sound = (b"OggS" + page for page in sweeps["vorbis.ogg"].read_bytes().split(b"OggS")[1:])
    segments = second[26]
    lacing, headers = first[27:28] + second[27 : 27 + segments], first[28:] + second[27 + segments :]
    pages = first, second, second[:26] + bytes([len(lacing)]) + lacing + headers, *sound
    (path := tmp_path / "twice.ogg").write_bytes(b"".join(map(ogg_page, pages, range(len(pages)))))
    samples, file = read(path)
    np.testing.assert_array_equal(samples, read(sweeps["vorbis.ogg"])[0])
    assert file.notices == []
