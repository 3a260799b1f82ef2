"""Whether another track has just come in, or is coming in."""

import math

import numpy as np

from macroviz.tracking.likeness import Likeness
from macroviz.tracking.recurrent import LstmState, TrackNetworks
from macroviz.tracking.step import Step


class TrackChange:
    """Takes a window of music on each whole second. One serves a whole stream, as a track may go on after talk.

    `probability` is that of a change in the last seconds, and `middle_s` is when the two tracks were equally loud.
    """

    def __init__(self, networks: TrackNetworks) -> None:
        self._networks = networks
        self._likeness: Likeness | None = None
        self._memory = LstmState(networks.forwards)
        self.probability = 0.0
        self.middle_s = 0.0

    def step(self, step: Step) -> None:
        signatures = step.scores.signatures
        self._likeness = self._likeness or Likeness(signatures.shape[1])
        self.judge(self._likeness.clues(step.windows, signatures, step.row), step)

    def judge(self, clues: np.ndarray, step: Step) -> None:
        """`clues` is (clues,), as `Likeness.clues` gives them."""
        np.maximum(self._networks.entry @ clues + self._networks.entry_bias, 0, out=self._memory.inputs[:, 0])
        change, blend, age_s, *evidence = self._memory.step()[:, 0].tolist()
        self.probability = _sigmoid(change)
        self.middle_s = step.time_s - max(age_s, 0)
        step.reading["blend"] = _sigmoid(blend)
        step.reading["evidence"] = tuple(map(math.tanh, evidence))


def _sigmoid(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2
