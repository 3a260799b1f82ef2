"""Which genres and styles are named on the triangle, and where their names go."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPixmap

from macroviz.gui import theme, wording
from macroviz.model.legend import Legend

_MOST_HEARD = 8
_AT_LEAST = 5  # With fewer heard, others are added to get one's bearings by.
# These lengths are in heights of the text.
_APART = 5.0  # How far such another lies from those that are already named.
_WIDEST = 14.0
_DISTANCES = (0.5, 2.0, 4.0, 6.5)
_DIRECTIONS = ((1, 0), (-1, 0), (1, -1), (-1, -1), (1, 1), (-1, 1), (0, -1), (0, 1))
_COST_OF_COVERING = 150  # The distance that a name would go to keep off the whole cloud.


def landmarks_of(legend: Legend) -> dict[str, tuple[float, ...]]:
    """The typical weights of each genre and style."""
    return dict(zip(legend.genres + legend.styles, legend.landmarks + legend.style_landmarks, strict=True))


def most_heard(legend: Legend, labels: Iterable[str], playing: str) -> list[str]:
    """As many of the genres and styles among `labels` as can be named, in their order, and always the one `playing`."""
    known = landmarks_of(legend)
    return [label for label in dict.fromkeys([playing, *labels]) if label in known][:_MOST_HEARD]


@dataclass(frozen=True)
class Name:
    """The words in `box` belong to the place `point`."""

    text: str
    point: QPointF
    box: QRectF
    is_heard: bool

    def picture(self, pixels: int, pixel_ratio: float) -> tuple[QPoint, QPixmap]:
        """Its top left corner, and what `draw` draws, to be laid over every frame at little cost."""
        reach = QPointF(pixels, pixels) / 3
        bounds = (self.box | QRectF(self.point - reach, self.point + reach)).toAlignedRect()
        picture = QPixmap(bounds.size() * pixel_ratio)
        picture.setDevicePixelRatio(pixel_ratio)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            painter.translate(-bounds.topLeft())
            self.draw(painter, pixels)
        return bounds.topLeft(), picture

    def draw(self, painter: QPainter, pixels: int) -> None:
        box, color = self.box, theme.TEXT if self.is_heard else theme.MUTED
        nearest = QPointF(
            np.clip(self.point.x(), box.left(), box.right()), np.clip(self.point.y(), box.top(), box.bottom())
        )
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor(theme.MUTED))
        painter.drawLine(QLineF(self.point, nearest))
        painter.setBrush(QColor(theme.PANEL))
        painter.drawEllipse(self.point, pixels / 6, pixels / 6)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setOpacity(0.72)
        painter.drawRoundedRect(box, pixels / 3, pixels / 3)
        painter.setOpacity(1)
        theme.draw_text(painter, box, self.text, pixels, color, theme.CENTER)


def place_names(
    places: dict[str, np.ndarray], heard: Sequence[str], cloud: np.ndarray, room: QRectF, pixels: int
) -> list[Name]:
    """Those `heard`, in that order, and then a few of the others in `places`. No name covers another.

    `places` (2,) and `cloud` (points, 2) are in pixels. Each name keeps off the cloud if it can, and within `room`.
    """
    places = {label: place for label, place in places.items() if room.contains(QPointF(*place.tolist()))}
    chosen = [label for label in heard if label in places][:_MOST_HEARD]
    others = [label for label in places if label not in heard]
    while others and len(chosen) < _AT_LEAST:
        named = np.array([places[label] for label in chosen] or [np.array([room.center().x(), room.bottom()])])
        distances = {label: np.hypot(*(named - places[label]).T).min() for label in others}
        furthest = max(others, key=distances.__getitem__)
        if chosen and distances[furthest] < _APART * pixels:
            break
        chosen.append(others.pop(others.index(furthest)))
    points = {label: QPointF(*places[label].tolist()) for label in chosen}
    taken = [QRectF(point.x() - 3, point.y() - 3, 6, 6) for point in points.values()]
    names = []
    for label, point in points.items():
        text = wording.label_text(label)
        if box := _best_box(point, min(theme.text_width(text, pixels), _WIDEST * pixels), pixels, cloud, room, taken):
            names.append(Name(text, point, box, label in heard))
            taken.append(box.adjusted(-2, -1, 2, 1))
    return names


def _best_box(
    point: QPointF, text_width: float, pixels: int, cloud: np.ndarray, room: QRectF, taken: list[QRectF]
) -> QRectF | None:
    half = np.array([text_width + 0.6 * pixels, 1.4 * pixels]) / 2
    best, lowest_cost = None, np.inf
    for distance in _DISTANCES:
        for direction in np.array(_DIRECTIONS):
            if distance >= lowest_cost:
                return best
            middle = point.toTuple() + direction * (half + distance * pixels / np.hypot(*direction))
            box = QRectF(*(middle - half).tolist(), *(2 * half).tolist())
            if room.contains(box) and not any(map(box.intersects, taken)):
                covered = (np.abs(cloud - middle) < half).all(axis=1).sum() / max(len(cloud), 1)
                if (cost := distance + _COST_OF_COVERING * covered) < lowest_cost:
                    best, lowest_cost = box, cost
    return best
