"""The two small recurrent networks that find changes of track. `scripts/fit_tracks.py` fits them together.

One runs forwards, live, on the clues of `likeness.py`. Besides its verdicts it gives a few numbers of "evidence" each
second, which the readings keep. In hindsight the other runs backwards over that evidence, so it knows what came next.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from macroviz.features.trained import trained_arrays

EVIDENCE_SIZE = 8


@dataclass(frozen=True)
class Lstm:
    """A long short-term memory (Hochreiter and Schmidhuber, 1997; Gers and others, 2000) with a linear output.

    Values run down the first axis, so that many sequences can go side by side. `gates` is (4 × size, inputs + size + 1)
    and `output` (outputs, size + 1); the last column of each is a bias. The input, forget and output gates come first,
    and their rows are halved: sigmoid(x) = (1 + tanh(x / 2)) / 2, so one tanh serves all four.
    """

    gates: np.ndarray
    output: np.ndarray


class LstmState:
    """`inputs` (inputs, sequences) is filled before each step."""

    def __init__(self, network: Lstm, sequences: int = 1) -> None:
        self._network = network
        self._size = len(network.gates) // 4
        self._values = np.zeros((network.gates.shape[1], sequences), np.float32)  # Inputs, hidden state, and a 1.
        self._values[-1] = 1
        self.inputs = self._values[: -self._size - 1]
        self._hidden = self._values[-self._size - 1 : -1]
        self._cell = np.zeros_like(self._hidden)

    def step(self) -> np.ndarray:
        """(outputs, sequences)"""
        gates = self._network.gates @ self._values
        np.tanh(gates, out=gates)
        sigmoids = gates[: 3 * self._size]
        sigmoids *= 0.5
        sigmoids += 0.5
        admit, keep, show, candidate = gates.reshape(4, self._size, -1)
        candidate *= admit
        self._cell *= keep
        self._cell += candidate
        np.multiply(np.tanh(self._cell, out=candidate), show, out=self._hidden)
        return self._network.output @ self._values[-self._size - 1 :]

    def forget(self, sequences: np.ndarray) -> None:
        """`sequences` indexes those that start afresh."""
        self._hidden[:, sequences] = self._cell[:, sequences] = 0


@dataclass(frozen=True)
class TrackNetworks:
    """`entry` (size, clues) and `entry_bias` lead, through a ReLU, from the clues to `forwards`.

    `forwards` gives the log-odds of a recent change and of a blend under way, the seconds since the change's middle,
    and then the evidence before a tanh. `backwards` gives the log-odds of a change nearby, the seconds to its middle,
    and log(1 + its length in seconds).
    """

    entry: np.ndarray
    entry_bias: np.ndarray
    forwards: Lstm
    backwards: Lstm

    @classmethod
    def of(cls, arrays: dict[str, np.ndarray]) -> "TrackNetworks":
        forwards, backwards = (
            Lstm(arrays[f"{way}_gates"], arrays[f"{way}_output"]) for way in ("forwards", "backwards")
        )
        return cls(arrays["entry"], arrays["entry_bias"], forwards, backwards)


@cache
def shipped_networks() -> TrackNetworks:
    return TrackNetworks.of(trained_arrays("tracks"))
