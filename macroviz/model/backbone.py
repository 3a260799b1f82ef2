"""The backbone: a small causal network from the mel spectrogram to an embedding of each window.

    mel (60 a second) ─► filter banks (30) ─► convolutions (30, then 10) ─► mean and maximum over 3 s ─► embedding

Every layer slides over time and looks only back, so each row is computed once and a window only pools.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np

from macroviz.features.frames import Frames
from macroviz.features.mel import BANDS, mel_spectrogram
from macroviz.features.memory import Memory, sliding

BANK_STRIDE = 2  # Rows of the spectrogram to each row of the filter banks' output.
COARSE_BANDS = BANDS // 3
# Rows. The tagger centres its filters on one moment, and learned what they say together. So short filters wait for the
# middle of those of 32 rows, 0.27 s. The few longer ones lose little by running late.
_DELAY = 16
_PLAIN_ARRAYS = ("limits", "centre", "scale", "readout")
_PATCHES_AT_ONCE = 24  # Rows. Their patches then stay in the processor's cache.


@dataclass(frozen=True)
class Convolution:
    """Over time, every `stride` rows: `gain` × ReLU(`kernel` + `bias`), added to its input where the two fit."""

    kernel: np.ndarray  # (rows, inputs, outputs)
    bias: np.ndarray
    gain: np.ndarray
    stride: np.ndarray  # One whole number.

    def __call__(self, rows: np.ndarray, memory: Memory, name: str) -> np.ndarray:
        length, inputs, outputs = self.kernel.shape
        recent = _recent(memory, name, rows, length, int(self.stride))
        found = recent.reshape(len(recent), -1) @ self.kernel.reshape(-1, outputs)
        found += self.bias
        np.maximum(found, 0, out=found)
        found *= self.gain
        if inputs == outputs:
            found += recent[:, length // 2]
        return found


@dataclass(frozen=True)
class Backbone:
    """`banks` are (rows, bands, filters). Each filter gives its strongest response anywhere along the bands."""

    banks: tuple[np.ndarray, ...]
    limits: np.ndarray  # (2, responses): the lowest and highest that each may be, as the tagger's ReLUs have it.
    centre: np.ndarray  # With `scale`, standardises the responses.
    scale: np.ndarray
    convolutions: tuple[Convolution, ...]
    readout: np.ndarray  # (2 × the channels of all layers, dimensions): means first, then maxima.

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"embedding_{number + 1}" for number in range(self.readout.shape[1]))

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {name: getattr(self, name) for name in _PLAIN_ARRAYS}
        arrays |= {f"bank{number}": bank for number, bank in enumerate(self.banks)}
        for number, convolution in enumerate(self.convolutions):
            arrays |= {f"{name}{number}": values for name, values in vars(convolution).items()}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Backbone":
        def numbered(stem: str) -> tuple[np.ndarray, ...]:
            return tuple(arrays[f"{stem}{number}"] for number in range(sum(key.startswith(stem) for key in arrays)))

        convolutions = tuple(map(Convolution, *(numbered(field.name) for field in fields(Convolution))))
        return cls(banks=numbered("bank"), convolutions=convolutions, **{name: arrays[name] for name in _PLAIN_ARRAYS})

    def __call__(self, frames: Frames) -> np.ndarray:
        """The embeddings (windows, dimensions) of the windows that `frames` wants."""
        found = responses(self.banks, mel_spectrogram(frames), frames.memory)
        layers = [(np.minimum(np.maximum(found, self.limits[0]), self.limits[1]) - self.centre) / self.scale]
        for number, convolution in enumerate(self.convolutions):
            layers.append(convolution(layers[-1], frames.memory, f"backbone {number}"))
        by_hop = [layer.reshape(frames.hops, -1, layer.shape[1]) for layer in layers]
        means = np.concatenate([layer.sum(axis=1) / layer.shape[1] for layer in by_hop], axis=1)
        peaks = np.concatenate([layer.max(axis=1) for layer in by_hop], axis=1)
        pooled = frames.window_mean("backbone means", means), frames.windows("backbone peaks", peaks).max(axis=1)
        return np.concatenate(pooled, axis=1) @ self.readout


def responses(banks: tuple[np.ndarray, ...], mel: np.ndarray, memory: Memory) -> np.ndarray:
    """(rows / BANK_STRIDE, filters + COARSE_BANDS): the filters' responses, then a coarse spectrum.

    The filters hear what sounds but not at which pitch. The spectrum says where.
    """
    history = _recent(memory, "backbone mel", mel, max(map(len, banks)), BANK_STRIDE)
    ends = [history.shape[1] - max(_DELAY - len(bank) // 2, 0) for bank in banks]
    found = [_strongest(bank, history[:, end - len(bank) : end]) for bank, end in zip(banks, ends, strict=True)]
    pairs = history[:, -_DELAY - 1] + history[:, -_DELAY]
    return np.concatenate([*found, pairs[:, ::3] + pairs[:, 1::3] + pairs[:, 2::3]], axis=1)


def _recent(memory: Memory, name: str, rows: np.ndarray, length: int, stride: int) -> np.ndarray:
    """A view (rows / stride, length, columns): the last `length` rows, at every `stride`-th row."""
    return sliding(memory.with_past(name, rows, length - stride, steady=True), length, stride)


def _strongest(bank: np.ndarray, history: np.ndarray) -> np.ndarray:
    """(rows, filters): the maximum over all positions along the bands. `history` is (rows, len(bank), BANDS)."""
    length, width, filters = bank.shape
    if width == 1:
        return (bank[:, 0].T @ history).max(axis=2)
    weights = bank.transpose(1, 0, 2).reshape(-1, filters)
    # With time as the inner axis, a patch is one run of memory, and copying the patches for BLAS is quick.
    by_band = np.ascontiguousarray(history.transpose(0, 2, 1))
    shape = BANDS - width + 1, len(history), width * length
    patches = np.ndarray(shape, by_band.dtype, by_band, strides=(by_band.strides[1], *by_band.strides[::2]))
    found = []
    for start in range(0, len(history), _PATCHES_AT_ONCE):
        part = patches[:, start : start + _PATCHES_AT_ONCE]
        found.append((part.reshape(-1, len(weights)) @ weights).reshape(len(part), -1, filters).max(axis=0))
    return np.concatenate(found)
