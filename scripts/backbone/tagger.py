"""The teachers: MSD_musicnn and MSD_vgg by Pons and Serra (2019), run in PyTorch from the weights in their wheel."""

import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

Weights = dict[str, np.ndarray]
ROWS = 187  # Of the spectrogram, for one window.
UNLIMITED = 1e6
_BANDS = 96
_FILTER_BANKS = 5
LEAST_NORM = 0.02  # Weight decay left about 500 of musicnn's 561 filters at zero. They cost time and say nothing.
_VGG_POOLS = [((4, 1), (2, 1)), (2, 2), (2, 2), (2, 2)]  # Size and stride.


def read_weights(wheel: Path, network: str) -> Weights:
    import tensorflow

    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder, [name for name in archive.namelist() if name.startswith(f"musicnn/{network}/")])
        reader = tensorflow.compat.v1.train.NewCheckpointReader(f"{folder}/musicnn/{network}/")
        arrays = {name: reader.get_tensor(name) for name in reader.get_variable_to_shape_map() if "Adam" not in name}
    return {name: np.where(np.abs(values) < 1e-12, 0, values) for name, values in arrays.items()}  # Denormals are slow.


def _layer(kind: str, number: int) -> str:
    return f"{kind}_{number}" if number else kind


def normalisation(weights: Weights, number: int) -> tuple[np.ndarray, np.ndarray]:
    """A batch normalisation as a factor and an offset for each channel."""
    name = _layer("batch_normalization", number)
    factor = weights[f"{name}/gamma"] / np.sqrt(weights[f"{name}/moving_variance"] + 1e-3)
    return factor, weights[f"{name}/beta"] - factor * weights[f"{name}/moving_mean"]


def _normalised(rows: torch.Tensor, weights: Weights, number: int) -> torch.Tensor:
    """Channels are the last axis."""
    factor, offset = map(torch.from_numpy, normalisation(weights, number))
    return rows * factor + offset


def _filter_bank(weights: Weights, number: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The live filters (rows, bands, live), which of all they are, and the sign that each was given.

    A negative normalisation follows most filters, so what survives the pooling is their minimum. Turned over, they
    all need only the maximum.
    """
    kernel = weights[f"{_layer('conv2d', number)}/kernel"][:, :, 0]
    signs = np.sign(normalisation(weights, number + 1)[0])
    live = np.linalg.norm(kernel, axis=(0, 1)) > LEAST_NORM
    return (kernel * signs)[:, :, live], live, signs


@dataclass(frozen=True)
class FrontEnd:
    """musicnn's live filters, for a plain spectrogram. A channel is `factors` × its clipped response + `offsets`."""

    banks: list[np.ndarray]  # (rows, bands, filters)
    limits: np.ndarray  # (2, live): lowest and highest
    factors: np.ndarray  # (live,)
    offsets: np.ndarray  # (561,): for a dead filter, the constant that it gives
    live: np.ndarray  # (561,)


def front_end(musicnn: Weights) -> FrontEnd:
    """The same function as the tagger's first layer, with the normalisations and the ReLU moved after the maximum."""
    input_factor, input_offset = normalisation(musicnn, 0)
    banks, parts = [], []
    for number in range(_FILTER_BANKS):
        filters, live, signs = _filter_bank(musicnn, number)
        banks.append(filters * input_factor)
        bias = musicnn[f"{_layer('conv2d', number)}/bias"].copy()
        bias[live] += signs[live] * input_offset * filters.sum(axis=(0, 1))
        parts.append((live, signs, bias, *normalisation(musicnn, number + 1)))
    live, signs, bias, factors, offsets = map(np.concatenate, zip(*parts, strict=True))
    knees = -signs * bias
    limits = np.where(signs > 0, [knees, knees + UNLIMITED], [knees - UNLIMITED, knees])
    offsets = offsets + factors * np.where(live, bias, np.maximum(bias, 0))
    return FrontEnd(banks, limits[:, live], np.abs(factors[live]), offsets, live)


def _input(mel: np.ndarray, weights: Weights) -> torch.Tensor:
    return _normalised(functional.pad(torch.from_numpy(mel), (0, _BANDS - mel.shape[2])), weights, 0)


def _half(values: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(np.ascontiguousarray(values)).bfloat16()


def musicnn_outputs(mel: np.ndarray, weights: Weights) -> np.ndarray:
    """The 200 units of the last hidden layer, before their ReLU, for spectrograms (windows, ROWS, bands)."""
    spectrogram = _input(mel, weights).bfloat16()
    layers = []
    for number in range(_FILTER_BANKS):
        filters, live, signs = _filter_bank(weights, number)
        padded = functional.pad(spectrogram, (0, 0, (len(filters) - 1) // 2, len(filters) // 2))
        patches = padded.unfold(1, len(filters), 1).flatten(0, 1).transpose(1, 2)
        strongest = torch.zeros(len(mel), ROWS, len(live))
        found = functional.conv1d(patches, _half(filters.transpose(2, 0, 1))).amax(2)
        strongest[:, :, live] = found.view(len(mel), ROWS, -1).float()
        bias = torch.from_numpy(weights[f"{_layer('conv2d', number)}/bias"])
        layers.append(_normalised((strongest * torch.from_numpy(signs) + bias).relu(), weights, number + 1))
    rows = torch.cat(layers, dim=2)
    for number in range(_FILTER_BANKS, _FILTER_BANKS + 3):
        kernel, bias = _half(weights[f"conv2d_{number}/kernel"][:, :, 0].T), _half(weights[f"conv2d_{number}/bias"])
        found = functional.conv1d(rows.transpose(1, 2).bfloat16(), kernel, bias, padding=3).relu().transpose(1, 2)
        rows = _normalised(found.float(), weights, number + 1) + (rows if number > _FILTER_BANKS else 0)
        layers.append(rows)
    rows = torch.cat(layers, dim=2)
    pooled = _normalised(torch.stack((rows.amax(1), rows.mean(1)), dim=2).flatten(1), weights, 9)
    return pooled.numpy() @ weights["dense/kernel"] + weights["dense/bias"]


def vgg_outputs(mel: np.ndarray, weights: Weights) -> np.ndarray:
    """The mean of the fourth layer, and the mean and maximum of the fifth: (windows, 384)."""
    image = _input(mel, weights)[:, None].bfloat16()
    for number, pool in enumerate([*_VGG_POOLS, None], 1):
        before = image
        kernel, bias = _half(weights[f"{number}CNN/kernel"].transpose(3, 2, 0, 1)), _half(weights[f"{number}CNN/bias"])
        factor, offset = (_half(values)[:, None, None] for values in normalisation(weights, number))
        stride = (1, 2) if number == 1 else 1  # The first pooling takes only every second band.
        image = image.contiguous(memory_format=torch.channels_last)
        image = functional.conv2d(image, kernel, bias, stride, padding=1).relu_().mul_(factor).add_(offset)
        if pool:
            image = functional.max_pool2d(image, *pool)
    return torch.cat([before.float().mean((2, 3)), image.float().mean((2, 3)), image.float().amax((2, 3))], 1).numpy()
