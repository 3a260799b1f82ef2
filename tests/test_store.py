"""The store, and the keys under which it knows files."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sounds import ffmpeg, save, tone

from macroviz.errors import OutputError
from macroviz.session import markers
from macroviz.session.store import Tables, connect, file_key, store_path

NOTES = Tables("notes", ("CREATE TABLE notes (text TEXT)",))


def test_a_file_keeps_its_key_when_moved_and_retagged_but_not_when_replaced(tmp_path):
    path = save(tmp_path / "a.mp3", tone(440, 4))
    key = file_key(path)
    moved = path.rename(tmp_path / "moved.mp3")
    assert file_key(moved) == key
    ffmpeg("-i", moved, "-c", "copy", "-metadata", "comment=8A - Energy 7", path)
    assert file_key(path.replace(moved)) == key
    assert file_key(save(path, tone(550, 4)).replace(moved)) != key


def test_many_writers_on_a_new_store_lose_nothing():
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda second: markers.save_edits("set", {float(second): "Drop"}), range(40)))
    with connect() as store:
        assert store.execute("SELECT count(*) FROM markers").fetchone() == (40,)


def test_tables_are_upgraded_in_place_and_newer_ones_refused():
    with connect(NOTES) as store:
        store.execute("INSERT INTO notes VALUES ('kept')")
    with pytest.raises(KeyError), connect(NOTES) as store:
        store.execute("INSERT INTO notes VALUES ('rolled back')")
        raise KeyError
    with connect(Tables("notes", (*NOTES.steps, "ALTER TABLE notes ADD stars INTEGER"))) as store:
        assert store.execute("SELECT * FROM notes").fetchall() == [("kept", None)]
    with pytest.raises(OutputError, match="newer format"), connect(NOTES):
        pass
    with closing(sqlite3.connect(store_path())) as store:
        store.execute("PRAGMA user_version = 2")
    with pytest.raises(OutputError, match="newer format"), connect():
        pass


def test_a_damaged_store_is_named_and_left_alone(demo):
    store_path().parent.mkdir(parents=True)
    store_path().write_text("not a database" * 100)
    assert "macroviz.sqlite: the store cannot be used" in markers.of_file(demo).trouble
    assert store_path().read_text() == "not a database" * 100
