"""Drawing up to 100,000 dots within a frame. Qt would take a second to draw them one by one."""

import math
from functools import cache

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter

_MOST_PIXELS = 900_000  # Touched for one layer. Where there are more dots, each is drawn smaller.
_SMALLEST_RADIUS_PX = 0.5


def dot_radius(count: float) -> float:
    """In logical pixels, for this many dots in view."""
    return float(np.interp(math.log10(count + 1), [1, 2, 3.3, 4.3, 5], [4.0, 3.0, 1.9, 1.1, 0.7]))


def dot_layer(
    points: np.ndarray, size: QSize, ratio: float, radius: float, paint: QBrush | QColor, opacity: float
) -> QImage:
    """Dots at `points` (dots, 2), coloured by `paint`. Lengths are in logical pixels, each `ratio` of the image's."""
    width, height = round(size.width() * ratio), round(size.height() * ratio)
    affordable = math.sqrt(_MOST_PIXELS / max(len(points), 1)) / 2 - 0.5
    offsets, cover = _disc(round(max(min(radius * ratio, affordable), _SMALLEST_RADIUS_PX), 1))
    margin = 2 * int(offsets.max()) + 1  # So that a dot at the edge needs no clipping.
    stride = width + 2 * margin
    x, y = (np.floor(points[:, axis] * ratio).astype(np.int32) + margin for axis in (0, 1))
    inside = (x >= margin // 2) & (x < stride - margin // 2) & (y >= margin // 2) & (y < height + margin + margin // 2)
    centres, counts = np.unique(y[inside] * stride + x[inside], return_counts=True)
    clear = np.ones((height + 2 * margin) * stride, np.float32)  # The share of the ground that still shows.
    for (down, across), share in zip(offsets.tolist(), cover.tolist(), strict=True):
        pixels = centres + (down * stride + across)
        clear[pixels] *= np.exp(counts.astype(np.float32) * np.float32(math.log1p(-min(share * opacity, 0.999))))
    alpha = (255.5 - 255 * clear.reshape(-1, stride)[margin:-margin, margin:-margin]).astype(np.uint8)
    layer = QImage(alpha.data, width, height, width, QImage.Format.Format_Alpha8)
    layer = layer.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
    layer.setDevicePixelRatio(ratio)
    with QPainter(layer) as painter:
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.fillRect(QRectF(0, 0, size.width() + 1, size.height() + 1), paint)
    return layer


@cache
def _disc(radius_px: float) -> tuple[np.ndarray, np.ndarray]:
    """The offsets (pixels, 2) that a dot touches, and how much of each it covers."""
    reach = math.ceil(radius_px)
    offsets = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T
    cover = (radius_px + 0.5 - np.hypot(*offsets.T)).clip(0, 1)
    return offsets[cover > 0.05], cover[cover > 0.05]
