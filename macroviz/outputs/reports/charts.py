"""A report's pictures, as inline SVG."""

import cmath
import math
from collections.abc import Sequence
from html import escape
from itertools import count

import numpy as np

from macroviz.model.axis_names import axis_titles
from macroviz.model.legend import genre_title, rgb
from macroviz.outputs.reports.colors import color_of
from macroviz.outputs.reports.logs import Log
from macroviz.outputs.reports.totals import Bar, Mix, mean_weights, stacking_order, talk_share
from macroviz.outputs.text import clock

_WIDTH = 860
_BARS_LEFT = 52
_BARS_TOP = 8
_BARS_HEIGHT = 170
_WIDEST_BAR = 64
_LETTER_WIDTH = 7
_CORNERS = np.array([(230, 28), (440, 392), (20, 392)])  # Top, right, left.
_MOST_DOTS = 600
_MOST_NUMBERED = 64
_BADGE_RADIUS = 11
_ON_PAPER = 0.8  # The triangle's colours are for a dark ground, and its middle is white.


def stacked_bars(bars: Sequence[Bar], description: str) -> str:
    """Each bar's mix as shares of its logged time, with its talk share written below where there is room."""
    order, step = stacking_order(bar.mix for bar in bars), min((_WIDTH - _BARS_LEFT) / len(bars), _WIDEST_BAR)
    bottom, named_every = _BARS_TOP + _BARS_HEIGHT, math.ceil((len(bars[-1].name) + 1) * _LETTER_WIDTH / step)
    has_room = step >= 3.5 * _LETTER_WIDTH
    parts = [_text(_BARS_LEFT - 6, bottom + 34, "speech", "end")] * has_room
    for share in 0, 0.5, 1:
        y = bottom - share * _BARS_HEIGHT
        parts.append(f'<path class="rule" d="M{_BARS_LEFT} {y}h{step * len(bars):.0f}"/>')
        parts.append(_text(_BARS_LEFT - 6, y + 4, f"{share:.0%}", "end"))
    for index, bar in enumerate(bars):
        x, y, total_s = _BARS_LEFT + index * step, float(bottom), sum(bar.mix.values())
        for name in filter(bar.mix.get, order):
            share = bar.mix[name] / total_s
            y -= share * _BARS_HEIGHT
            box = x + step * 0.1, y, step * 0.8, share * _BARS_HEIGHT
            parts.append(_rectangle(*box, color_of(name), f"{bar.name}: {name} {share:.0%}"))
        if index % named_every == 0:
            parts.append(_text(x + step / 2, bottom + 17, bar.name))
        if has_room and (talk := talk_share(bar.mix)) is not None:
            parts.append(_text(x + step / 2, bottom + 34, f"{talk:.0%}"))
    return _svg(parts, _WIDTH, bottom + 40, description)


def mix_bar(seconds: Mix) -> str:
    """One bar across the page."""
    parts, x, total_s = [], 0.0, sum(seconds.values())
    for name in stacking_order([seconds]):
        share = seconds[name] / total_s
        parts.append(_rectangle(x, 0, share * _WIDTH, 24, color_of(name), f"{name} {share:.0%}"))
        x += share * _WIDTH
    return _svg(parts, _WIDTH, 24, "Shares of the time")


def color_key(seconds: Mix) -> str:
    total_s = sum(seconds.values())
    entries = [
        f'<li><i style="background:{color_of(name)}"></i>{escape(name)} <b>{_percent(seconds[name] / total_s)}</b></li>'
        for name in stacking_order([seconds])
    ]
    return f'<ul class="key">{"".join(entries)}</ul>'


def set_strip(log: Log) -> str:
    """The tracks along the time, each in its colour from the triangle, and as tall as its energy."""
    start_s, end_s = log.plays[0].start_s, log.plays[-1].end_s
    scale = _WIDTH / (end_s - start_s)
    parts = [_text(0, 98, clock(start_s), "start"), _text(_WIDTH, 98, clock(end_s), "end")]
    for play in log.plays:
        height = 8 if play.kind != "song" else 80 if play.energy is None else 10 + 7 * play.energy
        color = _tint(play.weights) if play.weights else color_of("Speech")
        box = (play.start_s - start_s) * scale, 80 - height, max(play.duration_s * scale - 1, 0.5), height
        parts.append(
            _rectangle(*box, color, f"{clock(play.start_s)} {play.name or genre_title(play.genre or play.kind)}")
        )
    return _svg(parts, _WIDTH, 102, "The tracks in order")


def triangle(logs: Sequence[Log]) -> str:
    """A small dot for each song, and a numbered one for each log's mean. Empty unless the model has three axes."""
    legend = logs[0].legend
    if len(legend.axes) != 3:
        return ""
    parts = [f'<polygon class="ground" points="{" ".join(f"{x},{y}" for x, y in _CORNERS)}"/>']
    for (x, y), axis, anchor in zip(_CORNERS, axis_titles(legend), ("middle", "end", "start"), strict=True):
        parts.append(_text(x, y + (20 if y > 100 else -10), axis, anchor, "axis"))
    placed = [(number, log) for number, log in enumerate(logs[:_MOST_NUMBERED], 1) if log.legend.axes == legend.axes]
    songs = [play.weights for _, log in placed for play in log.plays if play.weights]
    for weights in songs[:: len(songs) // _MOST_DOTS + 1]:
        x, y = weights @ _CORNERS
        parts.append(f'<circle cx="{x:.0f}" cy="{y:.0f}" r="3" fill="{_tint(weights)}" opacity=".55"/>')
    taken: list[complex] = []
    for number, log in placed:
        if weights := mean_weights(log.plays):
            mean = complex(*weights @ _CORNERS)
            taken.append(badge := _free_place(mean, taken))
            x, y = badge.real, badge.imag
            parts.insert(1, f'<path class="lead" d="M{mean.real:.0f} {mean.imag:.0f}L{x:.0f} {y:.0f}"/>')
            parts.append(f'<circle class="mean" cx="{x:.0f}" cy="{y:.0f}" r="{_BADGE_RADIUS}">')
            parts.append(f"<title>{escape(log.name)}</title></circle>")
            parts += [_text(x, y + 4, str(number), "middle", "number")] * (len(logs) > 1)
    return _svg(parts, 460, 420, "Where the music lies on the triangle")


def _free_place(wanted: complex, taken: Sequence[complex]) -> complex:
    """The first place on a spiral from `wanted` at which a number covers no other."""
    spiral = (wanted + cmath.rect(_BADGE_RADIUS * math.sqrt(turn), turn) for turn in count())
    return next(place for place in spiral if all(abs(place - other) > 2 * _BADGE_RADIUS for other in taken))


def _tint(weights: Sequence[float]) -> str:
    return "#" + (rgb(weights) * _ON_PAPER).astype(np.uint8).tobytes().hex()


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.005 else "&lt;1%"


def _svg(parts: Sequence[str], width: int, height: int, description: str) -> str:
    return f'<svg viewBox="0 0 {width} {height}" role="img" aria-label="{escape(description)}">{"".join(parts)}</svg>'


def _rectangle(x: float, y: float, width: float, height: float, color: str, tip: str) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
    return f'<rect {place} fill="{color}"><title>{escape(tip)}</title></rect>'


def _text(x: float, y: float, text: str, anchor: str = "middle", style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" class="{style}">{escape(text)}</text>'
