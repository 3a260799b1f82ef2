"""The report's pictures, as inline SVG."""

from collections.abc import Sequence
from html import escape

import numpy as np

from macroviz.training.report.results import Scorecard

_PALETTE = (
    "#4c9be8",
    "#3ecf8e",
    "#e8c547",
    "#45d0d0",
    "#f25f5c",
    "#c77dff",
    "#ff9f45",
    "#b0b7c3",
    "#ff8fc7",
    "#9bc53d",
)
_CORNERS = {
    2: [(60, 250), (580, 250)],
    3: [(320, 40), (580, 490), (60, 490)],
    4: [(95, 40), (545, 40), (545, 490), (95, 490)],
}
_LETTER_WIDTH = 8.5  # A generous mean, in the picture's units.
_LINE_HEIGHT = 16
_NAME_OFFSETS = sorted((*range(-9, -100, -6), *range(19, 100, 6)), key=lambda offset: abs(offset - 4))


def _colour(index: int) -> str:
    return _PALETTE[index % len(_PALETTE)]


def _text(x: float, y: float, text: str, extra: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="middle" {extra}>{escape(text)}</text>'


def _points(points: np.ndarray) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def key(names: Sequence[str]) -> str:
    return " ".join(f'<span><b style="color:{_colour(i)}">●</b> {escape(name)}</span>' for i, name in enumerate(names))


def triangle(axes: Sequence[str], card: Scorecard, landmarks: np.ndarray) -> str:
    """Excerpts coloured by their true name, and each name at its landmark (names, axes).

    Two axes make a line, with a row for each name, and four a square.
    """
    corners, labels = np.array(_CORNERS[len(axes)], float), np.array(card.dot_labels)
    dots, marks = np.array(card.dot_weights) @ corners, landmarks @ corners
    if len(corners) == 2:
        rows = np.linspace(-180, 180, len(marks))
        dots[:, 1] += rows[labels] + np.random.default_rng(0).uniform(-60, 60, len(labels)) / len(marks)
        marks[:, 1] += rows
    parts = [f'<polygon points="{_points(corners)}" fill="none" stroke="#555"/>']
    parts += [
        f'<circle cx="{x:.0f}" cy="{y:.0f}" r="2.2" fill="{_colour(label)}" opacity=".55"/>'
        for (x, y), label in zip(dots, labels, strict=True)
    ]
    places = [(x, y + (24 if y > 250 else -12)) for x, y in corners]
    taken = [(x, y, _LETTER_WIDTH * len(axis)) for (x, y), axis in zip(places, axes, strict=True)]
    names = []
    for index, ((x, y), name) in enumerate(zip(marks, card.titles, strict=True)):
        if (line := _free_line(x, y, _LETTER_WIDTH * len(name), taken)) is not None:
            taken.append((x, line, _LETTER_WIDTH * len(name)))
            parts.append(f'<path d="M{x:.0f} {y:.0f}V{line:.0f}" stroke="{_colour(index)}"/>')
            parts.append(f'<circle cx="{x:.0f}" cy="{y:.0f}" r="5" fill="{_colour(index)}" stroke="#fff"/>')
            names.append(_text(x, line, name, 'class="mark"'))
    names += [_text(x, y, axis, 'font-weight="bold"') for (x, y), axis in zip(places, axes, strict=True)]
    return f'<svg viewBox="-40 0 720 530" role="img" aria-label="Held-out excerpts">{"".join(parts + names)}</svg>'


def _free_line(x: float, y: float, width: float, taken: Sequence[tuple[float, float, float]]) -> float | None:
    """The baseline nearest a mark at which its name covers no other, each given as (centre, baseline, width)."""
    for offset in _NAME_OFFSETS:
        clear = (abs(x - at) > (width + wide) / 2 or abs(y + offset - line) > _LINE_HEIGHT for at, line, wide in taken)
        if all(clear) and _LINE_HEIGHT < y + offset < 530:
            return y + offset
    return None


def curves(series: Sequence[np.ndarray]) -> str:
    """Each is (generations, 2): the best fitness, drawn solid, and the mean, dashed."""
    low, high = np.min(series), np.max(series) + 1e-6
    xs = np.linspace(70, 620, len(series[0]))
    parts = [_text(70, 285, "1"), _text(345, 285, "generation"), _text(620, 285, str(len(xs)))]
    for value, y in zip(np.linspace(low, high, 5), np.linspace(260, 20, 5), strict=True):
        parts.append(f'<path d="M70 {y:.0f}H620" stroke="#333"/>{_text(35, y + 5, f"{value:.3f}")}')
    for index, progress in enumerate(series):
        for values, dashes in zip(progress.T, ("none", "3 4"), strict=True):
            points = _points(np.column_stack((xs, np.interp(values, [low, high], [260, 20]))))
            parts.append(
                f'<polyline points="{points}" fill="none" stroke="{_colour(index)}" stroke-dasharray="{dashes}"/>'
            )
    return f'<svg viewBox="0 0 640 295" role="img" aria-label="Fitness by generation">{"".join(parts)}</svg>'
