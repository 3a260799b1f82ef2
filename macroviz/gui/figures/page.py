"""A page to draw a figure on, and saving it. No widget is involved, so any thread may do it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRect, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QFontInfo, QImage, QPageSize, QPainter, QPdfWriter, QPen, QPolygonF
from PySide6.QtSvg import QSvgGenerator

from macroviz.errors import OutputError
from macroviz.files import replacing
from macroviz.gui.application import application
from macroviz.gui.colors import DARK, LIGHT, Colors
from macroviz.model.legend import rgb
from macroviz.text import one_line

UNITS_PER_INCH = 144  # Figures are laid out in half points, so text of 16 units prints at 8 points.
PNG_PER_INCH = 300
TEXT = 16
_INCHES_PER_METRE = 39.3701
_PNG_QUALITY = 80  # Light compression: a third of the time for a little more space.

LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0


@dataclass(frozen=True)
class Page:
    painter: QPainter
    colors: Colors

    def tints(self, weights: np.ndarray) -> list[QColor]:
        """The music's colours for weights (rows, axes), moved away from the ground's."""
        tinted = rgb(weights) * self.colors.tint_scale + self.colors.tint_lift
        return [QColor(*color) for color in tinted.astype(int).tolist()]

    def width_of(self, text: str, size: int = TEXT, *, bold: bool = False) -> float:
        font = QFont()
        font.setPixelSize(size)
        font.setBold(bold)
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        self.painter.setFont(font)
        return self.painter.fontMetrics().horizontalAdvance(text)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        align: float = LEFT,
        *,
        color: str = "",
        size: int = TEXT,
        bold: bool = False,
        room: float = 10_000,
    ) -> None:
        """One line whose middle is at the height `y`, shortened to fit in `room`."""
        if self.width_of(text := one_line(text), size, bold=bold) > room:
            text = self.painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(room))
        if text.strip("…"):
            self.painter.setPen(QColor(color or self.colors.text))
            self.painter.drawText(QPointF(x - align * self.width_of(text, size, bold=bold), y + 0.36 * size), text)

    def line(self, points: object, color: str, width: float = 1.0, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> None:
        """Through points (n, 2). It breaks where one is NaN."""
        places = np.asarray(points, float)
        self.painter.setPen(QPen(QColor(color), width, style, Qt.PenCapStyle.FlatCap, Qt.PenJoinStyle.RoundJoin))
        self.painter.setBrush(Qt.BrushStyle.NoBrush)
        edges = np.flatnonzero(np.diff(np.isfinite(places).all(axis=1), prepend=False, append=False))
        for first, stop in edges.reshape(-1, 2).tolist():
            self.painter.drawPolyline(QPolygonF([QPointF(x, y) for x, y in places[first:stop].tolist()]))


def save_figure(path: Path, size: QSize, draw: Callable[[Page], None], *, dark: bool) -> None:
    """As PNG, SVG or PDF, by the suffix. `size` is in units. In SVG and PDF, text stays text."""
    application(offscreen=True)
    colors, suffix, buffer = DARK if dark else LIGHT, path.suffix.lower(), QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    device: QImage | QSvgGenerator | QPdfWriter
    if suffix == ".png":
        device = QImage(size * (PNG_PER_INCH / UNITS_PER_INCH), QImage.Format.Format_RGB32)
        device.fill(QColor(colors.panel))
        device.setDotsPerMeterX(round(PNG_PER_INCH * _INCHES_PER_METRE))
        device.setDotsPerMeterY(device.dotsPerMeterX())
    elif suffix == ".svg":
        device = QSvgGenerator()
        device.setOutputDevice(buffer)
        device.setResolution(UNITS_PER_INCH)
        device.setSize(size)
        device.setViewBox(QRect(0, 0, size.width(), size.height()))
        device.setTitle("macroviz")
        device.setDescription("")
    elif suffix == ".pdf":
        device = QPdfWriter(buffer)
        device.setResolution(UNITS_PER_INCH)
        inches, exactly = QSizeF(size) / UNITS_PER_INCH, QPageSize.SizeMatchPolicy.ExactMatch
        device.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, "", exactly))
        device.setPageMargins(QMarginsF())
        device.setCreator("macroviz")
    else:
        raise OutputError(f"{path}: the name of a figure must end in .png, .svg or .pdf")
    with QPainter(device) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if suffix == ".png":
            painter.scale(PNG_PER_INCH / UNITS_PER_INCH, PNG_PER_INCH / UNITS_PER_INCH)
        painter.fillRect(QRectF(0, 0, size.width(), size.height()), QColor(colors.panel))
        draw(Page(painter, colors))
    if isinstance(device, QImage):
        device.save(buffer, "PNG", _PNG_QUALITY)  # type: ignore[call-overload]
    data = bytes(buffer.data().data())
    if suffix == ".svg":  # Qt names its font by an alias, such as "Sans Serif", that other programs do not know.
        family = f'font-family="{QFontInfo(QFont()).family()}, Helvetica, sans-serif"'
        data = data.replace(f'font-family="{QFont().family()}"'.encode(), family.encode())
    with replacing(path) as file:
        file.write(data)
