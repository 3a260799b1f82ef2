"""The backbone's layers after the filter banks, in PyTorch: started from the tagger's, fitted, and exported."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from backbone import tagger
from macroviz.features.grid import HOPS_PER_WINDOW
from macroviz.features.mel import ROWS_PER_HOP
from macroviz.model.backbone import Backbone, Convolution
from macroviz.model.filter_banks import BANK_STRIDE, COARSE_BANDS

_FILTERS_AT_ONCE = 8  # BLAS is quicker with a multiple of this than with fewer.
_ROWS_PER_HOP = ROWS_PER_HOP // BANK_STRIDE
_INHERITED = 3  # Convolutions that start as the tagger's. One more follows, which is all new.
_INHERITED_TAPS = 5
_TAGGER_CHANNELS = 64
_CHANNELS = 80
_LAST_TAPS = 6
_LAST_CHANNELS = 96
# Spreads the tagger's 7 taps over ours, which are twice as far apart.
_RESAMPLE = np.array([np.interp(range(-3, 4), range(-4, 5, BANK_STRIDE), tap) for tap in np.eye(_INHERITED_TAPS)])


def filter_banks(musicnn: tagger.Weights) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
    """The tagger's live filters, and which of the responses are theirs.

    The places left over in the wide banks go to the strongest filters turned over.
    """
    banks, inherited = [], []
    for bank in tagger.front_end(musicnn).banks:
        spare = -bank.shape[2] % _FILTERS_AT_ONCE if bank.shape[1] > 1 else 0
        strongest = np.argsort(-np.linalg.norm(bank, axis=(0, 1)))[:spare]
        banks.append(np.concatenate((bank, -bank[:, :, strongest]), axis=2, dtype=np.float32))
        inherited += [True] * bank.shape[2] + [False] * spare
    return tuple(banks), np.array(inherited + [False] * COARSE_BANDS)


class _Convolution(nn.Module):
    """`macroviz.model.backbone.Convolution` on (batch, channels, rows)."""

    def __init__(self, inputs: int, outputs: int, taps: int, stride: int = 1) -> None:
        super().__init__()
        self.taps, self.stride = taps, stride
        self.linear = nn.Conv1d(inputs, outputs, taps, stride)
        self.gain = nn.Parameter(torch.ones(outputs))

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        padded = functional.pad(rows, (self.taps - self.stride, 0), "replicate")
        found = self.linear(padded).relu() * self.gain[:, None]
        return found + padded[:, :, self.taps // 2 :][:, :, : found.shape[2]] if found.shape == rows.shape else found

    def export(self) -> Convolution:
        kernel = self.linear.weight.permute(2, 1, 0).contiguous()
        return Convolution(
            *(part.detach().numpy() for part in (kernel, self.linear.bias, self.gain)), np.array(self.stride)
        )


class Student(nn.Module):
    """From responses (batch, rows, channels) to the embedding of the window at their end."""

    def __init__(self, musicnn: tagger.Weights, sample: np.ndarray, dimensions: int) -> None:
        """`sample` (rows, channels) gives the responses' usual level and spread."""
        super().__init__()
        front = tagger.front_end(musicnn)
        self.banks, inherited = filter_banks(musicnn)
        self.limits = np.outer([-1, 1], np.full(len(inherited), tagger.UNLIMITED)).astype(np.float32)
        self.limits[:, inherited] = front.limits
        clipped = sample.astype(np.float32).clip(*self.limits)
        self.centre, self.scale = clipped.mean(axis=0), clipped.std(axis=0) + 1e-3

        inputs = [len(inherited), *[_CHANNELS] * (_INHERITED - 1)]
        self.layers = nn.ModuleList(_Convolution(count, _CHANNELS, _INHERITED_TAPS) for count in inputs)
        self.layers.append(_Convolution(_CHANNELS, _LAST_CHANNELS, _LAST_TAPS, _ROWS_PER_HOP))
        pooled = 2 * (len(inherited) + _INHERITED * _CHANNELS + _LAST_CHANNELS)
        self.standardise = nn.BatchNorm1d(pooled, eps=1e-3, affine=False)
        self.readout = nn.Linear(pooled, dimensions)
        self._inherit(musicnn, front, inherited)

    @torch.no_grad()
    def _inherit(self, musicnn: tagger.Weights, front: tagger.FrontEnd, inherited: np.ndarray) -> None:
        """Makes the first 64 channels compute the tagger's, less an offset that goes into the next layer's bias."""
        offsets = front.offsets.copy()
        offsets[front.live] += front.factors * self.centre[inherited]
        # How each channel that the tagger's layer reads is made from ours.
        mixing = np.zeros((len(offsets), len(inherited)))
        mixing[front.live, inherited] = front.factors * self.scale[inherited]
        for number, layer in enumerate(self.layers[:_INHERITED], 5):
            kernel = musicnn[f"conv2d_{number}/kernel"][:, :, 0]
            gain, offset = tagger.normalisation(musicnn, number + 1)
            used = np.flatnonzero(np.linalg.norm(kernel, axis=(0, 1)) > tagger.LEAST_NORM)
            bias = musicnn[f"conv2d_{number}/bias"] + offsets @ kernel.sum(axis=0)
            offset += np.where(np.isin(range(len(gain)), used), 0, gain * np.maximum(bias, 0))
            weights = np.einsum("st,tio,ij->ojs", _RESAMPLE, kernel, mixing, optimize=True)
            layer.gain.fill_(0.1)  # New channels start quietly, and so do those that the tagger left dead.
            layer.linear.weight[used] = torch.tensor(weights[used] * np.abs(gain[used])[:, None, None]).float()
            layer.linear.bias[used] = torch.tensor(bias[used] * np.abs(gain[used])).float()
            layer.gain[used] = torch.tensor(np.sign(gain[used]))
            offsets = offset + (offsets if len(offsets) == len(offset) else 0)
            mixing = np.eye(_TAGGER_CHANNELS, _CHANNELS)

    def pool(self, responses: torch.Tensor) -> torch.Tensor:
        low, high, centre, scale = map(torch.from_numpy, (*self.limits, self.centre, self.scale))
        layers = [((responses.float().clamp(low, high) - centre) / scale).transpose(1, 2)]
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training):
            for layer in self.layers:
                layers.append(layer(layers[-1]))
        hops = responses.shape[1] // _ROWS_PER_HOP
        windows = [layer[:, :, -HOPS_PER_WINDOW * (layer.shape[2] // hops) :] for layer in layers]
        return torch.cat([rows.mean(2) for rows in windows] + [rows.max(2).values for rows in windows], dim=1)

    def forward(self, responses: torch.Tensor) -> torch.Tensor:
        return self.readout(self.standardise(self.pool(responses)))

    def export(self) -> Backbone:
        """Without the readout's offset, which a model's own standardisation replaces."""
        readout = self.readout.weight / (self.standardise.running_var + self.standardise.eps).sqrt()
        layers = tuple(layer.export() for layer in self.layers)
        return Backbone(self.banks, self.limits, self.centre, self.scale, layers, readout.T.detach().numpy().copy())
