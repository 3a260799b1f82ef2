"""The steady genre, and the steady style within it."""

import numpy as np

from macroviz.model.scorer import Model
from macroviz.tracking.columns import NO_NAME
from macroviz.tracking.events import Event
from macroviz.tracking.steady_label import ChangeRules, NamingRules, SteadyLabel
from macroviz.tracking.step import Step

GENRE_RULES = NamingRules(), ChangeRules()
# Styles lie closer together, so one takes longer to settle, and a track may pass through several.
STYLE_RULES = NamingRules(correct_within_s=25.0), ChangeRules(clear_by=1.4, lead_if_familiar=200.0, majority_by=25.0)


def _advance(steady: SteadyLabel, probabilities: np.ndarray, step: Step) -> bool:
    return steady.step(step.time_s, probabilities, step.scores.signatures[step.row], step.details.periodicity)


class Genre:
    def __init__(self, model: Model) -> None:
        self._steady = SteadyLabel(len(model.legend.genres), model.steady_calibration, *GENRE_RULES)
        self._started = False

    def step(self, step: Step) -> None:
        if self._started and not step.sounds_like_music:
            return
        self._started = True
        steady = self._steady
        if _advance(steady, step.scores.genres[step.row], step):
            step.genre_began_s = steady.began_s
        step.reading["genre"] = steady.label
        for name in "confidence", "runner_up", "runner_up_confidence", "heading":
            step.reading[name] = getattr(steady, name)


class Style:
    """Runs after `Genre`. A genre's styles are followed from when it is named, or is about to be, until it is left."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._by_genre: dict[int, SteadyLabel] = {}
        self._styles_of = {genre: np.flatnonzero(model.style_genres == genre) for genre in model.style_genres.tolist()}
        self._told = NO_NAME  # The style last shown in this genre.

    def step(self, step: Step) -> None:
        if not self._model.styles or not step.sounds_like_music:
            return
        genre = step.reading["genre"]
        if step.genre_began_s is not None:
            self._told = NO_NAME
        step.reading["style"] = NO_NAME
        for parent, styles in self._styles_of.items():
            if genre not in (parent, NO_NAME) and step.reading["heading"] != parent:
                self._by_genre.pop(parent, None)
                continue
            if parent not in self._by_genre:
                self._by_genre[parent] = SteadyLabel(len(styles), self._model.styles.steady_calibration, *STYLE_RULES)
            steady = self._by_genre[parent]
            changed = _advance(steady, step.scores.styles[step.row, styles], step)
            if genre == parent and steady.label != NO_NAME:
                self._show(int(styles[steady.label]), steady.began_s if changed else None, step)

    def _show(self, style: int, began_s: float | None, step: Step) -> None:
        if began_s is not None and self._told not in (NO_NAME, style):
            names = self._model.legend.styles
            step.events.append(Event("style", step.time_s, round(began_s, 1), names[self._told], names[style]))
        step.reading["style"] = self._told = style
