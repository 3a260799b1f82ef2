"""Where the timeline's lanes and times lie on the screen."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from PySide6.QtCore import QRectF

# From the top, with the least height of each in heights of the text, and its share of what is left over.
LANES = {"tracks": (2.3, 1.0), "character": (2.2, 5.0), "energy": (1.3, 2.2), "tempo": (1.3, 1.6), "key": (1.2, 0.0)}
_LANE_GAP = 0.3
_CLOCK = 1.4
_NAMES = 1.4
_LEFT = 7.6
_RIGHT = 3.6


@dataclass(frozen=True)
class TimelineLayout:
    """A widget of this size that shows from `start_s` to `end_s`, without the `hidden` lanes."""

    width: int
    height: int
    start_s: float
    end_s: float
    hidden: Collection[str] = ()

    @cached_property
    def text_px(self) -> int:
        return round(min(max(min(self.height / 17, self.width / 100), 11), 26))

    @cached_property
    def plot(self) -> QRectF:
        """All the lanes, without their names on the left, their scales on the right and the clock below."""
        unit = self.text_px
        return QRectF(round(_LEFT * unit), 0, max(self.width - (_LEFT + _RIGHT) * unit, 1), self.height - _CLOCK * unit)

    @cached_property
    def lanes(self) -> dict[str, QRectF]:
        shown = {name: sizes for name, sizes in LANES.items() if name not in self.hidden}
        needed = sum(least + _LANE_GAP for least, _ in shown.values())
        unit = min(self.text_px, self.plot.height() / (needed or 1))
        spare = (self.plot.height() - needed * unit) / (sum(share for _, share in shown.values()) or 1)
        boxes, top = {}, 0.0
        for name, (least, share) in shown.items():
            boxes[name] = QRectF(self.plot.x(), top, self.plot.width(), least * unit + share * spare)
            top = boxes[name].bottom() + _LANE_GAP * unit
        return boxes

    @property
    def names_height(self) -> float:
        """Of the line of names in the lane of tracks. The strip of colours has the rest."""
        return _NAMES * self.text_px

    @property
    def pixel_s(self) -> float:
        return (self.end_s - self.start_s) / self.plot.width()

    def x(self, time_s: float) -> float:
        return self.plot.x() + (time_s - self.start_s) / self.pixel_s

    def time_at(self, x: float) -> float:
        return self.start_s + (x - self.plot.x()) * self.pixel_s

    def box(self, start_s: float, end_s: float, lane: QRectF) -> QRectF:
        """The part of a stretch that is in view, at the height of `lane`."""
        left, right = self.x(max(start_s, self.start_s)), self.x(min(end_s, self.end_s))
        return QRectF(left, lane.y(), right - left, lane.height())
