"""The steady genre: named when the evidence is good, and changed when the music itself has changed."""

from collections import deque

import numpy as np

from macroviz.features.grid import STEP_S, WINDOW_S
from macroviz.model.network import softmax
from macroviz.tracking.familiarity import Familiarity

_DOUBT = 0.03  # Added to each probability, so that no window can rule a genre out.
_MEMORY_S = 20.0
_NAME_ABOVE, _DROP_BELOW = 0.28, 0.08
# A first guess must be this many times likelier than the next genre: at once, and after 8 s.
_ODDS_AT_ONCE, _ODDS_LATER, _GUESS_WITHIN_S = 1.55, 1.15, 8.0
_CORRECT_WITHIN_S, _CORRECT_BY, _CORRECT_AFTER_S = 20.0, 0.2, 2.0
_BIAS = 0.25  # Log-odds by which a rival must beat the current genre before its lead grows.
# The lead that a rival needs, in log-odds × seconds, when its sound is new and when it is familiar.
_NEW, _FAMILIAR = 0.35, 1.2
_NEEDED_NEW, _NEEDED_FAMILIAR = 3.0, 45.0
# A rival that has led for less than 8.5 s needs up to 70% more, and must stand clear of every other genre.
_PATIENCE_S, _HASTE, _CLEAR = 8.5, 0.7, 1.0
# In a familiar sound, a rival whose probability is under 0.8 needs more, or doubt would wander between genres.
_SURE, _WAVERING = 0.8, 8.0
_ESTABLISHED_S, _YOUNG_SHARE = 15.0, 0.4  # A first guess has less claim on what is familiar.
_ANOTHER_RECORDING = 0.1
_LONGEST_LEAD_STEPS = 120


def evidence_of(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities + _DOUBT)


class SteadyGenre:
    """Takes a window every STEP_S. Genres are indexes, and -1 is none.

    Each rival genre sums its lead over the current one (a CUSUM test). How much it needs depends on whether the
    sound since its lead began is new: an intro, a solo or a breakdown still sounds like the last two minutes.
    """

    def __init__(self, genres: int, steady_calibration: float) -> None:
        self.genre = self.runner_up = self.heading = -1
        self.confidence = self.runner_up_confidence = np.nan
        self.began = 0.0  # When the last change of genre began.
        self._calibration = steady_calibration
        self._current = -1  # The genre last named, which doubt hides but does not erase.
        self._mean, self._weight = np.zeros(genres), 0.0
        self._leads = np.zeros(genres)
        self._lead_steps = np.zeros(genres, int)
        self._recent: deque[tuple[float, np.ndarray]] = deque(maxlen=_LONGEST_LEAD_STEPS)
        self._familiarity = Familiarity()
        self._age_s = 0.0
        self._changed = False

    def step(self, time_s: float, probabilities: np.ndarray, signature: np.ndarray, periodicity: np.ndarray) -> bool:
        """Whether the music has just changed from one genre to another. Correcting a first guess is no change."""
        evidence = evidence_of(probabilities)
        self._recent.append((time_s, evidence))
        self._familiarity.add(signature, periodicity)
        self._age_s += STEP_S
        self._weight = self._weight * (1 - STEP_S / _MEMORY_S) + STEP_S
        self._mean += (evidence - self._mean) * (STEP_S / self._weight)
        changed = self._current >= 0 and self._weigh_rivals(evidence)

        calibration = 1 + (self._calibration - 1) * self._weight / _MEMORY_S
        belief = softmax(self._mean * calibration).tolist()
        self._changed |= changed
        if not self._changed:
            self._guess(belief)
        shown = self._current >= 0 and belief[self._current] > (_DROP_BELOW if self.genre >= 0 else _NAME_ABOVE)
        self.genre = self._current if shown or changed else -1
        self.confidence = belief[self.genre] if self.genre >= 0 else np.nan
        self.runner_up_confidence, self.runner_up = max((p, i) for i, p in enumerate(belief) if i != self.genre)
        return changed

    def _guess(self, belief: list[float]) -> None:
        """Names the first genre, and for a while corrects it if all that has been heard says otherwise."""
        best = belief.index(max(belief))
        if self._current < 0:
            odds = _ODDS_LATER + (_ODDS_AT_ONCE - _ODDS_LATER) * max(1 - self._age_s / _GUESS_WITHIN_S, 0)
            if belief[best] > max(_NAME_ABOVE, odds * sorted(belief)[-2]):
                self._current = best
        elif (
            self._age_s < _CORRECT_WITHIN_S
            and self._mean[best] > self._mean[self._current] + _CORRECT_BY
            and self._lead_steps[best] * STEP_S > _CORRECT_AFTER_S
        ):
            self._current, self.heading = best, -1
            self._leads[:] = self._lead_steps[:] = 0

    def _weigh_rivals(self, evidence: np.ndarray) -> bool:
        self._leads = np.maximum(self._leads + (evidence - (evidence[self._current] + _BIAS)) * STEP_S, 0)
        self._lead_steps = (self._lead_steps + 1) * (self._leads > 0)
        rival = int(self._leads.argmax())
        lead, steps = float(self._leads[rival]), min(int(self._lead_steps[rival]), len(self._recent))
        self.heading = -1
        if lead < _NEEDED_NEW / 2:
            return False
        times, evidences = zip(*list(self._recent)[-steps:], strict=True)
        mean, early = np.add.reduce(evidences) / steps, max(1 - steps * STEP_S / _PATIENCE_S, 0)
        familiar = min(max((self._familiarity.of_last(steps) - _NEW) / (_FAMILIAR - _NEW), 0), 1)
        held = 1 if self._changed else min((self._age_s - steps * STEP_S) / _ESTABLISHED_S + _YOUNG_SHARE, 1)
        needed = _NEEDED_NEW * (_NEEDED_FAMILIAR / _NEEDED_NEW) ** (familiar * held)
        needed *= (1 + _HASTE * early) * (1 + _WAVERING * familiar * max(_SURE - np.exp(mean[rival]), 0))
        self.heading = rival if lead > needed / 2 else -1
        if lead < needed:
            return False
        if np.argmax(np.sum(evidences[-3:], axis=0)) != rival or (early and np.sort(mean)[-2] > mean[rival] - _CLEAR):
            return False
        self.began = times[0] - WINDOW_S / 2
        self._current, self.heading, self._age_s = rival, -1, steps * STEP_S
        self._mean, self._weight = mean, min(self._age_s, _MEMORY_S)
        if familiar < _ANOTHER_RECORDING:
            self._familiarity.keep_last(steps)
        self._leads[:] = self._lead_steps[:] = 0
        return True
