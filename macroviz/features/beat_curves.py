"""The curves that the tempo and the beats are read from. A small network draws three of them from the mel frames.

The network is a stack of dilated convolutions after Davies and Böck (2019), made to look only back.
"""

import numpy as np

from macroviz.features import banks
from macroviz.features.frames import Frames
from macroviz.features.grid import FRAME_RATE, FRAMES_PER_HOP
from macroviz.features.memory import Memory, Named, sliding
from macroviz.features.trained import trained_arrays

CURVE_RATE = FRAME_RATE // 2
CURVE_FRAMES = 8 * CURVE_RATE  # How much of the curves' past each window carries.
# The network answers for the moment this long before the end of what it has heard: an onset must unfold to be judged.
CURVE_DELAY_S = 0.08
DILATIONS = (1, 2, 4, 8, 16, 32, 64)  # Curve frames between each layer's three taps. Together they reach back 5 s.

# The columns of the curves.
BEAT = 0  # The probability that a beat falls here.
PHASE = slice(1, 3)  # The cosine and sine of an angle that turns once a beat. They shrink as the network doubts.
ONSETS = slice(3, 6)  # How far the bass, the middle and the treble rose, in nepers of power.

_TYPICAL_LEVEL = -7.0
_LEVEL_SPREAD = 4.0
_ONSET_BANDS = np.vstack([banks.averages([0, 4, 24, 40], 40) / 2] * 2 + [np.zeros((40, 3), np.float32)])


def network_inputs(levels: np.ndarray, memory: Memory) -> np.ndarray:
    """(frames / 2, 120) from Frames.relative_mel (frames, 40).

    For each pair of frames: how far each band rose over 20 ms in the first and in the second, and its level.
    """
    levels = memory.with_past("beat levels", levels, 2, steady=True)
    rises = np.maximum(levels[2:] - levels[:-2], 0)
    return np.concatenate((rises[::2], rises[1::2], (levels[3::2] - _TYPICAL_LEVEL) / _LEVEL_SPREAD), axis=1)


def curves_of(levels: np.ndarray, memory: Memory, network: Named) -> np.ndarray:
    """(frames / 2, 6) from Frames.relative_mel (frames, 40): BEAT, PHASE and ONSETS."""
    inputs = network_inputs(levels, memory)
    hidden = np.maximum(inputs @ network["input"] + network["input_bias"], 0)
    for dilation, weights, bias in zip(DILATIONS, network["layers"], network["layer_biases"], strict=True):
        past = memory.with_past(f"beat layer {dilation}", hidden, 2 * dilation)
        taps = np.concatenate((past[: len(hidden)], past[dilation:-dilation], hidden), axis=1)
        hidden += np.maximum(taps @ weights + bias, 0)
    outputs = hidden @ network["output"] + network["output_bias"]
    outputs[:, BEAT] = 0.5 + 0.5 * np.tanh(outputs[:, BEAT] / 2)  # The logistic function, which cannot overflow so.
    return np.concatenate((outputs, inputs @ _ONSET_BANDS), axis=1)


def beat_curves(frames: Frames) -> np.ndarray:
    """A view (windows, CURVE_FRAMES, 6) of the 8 s that end with each window. Before the stream began are zeros."""
    per_hop = FRAMES_PER_HOP * CURVE_RATE // FRAME_RATE
    curves = curves_of(frames.relative_mel, frames.memory, trained_arrays("beats"))
    joined = frames.memory.with_past("beat curves", curves, CURVE_FRAMES - per_hop)
    return sliding(joined, CURVE_FRAMES, per_hop)[frames.wanted]
