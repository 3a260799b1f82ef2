"""The PNG export: the window's own triangle, summary and timeline, drawn for a whole recording."""

from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QBuffer, QEvent
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QGridLayout, QWidget

from macroviz.files import replacing
from macroviz.gui import require_three_axes, theme
from macroviz.gui.application import application
from macroviz.gui.listen.panels.summary import Summary, shares_of
from macroviz.gui.listen.panels.timeline import Timeline
from macroviz.gui.listen.panels.triangle import Triangle
from macroviz.outputs.recording import Recording
from macroviz.outputs.text import clock
from macroviz.session.history import History
from macroviz.text import one_line

SIZE = (1600, 1000)
_QUALITY = 80  # For PNG, light compression: a third of the time for a little more space.


def save_picture(recording: Recording, path: Path) -> None:
    require_three_axes(recording.readings.legend, path)
    application(offscreen=True)
    history = History.of(recording.readings)
    history.correct(recording.corrections)
    save_image(draw_picture(history, recording.source, recording.started_at), path)


def draw_picture(history: History, source: str, started_at: float | None) -> QImage:
    page, triangle, summary, timeline = QWidget(), Triangle(cloud_opacity=0.6), Summary(), Timeline()
    when = f"  ·  {datetime.fromtimestamp(started_at):%Y-%m-%d %H:%M}" if started_at else ""
    heading = theme.label(f"{one_line(source)[:90]}  ·  {clock(history.end_s)}{when}", wrap=False)
    heading.setFont(theme.font(22, bold=True))
    grid = QGridLayout(page)
    grid.setContentsMargins(16, 16, 16, 16)
    grid.setSpacing(12)
    grid.addWidget(heading, 0, 0, 1, 2)
    grid.addWidget(triangle, 1, 0)
    grid.addWidget(theme.panel(theme.label("  SHARE OF THE TIME", muted=True), summary), 1, 1)
    grid.addWidget(theme.panel(timeline), 2, 0, 1, 2)
    grid.setRowStretch(1, 1)
    grid.setColumnStretch(0, 1)
    summary.setFixedWidth(420)
    timeline.setFixedHeight(270)
    page.setFixedSize(*SIZE)
    page.grab()  # Lays the page out.
    triangle.show_history(history, list(shares_of(history.sections, 0, history.end_s)))
    summary.show_span(history, 0, history.end_s)
    timeline.show_history(history, history.end_s, started_at)
    image = page.grab().toImage()
    page.deleteLater()
    QApplication.sendPostedEvents(page, QEvent.Type.DeferredDelete)
    return image


def save_image(image: QImage, path: Path) -> None:
    """Needs no widgets, so any thread may call it."""
    buffer = QBuffer()
    image.save(buffer, "PNG", _QUALITY)  # type: ignore[call-overload]
    with replacing(path) as file:
        file.write(buffer.data().data())
