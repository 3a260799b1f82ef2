"""What is said of a moment, in the Now panel and on the stage."""

from dataclasses import dataclass, replace

import numpy as np

from macroviz.gui.wording import label_of, label_text
from macroviz.model.legend import Legend
from macroviz.outputs.text import clock
from macroviz.session.history import Moment
from macroviz.tracking.hindsight import Hindsight, Section, Track
from macroviz.tracking.key_names import KEYS

BLENDING = "Blending in a new track…"
_LIKELY = 0.5
_SUREST = 0.99
_WORTH_NAMING = 0.1  # A runner-up's confidence.
_RECENT_TITLES = 20
_SHORTEST_BLEND_S = 4.0  # Less is a cut.


@dataclass(frozen=True)
class NowWords:
    """`news` is a change that is under way. What is not known is empty or None."""

    headline: str = ""
    detail: str = ""
    news: str = ""
    number: int | None = None
    title: str = ""
    bpm: float | None = None
    key: str = ""
    energy: float | None = None


def now_words(moment: Moment) -> NowWords:
    """From hindsight, except at the live present. The energy is that of the moment, if it has one."""
    history, record = moment.history, moment.record
    if moment.word:
        return NowWords(moment.word, moment.detail)
    if moment.section and moment.track:
        words = _in_hindsight(moment.section, moment.track, record, history.legend)
        words = replace(words, news=BLENDING * _is_blending(history.settled, moment.track, moment.time_s))
    else:
        words = (
            NowWords()
            if record is None
            else _as_heard(record, history.legend, history.section_at(min(moment.time_s, history.end_s)))
        )
    track = moment.track or (history.settled.track_at(history.end_s) if moment.is_live else None)
    energy = None if record is None else _known(record["energy"])
    return replace(
        words,
        number=track.number if track and history.has_tracks else None,
        title=_title(moment, track),
        energy=energy if energy is not None or not moment.track else moment.track.energy,
    )


def _title(moment: Moment, track: Track | None) -> str:
    """A station's newest title is shown at once, though hindsight has yet to start a track for it."""
    title, history = track.title if track else "", moment.history
    is_the_stations = not title or any(event.text == title for event in history.titles[-_RECENT_TITLES:])
    return history.title_at(moment.time_s) if moment.is_live and is_the_stations else title


def _in_hindsight(section: Section, track: Track, record: np.void | None, legend: Legend) -> NowWords:
    agrees = record is not None and _name(legend.genres, record["genre"]) == track.genre
    facts = [_about_genre(track.genre, track.style, record if agrees else None), f"since {clock(section.start)}"]
    return NowWords(label_text(label_of(track)), _sentence(facts), bpm=track.bpm, key=track.key)


def _as_heard(record: np.void, legend: Legend, latest: Section | None) -> NowWords:
    genre, runner_up, heading = (_name(legend.genres, record[field]) for field in ("genre", "runner_up", "heading"))
    style = _name(legend.styles, record["style"])
    other = label_text(runner_up) if record["runner_up_confidence"] >= _WORTH_NAMING else ""
    facts = [_about_genre(genre, style, record), other and f"{'or' if genre else 'perhaps'} {other}"]
    if latest and not other and label_of(latest) == (style or genre):
        facts.append(f"since {clock(latest.start)}")
    return NowWords(
        headline=label_text(style or genre),
        detail=_sentence(facts),
        news=f"Heading for {label_text(heading)}" if heading else BLENDING * bool(record["blend"] > _LIKELY),
        bpm=_known(record["bpm"]),
        key=_name(KEYS, record["key"]),
    )


def _is_blending(settled: Hindsight, track: Track, time_s: float) -> bool:
    this_and_next = settled.tracks[track.number - 1 : track.number + 1]
    return any(t.blend >= _SHORTEST_BLEND_S and abs(time_s - t.start) < t.blend / 2 for t in this_and_next)


def _about_genre(genre: str, style: str, record: np.void | None) -> str:
    """The confidence is the genre's, so under a style's name it stands beside that."""
    if not genre:
        return "No genre is clear"
    sureness = "" if record is None else f"{min(record['confidence'], _SUREST):.0%} sure"
    return ", ".join(filter(None, [style and label_text(genre), sureness]))


def _sentence(facts: list[str]) -> str:
    text = " · ".join(filter(None, facts))
    return text[:1].upper() + text[1:]


def _name(names: tuple[str, ...], index: int) -> str:
    return names[index] if index >= 0 else ""


def _known(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 1)
