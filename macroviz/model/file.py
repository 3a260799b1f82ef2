"""The model file: one .npz of arrays with a JSON header. Nothing in it is code."""

import hashlib
import io
import json
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from macroviz.arguments import check_model_path
from macroviz.errors import ModelError
from macroviz.features.frames import Frames
from macroviz.features.grid import HOP, HOPS_PER_STEP
from macroviz.features.groups import unknown_features
from macroviz.features.memory import Memory
from macroviz.files import replacing
from macroviz.model.backbone import Backbone
from macroviz.model.legend import AXIS_RGB, MOST_GENRES, Legend, is_column
from macroviz.model.mixture import Mixtures
from macroviz.model.network import Network
from macroviz.model.scorer import FrontEnd, Model, StyleClassifier
from macroviz.model.svm import PairwiseSvm

FORMAT = 2  # Format 1 is the same, without the parts that a model may lack.
MOST_BYTES = 64 << 20  # Unpacked. The shipped model has 3 MB.
_LONGEST_FILTER = 512  # Rows, of any layer of the backbone. A stream keeps that much of its past.
# The model's plain numbers, and their keys in the header.
_NUMBERS = {"temperature": "temperature", "calibration": "sharpness", "steady_calibration": "steady_sharpness"}

Arrays = dict[str, np.ndarray]


def save_model(model: Model, path: Path) -> None:
    """The same model always gives the same bytes, and `path` is replaced only by a whole file."""
    front_end, styles = model.front_end, model.styles
    header = {"format": FORMAT, **model.legend.to_json(), "features": front_end.features, "training": model.training}
    del header["model"]  # Its hash, which is that of this very file.
    header |= {key: getattr(model, name) for name, key in _NUMBERS.items()}
    header["named_every"] = model.named_every
    header["style_calibration"] = styles and (styles.calibration, styles.steady_calibration)
    parts = {
        "backbone": front_end.backbone,
        "gate": front_end.gate,
        "crowd": front_end.crowd,
        "signature": front_end.signature,
        "projection": model.projection,
        "mixtures": model.mixtures,
        "classifier": model.classifier,
        "drowned": model.drowned,
        "styles": styles and styles.network,
    }
    arrays: dict[str, Any] = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
    arrays |= {"centre": front_end.centre, "scale": front_end.scale}
    if model.anchors is not None:
        arrays["anchors"] = model.anchors
    for name, part in parts.items():
        if isinstance(part, Network | Backbone):
            arrays |= {f"{name}.{key}": values for key, values in part.to_arrays().items()}
        elif isinstance(part, Mixtures | PairwiseSvm):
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


def load_backbone(path: Path) -> Backbone:
    """The file that `scripts/fit_backbone.py` writes."""
    with _arrays_of(path, "a backbone") as (arrays, _):
        backbone = Backbone.from_arrays(arrays)
        _first_window(backbone.names, backbone)
        return backbone


def _load(path: Path) -> Model:
    with _arrays_of(path, "a model from `macroviz train`") as (arrays, model_hash):
        header = json.loads(arrays.pop("header").tobytes())
        if header["format"] > FORMAT:
            raise ModelError(f"{path}: has model format {header['format']}, newer than {FORMAT}; update macroviz")
        model = _assemble(header | {"model": model_hash}, arrays)
        learned = model.front_end.backbone.names if model.front_end.backbone else ()
        if unknown := unknown_features([name for name in header["features"] if name not in learned]):
            raise ModelError(f"{path}: needs the feature {unknown[0]!r}, which is unknown here; update macroviz")
        if not _works(model):
            raise ValueError("its parts do not fit together")
        return model


