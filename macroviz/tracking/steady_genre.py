"""The steady genre: named when the evidence is good, and changed when the music itself has changed."""

import numpy as np

from macroviz.features.grid import STEP_S, WINDOW_S
from macroviz.model.network import softmax

_DOUBT = 0.02  # Added to each probability, so that no window can rule a genre out.
_MEMORY_S = 15.0
_NAME_ABOVE, _DROP_BELOW = 0.55, 0.12
_BIAS = 0.2
# The evidence that a change needs, in log-odds × seconds: from the familiar sound, and from a wholly new one.
_NEEDED_FAMILIAR, _NEEDED_NEW = 50.0, 5.0
_FAMILIAR, _NEW = 0.8, 1.6
_HEARD_STEPS = 240
_SETTLE_S = 8.0


def evidence_of(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities + _DOUBT)


class SteadyGenre:
    """Takes a window every STEP_S. Genres are indexes, and -1 is none.

    Each rival genre sums its lead over the current one (a CUSUM test). How much it needs depends on whether the
    sound since its lead began is new: an intro, a solo or a breakdown still sounds like the last two minutes.
    """

    def __init__(self, genres: int, steady_sharpness: float) -> None:
        self.genre = self.runner_up = self.heading = -1
        self.confidence = self.runner_up_confidence = np.nan
        self.began = 0.0  # When the last change of genre began.
        self._sharpness = steady_sharpness
        self._current = -1  # The genre last named, which doubt hides but does not erase.
        self._mean, self._weight = np.zeros(genres), 0.0
        self._leads = np.zeros(genres)
        self._lead_steps = np.zeros(genres, int)
        self._heard: list[tuple[float, np.ndarray, np.ndarray]] = []

    def step(self, time_s: float, probabilities: np.ndarray, signature: np.ndarray) -> bool:
        """Whether the genre has just changed from one to another."""
        evidence = evidence_of(probabilities)
        self._heard.append((time_s, evidence, signature))
        del self._heard[:-_HEARD_STEPS]
        self._weight = self._weight * (1 - STEP_S / _MEMORY_S) + STEP_S
        self._mean += (evidence - self._mean) * (STEP_S / self._weight)
        changed = self._current >= 0 and self._weigh_rivals(evidence)

        sharpness = 1 + (self._sharpness - 1) * self._weight / _MEMORY_S
        belief = softmax(self._mean * sharpness).tolist()
        best = belief.index(max(belief))
        if self._current < 0 and belief[best] > _NAME_ABOVE:
            self._current = best
        shown = self._current >= 0 and belief[self._current] > (_DROP_BELOW if self.genre >= 0 else _NAME_ABOVE)
        self.genre = self._current if shown or changed else -1
        self.confidence = belief[self.genre] if self.genre >= 0 else np.nan
        self.runner_up_confidence, self.runner_up = max((p, i) for i, p in enumerate(belief) if i != self.genre)
        return changed

    def _weigh_rivals(self, evidence: np.ndarray) -> bool:
        self._leads = np.maximum(self._leads + (evidence - (evidence[self._current] + _BIAS)) * STEP_S, 0)
        self._lead_steps = (self._lead_steps + 1) * (self._leads > 0)
        rival = int(self._leads.argmax())
        lead, steps = self._leads[rival], min(self._lead_steps[rival], len(self._heard) - 1)
        self.heading = -1
        if lead < _NEEDED_NEW / 2:
            return False
        needed = np.exp(np.interp(self._novelty(steps), [_FAMILIAR, _NEW], np.log([_NEEDED_FAMILIAR, _NEEDED_NEW])))
        if lead < needed:
            self.heading = rival if lead > needed / 2 else -1
            return False
        self._heard = self._heard[-steps:]
        self.began = self._heard[0][0] - WINDOW_S / 2
        self._current, self._weight = rival, min(steps * STEP_S, _MEMORY_S)
        self._mean = np.mean([evidence for _, evidence, _ in self._heard], axis=0)
        self._leads[:] = self._lead_steps[:] = 0
        return True

    def _novelty(self, steps: int) -> float:
        signatures = np.array([signature for _, _, signature in self._heard])
        now, before = signatures[-min(steps, 4) :].mean(axis=0), signatures[: max(len(signatures) - steps - 2, 1)]
        return float(np.sqrt(np.square(before - now).mean(axis=1).min()))
