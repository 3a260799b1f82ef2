"""The backbone: a small causal network from the mel spectrogram to an embedding of each window.

    mel (60 a second) ─► filter banks (30) ─► convolutions (30, then 10) ─► mean and maximum over 3 s ─► embedding

Every layer slides over time and looks only back, so each row is computed once and a window only pools.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from macroviz.features.frames import Frames
from macroviz.features.mel import mel_spectrogram
from macroviz.features.memory import Memory, sliding
from macroviz.model.filter_banks import FilterBanks

_PLAIN_ARRAYS = ("limits", "centre", "scale", "readout")


@dataclass(frozen=True)
class Convolution:
    """Over time, every `stride` rows: `gain` × ReLU(`kernel` + `bias`), added to its input where the two fit."""

    kernel: np.ndarray  # (rows, inputs, outputs)
    bias: np.ndarray
    gain: np.ndarray
    stride: np.ndarray  # One whole number.

    def __call__(self, rows: np.ndarray, memory: Memory, name: str) -> np.ndarray:
        length, inputs, outputs = self.kernel.shape
        stride = int(self.stride)
        recent = sliding(memory.with_past(name, rows, length - stride, steady=True), length, stride)
        found = recent.reshape(len(recent), -1) @ self.kernel.reshape(-1, outputs)
        found += self.bias
        np.maximum(found, 0, out=found)
        found *= self.gain
        if inputs == outputs:
            found += recent[:, length // 2]
        return found


@dataclass(frozen=True)
class Backbone:
    """`banks` are as `FilterBanks` takes them."""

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

    @cached_property
    def _filter_banks(self) -> FilterBanks:
        return FilterBanks(self.banks)

    def __call__(self, frames: Frames) -> np.ndarray:
        """The embeddings (windows, dimensions) of the windows that `frames` wants."""
        found = self._filter_banks(mel_spectrogram(frames), frames.memory)
        layers = [(np.minimum(np.maximum(found, self.limits[0]), self.limits[1]) - self.centre) / self.scale]
        for number, convolution in enumerate(self.convolutions):
            layers.append(convolution(layers[-1], frames.memory, f"backbone {number}"))
        by_hop = [layer.reshape(frames.hops, -1, layer.shape[1]) for layer in layers]
        means = np.concatenate([layer.sum(axis=1) / layer.shape[1] for layer in by_hop], axis=1)
        peaks = np.concatenate([layer.max(axis=1) for layer in by_hop], axis=1)
        pooled = frames.window_mean("backbone means", means), frames.window_max("backbone peaks", peaks)
        return np.concatenate(pooled, axis=1) @ self.readout