@contextmanager
def _arrays_of(path: Path, kind: str) -> Iterator[tuple[Arrays, str]]:
    """The file's arrays and its hash. Whatever goes wrong while they are used is blamed on the file."""
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise ModelError(f"{path}: the model cannot be read: {error.strerror}") from error
    try:
        if len(data) > MOST_BYTES or sum(e.file_size for e in zipfile.ZipFile(io.BytesIO(data)).filelist) > MOST_BYTES:
            raise ModelError(f"{path}: is larger than the {MOST_BYTES >> 20} MB that a model may be")
        arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
        if not all(np.isfinite(values).all() for values in arrays.values()):
            raise ValueError("it holds something that is not a number")
        with np.errstate(all="raise", under="ignore"):
            yield arrays, hashlib.sha256(data).hexdigest()[:12]
    except ModelError:
        raise
    except Exception as error:  # Zip, NumPy and JSON each fail in many ways on bytes that are not what they claim.
        raise ModelError(f"{path}: is damaged, or is not {kind}") from error


def _assemble(header: dict[str, Any], arrays: Arrays) -> Model:
    parts: dict[str, Arrays] = defaultdict(dict)
    for key, values in arrays.items():
        name, _, inner = key.partition(".")
        parts[name][inner] = values
    network, classifier = Network.from_arrays, parts["classifier"]
    front_end = FrontEnd(
        features=tuple(header["features"]),
        centre=arrays["centre"],
        scale=arrays["scale"],
        gate=network(parts["gate"]),
        signature=network(parts["signature"]),
        backbone=Backbone.from_arrays(parts["backbone"]) if parts["backbone"] else None,
        crowd=network(parts["crowd"]) if parts["crowd"] else None,
    )
    return Model(
        legend=Legend.from_json(header),
        front_end=front_end,
        projection=network(parts["projection"]),
        mixtures=Mixtures(**parts["mixtures"]),
        classifier=PairwiseSvm(**classifier) if "vectors" in classifier else network(classifier),
        training=dict(header["training"]),
        styles=StyleClassifier(network(parts["styles"]), *header["style_calibration"]) if parts["styles"] else None,
        drowned=network(parts["drowned"]) if parts["drowned"] else None,
        anchors=arrays.get("anchors"),
        named_every=int(header.get("named_every", 1)),
        **{name: float(header[key]) for name, key in _NUMBERS.items()},
    )


def _first_window(names: Sequence[str], backbone: Backbone | None) -> np.ndarray:
    """The backbone's part of a silent window, with zeros for the other features. Raises if its layers do not fit."""
    features = np.zeros((1, len(names)), np.float32)
    if backbone:
        if max(map(len, [*backbone.banks, *(layer.kernel for layer in backbone.convolutions)])) > _LONGEST_FILTER:
            raise ValueError("a filter is too long")
        frames = Frames(np.zeros((1, HOP), np.float32), Memory(), first=0, step=1)
        features[:, [names.index(name) for name in backbone.names]] = backbone(frames)
    return features


def _works(model: Model) -> bool:
    """Whether it scores one window, to the sizes that its legend promises."""
    legend = model.legend
    axes, genres, styles = legend.axes, legend.genres, legend.styles
    scores = model.score(_first_window(model.front_end.features, model.front_end.backbone))
    factors = [getattr(model, name) for name in _NUMBERS]
    factors += [model.styles.calibration, model.styles.steady_calibration] if model.styles else []
    landmarks = legend.landmarks + legend.style_landmarks
    widths = [values.shape for values in (scores.weights, scores.genres, scores.styles, scores.gate)]
    return bool(
        2 <= len(axes) <= len(AXIS_RGB)
        and model.named_every in (1, HOPS_PER_STEP)
        and 2 <= len(genres) <= MOST_GENRES
        and len(styles) == len(model.style_genres) == len(legend.style_landmarks) <= MOST_GENRES
        and all(isinstance(name, str) and name.encode() for name in axes + genres + styles)
        and not any(map(is_column, axes))
        and all(len(set(names)) == len(names) for names in (axes, genres, styles))
        and all(0 < factor < np.inf for factor in factors)
        and np.isfinite(landmarks).all()
        and np.shape(landmarks) == (len(genres) + len(styles), len(axes))
        and widths == [(1, len(axes)), (1, len(genres)), (1, len(styles)), (1, 3)]
    )
