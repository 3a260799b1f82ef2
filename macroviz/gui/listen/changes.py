"""What happened in a history, as the list of changes tells it."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from macroviz.gui.wording import label_of, label_text
from macroviz.session.history import History

_SAME_CHANGE_S = 20.0  # A change noticed live and one found in hindsight are the same if they begin this close.


@dataclass(frozen=True, slots=True)
class Change:
    """`time_s` is when it began, not when it was noticed."""

    time_s: float
    kind: Literal["transition", "character", "marker", "source"]
    text: str


def changes_of(history: History, *, is_live: bool = False) -> list[Change]:
    """In order of time. Transitions are the edges of hindsight's sections, so they are those of the timeline."""
    changes = [
        _transition(after.start, label_of(before), label_of(after))
        for before, after in pairwise(history.sections)
        if before.end == after.start and label_of(before) != label_of(after)
    ]
    changes += _other_changes(history)
    if is_live:
        changes += _unsettled_transitions(history)
    return sorted(changes, key=lambda change: change.time_s)


def _transition(time_s: float, before: str, after: str) -> Change:
    return Change(time_s, "transition", f"{label_text(before)} → {label_text(after)}")


def _other_changes(history: History) -> list[Change]:
    changes, is_lost = [], False
    for event in history.events:
        if event.type == "character" or event.type == "marker":
            text = event.text or event.type
            time_s = event.time if event.began is None else event.began
            changes.append(Change(time_s, event.type, text[:1].upper() + text[1:]))
        elif event.status == ("listening" if is_lost else "lost"):
            changes.append(Change(event.time, "source", "Source back" if is_lost else "Source lost"))
            is_lost = not is_lost
    return changes


def _unsettled_transitions(history: History) -> list[Change]:
    """Those noticed within the track that is playing, which hindsight has not yet taken for the start of another."""
    if not (track := history.settled.track_at(history.end_s)):
        return []
    music = {*history.legend.genres, *history.legend.styles}
    return [
        _transition(event.began, event.before, event.after)
        for event in history.between(track.start, history.end_s).events
        if event.type in ("transition", "style") and event.before in music and event.after in music
        if event.began and event.before and event.after and event.began > track.start + _SAME_CHANGE_S
    ]
