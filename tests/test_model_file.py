"""Models on disk: whole, damaged, newer, and never code."""

import json
import pickle
import zipfile
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from macroviz.errors import ModelError
from macroviz.model import file as model_file
from macroviz.model.file import load_model, save_model

SHIPPED = files("macroviz.trained_models") / "default.npz"


def rewritten(path, header=None, **changes):
    arrays = dict(np.load(SHIPPED)) | changes
    text = json.dumps(json.loads(arrays["header"].tobytes()) | (header or {}))
    np.savez(path, **arrays | {"header": np.frombuffer(text.encode(), np.uint8)})
    return path


def test_a_saved_model_scores_the_same_and_keeps_its_hash(tmp_path):
    model = load_model()
    save_model(model, tmp_path / "copy.npz")
    copy = load_model(tmp_path / "copy.npz")
    features = (
        model.front_end.centre
        + np.random.default_rng(0).normal(size=(5, len(model.front_end.centre))) * model.front_end.scale
    )
    np.testing.assert_array_equal(copy.score(features).logliks, model.score(features).logliks)
    np.testing.assert_array_equal(copy.score(features).genres, model.score(features).genres)
    assert copy.legend == model.legend and copy.named_every == model.named_every


@pytest.mark.parametrize(
    ("header", "arrays", "cause"),
    [
        ({"format": 3}, {}, "format 3, newer"),
        ({"features": ["from_the_future"]}, {}, "from_the_future"),
        ({"temperature": 0}, {}, "damaged"),
        ({"named_every": 0}, {}, "damaged"),
        ({"genres": ["one"]}, {}, "damaged"),
        ({"axes": ["a", "a", "b"]}, {}, "damaged"),
        ({"axes": ["time", "b", "c"]}, {}, "damaged"),
        ({}, {"centre": np.zeros(3)}, "damaged"),
        ({}, {"gate.bias1": np.full(3, np.nan)}, "damaged"),
    ],
)
def test_an_unusable_model_is_refused_by_name(tmp_path, header, arrays, cause):
    with pytest.raises(ModelError, match=f"odd.npz.*{cause}"):
        load_model(rewritten(tmp_path / "odd.npz", header, **arrays))


@given(at=st.floats(0, 0.999), cut=st.booleans())
def test_a_damaged_model_is_refused_or_unharmed(tmp_path, at, cut):
    data = bytearray(SHIPPED.read_bytes())
    place = int(at * len(data))
    data[place : None if cut else place + 8] = b"" if cut else b"\xff" * 8
    (tmp_path / "hurt.npz").write_bytes(data)
    try:
        model = load_model(tmp_path / "hurt.npz")
    except ModelError as error:
        assert "hurt.npz" in str(error)
    else:
        np.testing.assert_array_equal(model.mixtures.means, load_model().mixtures.means)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_opening_a_model_runs_no_code(tmp_path):
    trap = Trap(tmp_path / "ran")
    (tmp_path / "pickle.npz").write_bytes(pickle.dumps(trap))
    for path in tmp_path / "pickle.npz", rewritten(tmp_path / "inside.npz", centre=np.array([trap], object)):
        with pytest.raises(ModelError):
            load_model(path)
    assert not trap.path.exists()


def test_a_model_that_unpacks_past_the_limit_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "big.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("centre.npy", bytes(model_file.MOST_BYTES + 1))
    with pytest.raises(ModelError, match="larger than the 64 MB"):
        load_model(tmp_path / "big.npz")


def test_a_failed_save_leaves_the_old_model(tmp_path, monkeypatch):
    def fails_halfway(file, **arrays):
        file.write(b"half")
        raise KeyboardInterrupt

    save_model(load_model(), path := tmp_path / "mine.npz")
    monkeypatch.setattr(np, "savez", fails_halfway)
    with pytest.raises(KeyboardInterrupt):
        save_model(replace(load_model(), temperature=1.0), path)
    assert load_model(path).temperature == load_model().temperature
    assert list(tmp_path.iterdir()) == [path]
