"""A folder gives all its music, names what it cannot give, and keeps quiet about the rest."""

import os

import pytest
from sounds import save, tone

from macroviz.audio.files.folders import find_audio


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("x")


def scan(folder, **options):
    lines = []
    return [path.relative_to(folder).as_posix() for path in find_audio(folder, lines.append, **options)], lines


def test_music_is_taken_and_clutter_is_passed_over_quietly(tmp_path):
    music = ["...And Justice/1.flac", ".38 Special/1.mp3", ".dot.mp3", "B.MP3", "a/deep/x.spx", "a/y.weba", "z.dts"]
    clutter = ["cover.jpg", "list.m3u", "a/._y.m4a", ".DS_Store", "a/notes", "B.MP3.asd", "app.ts", "film.zip.part"]
    bins = [f"{name}/q.mp3" for name in (".Trash-1000", "__MACOSX", "$RECYCLE.BIN", "@eaDir", ".git")]
    make(tmp_path, *music, *clutter, *bins, "night.mvj")
    os.mkfifo(tmp_path / "pipe")
    assert scan(tmp_path) == (music, [])
    assert "night.mvj" in scan(tmp_path, also=[".mvj"])[0]


@pytest.mark.parametrize(("name", "form"), [("Mr. Blue Sky", "mp3"), ("a.ts", "mpegts"), ("take", "wav")])
def test_the_content_decides_where_the_name_does_not(tmp_path, name, form):
    save(tmp_path / name, tone(440, 0.5), "-f", form)
    assert scan(tmp_path) == ([name], [])


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a.m4p", "protected"), ("a.mid", "notes"), ("a.mp3.part", "downloaded"), (".a.flac.icloud", "downloaded")],
)
def test_music_that_cannot_be_read_is_named(tmp_path, name, cause):
    make(tmp_path, name)
    found, [line] = scan(tmp_path)
    assert not found and name in line and cause in line


def test_links_are_followed_once_and_broken_ones_are_named(tmp_path):
    make(tmp_path, "lib/real/a.mp3", "disk/b.mp3", "beside/c.mp3")
    links = {"alias": "real", "linked": "../disk", "real/loop": "..", "up": "..", "gone": "/no/disk", "self": "self"}
    for name, target in links.items():
        (tmp_path / "lib" / name).symlink_to(target)
    found, lines = scan(tmp_path / "lib")
    assert found == ["linked/b.mp3", "real/a.mp3"]
    assert [line.partition(":")[0] for line in lines] == [str(tmp_path / "lib" / name) for name in ("gone", "self")]


def test_a_folder_that_cannot_be_read_is_named(tmp_path, monkeypatch):
    def scandir(path, real=os.scandir):  # Permissions would not stop root.
        if path.name == "locked":
            raise PermissionError(13, "Permission denied")
        return real(path)

    make(tmp_path, "locked/a.mp3", "b.mp3")
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        assert scan(tmp_path) == (["b.mp3"], [f"{tmp_path / 'locked'}: the folder cannot be read: Permission denied"])
