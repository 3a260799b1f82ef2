"""A steady genre or style: named when the evidence is good, and changed when the music itself has changed.

Two sums run over the windows' evidence, which is the logarithm of their probabilities:

- The *belief* is a softmax of the mean evidence since the last change. It gives the first name and the confidence.
- Each rival label sums its *lead* over the current one, never falling below zero: Page's CUSUM test (1954). How much
  it needs depends on whether the sound since its lead began is new, as an intro, a solo or a breakdown still sounds
  like the last two minutes.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

from macroviz.features.grid import STEP_S, WINDOW_S
from macroviz.model.network import softmax
from macroviz.tracking.columns import NO_NAME
from macroviz.tracking.familiarity import Familiarity

_LEAST_PROBABILITY = 0.03  # Added to each, so that no window can rule a label out.
_MEMORY_S = 20.0  # Of the mean evidence.
_LONGEST_LEAD_STEPS = 120
_LATEST_STEPS = 3  # A rival must still be the best over these.
_ANOTHER_RECORDING = 0.1  # Below this familiarity, what came before a change is forgotten.


@dataclass(frozen=True)
class NamingRules:
    """When the first label is named, corrected and hidden. Beliefs count from chance (0) to certainty (1)."""

    calibrated_at_s: float = 8.5  # The weight of the mean at which the model's steady calibration holds.
    name_above: float = 0.25
    hide_below: float = -0.02
    odds_at_once: float = 1.7  # A first guess must be this many times likelier than the next label,
    odds_later: float = 1.15  # and this many
    guess_within_s: float = 8.0  # after so long.
    correct_within_s: float = 20.0  # For so long, it gives way
    correct_by: float = 0.2  # to a label whose mean evidence is this much higher,
    correct_after_s: float = 2.0  # and which has led for so long.


@dataclass(frozen=True)
class ChangeRules:
    """What a rival needs. Leads are in log-odds × seconds, and likeness is as `Familiarity` gives it."""

    handicap: float = 0.35  # Log-odds by which it must beat the current label before its lead grows.
    new_likeness: float = 0.37  # A sound with less is wholly new,
    familiar_likeness: float = 1.45  # and one with more wholly familiar.
    lead_if_new: float = 3.2
    lead_if_familiar: float = 100.0
    patience_s: float = 6.0  # A rival that has led for less
    haste_cost: float = 0.3  # needs up to this share more,
    clear_by: float = 1.7  # and must beat every other label by these log-odds.
    wavering_cost: float = 4.0  # Times its improbability, in a familiar sound, or doubt would wander between labels.
    majority_by: float = 15.0  # It also wins once it is this far ahead over all since the last change.
    established_s: float = 22.0  # A first guess that is younger has less claim on what is familiar,
    young_claim: float = 0.3  # down to this share.


def evidence_of(probabilities: np.ndarray) -> np.ndarray:
    """Natural logarithms, of the same shape."""
    return np.log(probabilities + _LEAST_PROBABILITY)


class SteadyLabel:
    """Takes a window every STEP_S. Labels are indexes into its probabilities, or NO_NAME.

    `heading` is the label for which a change is building, and `began_s` when the last change began.
    """

    def __init__(self, labels: int, steady_calibration: float, naming: NamingRules, change: ChangeRules) -> None:
        self.label = self.runner_up = self.heading = NO_NAME
        self.confidence = self.runner_up_confidence = np.nan
        self.began_s = 0.0
        self._calibration = steady_calibration
        self._naming = naming
        self._change = change
        self._chance = 1 / labels
        self._current = NO_NAME  # The label last named, which doubt hides but does not erase.
        self._has_changed = False
        self._age_s = 0.0  # Since the start, or the last change.
        self._mean = np.zeros(labels)
        self._mean_weight_s = 0.0
        self._totals = np.zeros(labels)  # The evidence × seconds since then.
        self._leads = np.zeros(labels)
        self._lead_steps = np.zeros(labels, int)
        self._recent: deque[tuple[float, np.ndarray]] = deque(maxlen=_LONGEST_LEAD_STEPS)
        self._familiarity = Familiarity()

    def step(self, time_s: float, probabilities: np.ndarray, signature: np.ndarray, periodicity: np.ndarray) -> bool:
        """Whether the music has just changed from one label to another. Correcting a first guess is no change.

        `probabilities` is (labels,), and the other two are as `Familiarity.add` takes them.
        """
        evidence = evidence_of(probabilities)
        self._recent.append((time_s, evidence))
        self._familiarity.add(signature, periodicity)
        self._age_s += STEP_S
        self._totals += evidence * STEP_S
        self._mean_weight_s = self._mean_weight_s * (1 - STEP_S / _MEMORY_S) + STEP_S
        self._mean += (evidence - self._mean) * (STEP_S / self._mean_weight_s)
        changed = self._current != NO_NAME and self._weigh_rivals(evidence)
        self._has_changed |= changed

        # The longer the mean, the further its evidence can be trusted.
        calibration = 1 + (self._calibration - 1) * self._mean_weight_s / self._naming.calibrated_at_s
        belief = softmax(self._mean * calibration).tolist()
        if not self._has_changed:
            self._guess(belief)
        needed = self._naming.name_above if self.label == NO_NAME else self._naming.hide_below
        shown = changed or (self._current != NO_NAME and belief[self._current] > self._above_chance(needed))
        self.label = self._current if shown else NO_NAME
        self.confidence = belief[self.label] if shown else np.nan
        self.runner_up_confidence, self.runner_up = max((p, i) for i, p in enumerate(belief) if i != self.label)
        return changed

    def _above_chance(self, share: float) -> float:
        return self._chance + share * (1 - self._chance)

    def _guess(self, belief: list[float]) -> None:
        """Names the first label, and for a while corrects it if all that has been heard says otherwise."""
        rules, best = self._naming, belief.index(max(belief))
        if belief[best] <= self._above_chance(rules.name_above):
            return
        if self._current == NO_NAME:
            haste = max(1 - self._age_s / rules.guess_within_s, 0)
            if belief[best] > sorted(belief)[-2] * (rules.odds_later + (rules.odds_at_once - rules.odds_later) * haste):
                self._current = best
        elif (
            self._age_s < rules.correct_within_s
            and self._mean[best] > self._mean[self._current] + rules.correct_by
            and self._lead_steps[best] * STEP_S > rules.correct_after_s
        ):
            self._take(best)

    def _take(self, label: int) -> None:
        self._current = label
        self.heading = NO_NAME
        self._leads[:] = self._lead_steps[:] = 0

    def _weigh_rivals(self, evidence: np.ndarray) -> bool:
        """Changes to the leading rival, if its lead is enough."""
        rules = self._change
        self._leads = np.maximum(self._leads + (evidence - (evidence[self._current] + rules.handicap)) * STEP_S, 0)
        self._lead_steps = (self._lead_steps + 1) * (self._leads > 0)
        rival = int(self._leads.argmax())
        lead = float(self._leads[rival])
        self.heading = NO_NAME
        if lead < rules.lead_if_new / 2:
            return False

        steps = min(int(self._lead_steps[rival]), len(self._recent))
        times, evidences = zip(*list(self._recent)[-steps:], strict=True)
        mean = np.add.reduce(evidences) / steps
        probability = float(np.exp(mean[rival]))
        likeness = self._familiarity.of_last(steps)
        familiar = min(max((likeness - rules.new_likeness) / (rules.familiar_likeness - rules.new_likeness), 0), 1)
        haste = max(1 - steps * STEP_S / rules.patience_s, 0)
        needed = self._lead_needed(familiar, steps * STEP_S, probability) * (1 + rules.haste_cost * haste)
        if lead > needed / 2:
            self.heading = rival
        # However familiar the sound, an intro must not name a whole track.
        if lead < needed and self._totals[rival] < self._totals[self._current] + rules.majority_by:
            return False
        still_best = np.add.reduce(evidences[-_LATEST_STEPS:]).argmax() == rival
        if not still_best or (haste and np.sort(mean)[-2] > mean[rival] - rules.clear_by):
            return False

        self._take(rival)
        self.began_s = times[0] - WINDOW_S / 2
        self._age_s = steps * STEP_S
        self._totals = mean * self._age_s
        self._mean = mean
        self._mean_weight_s = min(self._age_s, _MEMORY_S)
        if familiar < _ANOTHER_RECORDING:
            self._familiarity.keep_last(steps)
        return True

    def _lead_needed(self, familiar: float, led_s: float, probability: float) -> float:
        """From `lead_if_new` to `lead_if_familiar` on a logarithmic scale, and more for a rival that is unsure."""
        rules = self._change
        claim = 1 if self._has_changed else min((self._age_s - led_s) / rules.established_s + rules.young_claim, 1)
        needed = rules.lead_if_new * (rules.lead_if_familiar / rules.lead_if_new) ** (familiar * claim)
        return needed * (1 + rules.wavering_cost * familiar * max(1 - probability, 0))
