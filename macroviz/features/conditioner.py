"""Any rate and any channels in, mono at RATE out."""

import numpy as np
import soxr

from macroviz.errors import AudioError
from macroviz.features.grid import RATE, WINDOW_S
from macroviz.features.mixer import Mixer
from macroviz.features.samples import Depth, as_floats, is_wide_integer
from macroviz.limits import check_format


class Conditioner:
    """Follows one unbroken stream at `sample_rate` Hz."""

    def __init__(self, sample_rate: float) -> None:
        check_format("the audio", sample_rate, channels=1)
        self._sample_rate = float(sample_rate)
        self._resampler = None
        if sample_rate != RATE:
            self._resampler = soxr.ResampleStream(self._sample_rate, RATE, 1, quality="HQ")
        self._mixer: Mixer | None = None
        self._depth = Depth()
        self._finished = False

    def push(self, block: np.ndarray) -> np.ndarray:
        """From samples (frames, channels), as `as_frames` gives them, to float32 (samples,) at RATE."""
        if self._finished:
            raise AudioError("this stream has been finished; make a new Analyzer for more sound")
        if is_wide_integer(block):
            self._depth.add(block)
            if self._depth.frames >= WINDOW_S * self._sample_rate:
                self._depth.check_audible()
        block = as_floats(block)
        if self._mixer is None or self._mixer.channels != block.shape[1]:
            self._mixer = Mixer(block.shape[1], self._sample_rate)
        mono = block[:, 0] if block.shape[1] == 1 else self._mixer.push(block)
        return self._resampler.resample_chunk(mono) if self._resampler else mono

    def finish(self) -> np.ndarray:
        """Ends the stream, and gives the (samples,) at RATE that the resampler still holds."""
        resampler, self._resampler = self._resampler, None
        self._finished = True
        nothing = np.empty(0, np.float32)
        return resampler.resample_chunk(nothing, last=True) if resampler else nothing
