"""The model file: one .npz of arrays with a JSON header. Nothing in it is code."""

import hashlib
import io
import json
import zipfile
from dataclasses import asdict, fields
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from macroviz.arguments import check_model_path
from macroviz.errors import ModelError
from macroviz.features.extractor import unknown_features
from macroviz.files import replacing
from macroviz.model.legend import AXIS_RGB, MOST_GENRES, Legend, is_column
from macroviz.model.mixture import Mixtures
from macroviz.model.network import Network
from macroviz.model.scorer import FrontEnd, Model
from macroviz.model.svm import PairwiseSvm

FORMAT = 1
MOST_BYTES = 64 << 20  # Unpacked. The shipped model has 1 MB.
# The model's plain numbers, and their keys in the header.
_NUMBERS = {"temperature": "temperature", "calibration": "sharpness", "steady_calibration": "steady_sharpness"}

Arrays = dict[str, np.ndarray]
Part = TypeVar("Part", Mixtures, PairwiseSvm)


def save_model(model: Model, path: Path) -> None:
    """The same model always gives the same bytes, and `path` is replaced only by a whole file."""
    legend, front_end = model.legend, model.front_end
    header = {"format": FORMAT, "axes": legend.axes, "genres": legend.genres, "landmarks": legend.landmarks}
    header |= {key: getattr(model, name) for name, key in _NUMBERS.items()}
    header |= {"features": front_end.features, "training": model.training}
    arrays: dict[str, Any] = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
    arrays |= {"centre": front_end.centre, "scale": front_end.scale}
    parts = {"gate": front_end.gate, "signature": front_end.signature, "projection": model.projection}
    for name, part in (parts | {"mixtures": model.mixtures, "classifier": model.classifier}).items():
        if isinstance(part, Network):
            for layer, (weights, bias) in enumerate(zip(part.weights, part.biases, strict=True)):
                arrays |= {f"{name}.weights{layer}": weights, f"{name}.bias{layer}": bias}
        else:
            assert isinstance(part, Mixtures | PairwiseSvm)
            arrays |= {f"{name}.{key}": values for key, values in asdict(part).items()}
    with replacing(path, durable=True) as file:
        np.savez(file, **arrays)


def load_model(path: Path | str | None = None) -> Model:
    """The model in a file from `macroviz train`, or the shipped one."""
    check_model_path(path)
    return _shipped() if path is None else _load(Path(path))


@cache
def _shipped() -> Model:
    with resources.as_file(resources.files("macroviz.trained_models") / "default.npz") as path:
        return _load(path)


def _load(path: Path) -> Model:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise ModelError(f"{path}: the model cannot be read: {error.strerror}") from error
    try:
        if len(data) > MOST_BYTES or sum(e.file_size for e in zipfile.ZipFile(io.BytesIO(data)).filelist) > MOST_BYTES:
            raise ModelError(f"{path}: is larger than the {MOST_BYTES >> 20} MB that a model may be")
        arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
        header = json.loads(arrays.pop("header").tobytes())
        if header["format"] > FORMAT:
            raise ModelError(f"{path}: has model format {header['format']}, newer than {FORMAT}; update macroviz")
        if unknown := unknown_features(header["features"]):
            raise ModelError(f"{path}: needs the feature {unknown[0]!r}, which is unknown here; update macroviz")
        model = _assemble(header, arrays, hashlib.sha256(data).hexdigest()[:12])
        if not (all(np.isfinite(values).all() for values in arrays.values()) and _works(model)):
            raise ValueError("its parts do not fit together")
    except ModelError:
        raise
    except Exception as error:  # Zip, NumPy and JSON each fail in many ways on bytes that are not what they claim.
        raise ModelError(f"{path}: is damaged, or is not a model from `macroviz train`") from error
    return model


def _assemble(header: dict[str, Any], arrays: Arrays, model_hash: str) -> Model:
    def network(name: str) -> Network:
        layers = range(sum(key.startswith(f"{name}.weights") for key in arrays))
        return Network(*(tuple(arrays[f"{name}.{kind}{layer}"] for layer in layers) for kind in ("weights", "bias")))

    def part(name: str, kind: type[Part]) -> Part:
        return kind(**{field.name: arrays[f"{name}.{field.name}"] for field in fields(kind)})

    landmarks = tuple(tuple(map(float, weights)) for weights in header["landmarks"])
    return Model(
        legend=Legend(model_hash, tuple(header["axes"]), tuple(header["genres"]), landmarks),
        front_end=FrontEnd(
            tuple(header["features"]), arrays["centre"], arrays["scale"], network("gate"), network("signature")
        ),
        projection=network("projection"),
        mixtures=part("mixtures", Mixtures),
        classifier=part("classifier", PairwiseSvm) if "classifier.vectors" in arrays else network("classifier"),
        training=dict(header["training"]),
        **{name: float(header[key]) for name, key in _NUMBERS.items()},
    )


def _works(model: Model) -> bool:
    """Whether it scores one window, to the sizes that its legend promises."""
    axes, genres = model.legend.axes, model.legend.genres
    with np.errstate(all="raise", under="ignore"):
        scores = model.score(np.zeros((1, len(model.front_end.features)), np.float32))
    return bool(
        2 <= len(axes) <= len(AXIS_RGB)
        and 2 <= len(genres) <= MOST_GENRES
        and all(isinstance(name, str) and name.encode() for name in axes + genres)
        and not any(map(is_column, axes))
        and (len(set(axes)), len(set(genres))) == (len(axes), len(genres))
        and all(0 < getattr(model, name) < np.inf for name in _NUMBERS)
        and np.isfinite(model.legend.landmarks).all()
        and np.shape(model.legend.landmarks) == (len(genres), len(axes))
        and (scores.weights.shape, scores.genres.shape, scores.gate.shape) == ((1, len(axes)), (1, len(genres)), (1, 3))
    )
