"""The row of controls: sources, transport, what is playing, volume and level."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QLayout, QMenu, QSlider, QToolButton, QWidget

from macroviz.gui import theme
from macroviz.gui.controller import Controller
from macroviz.gui.icons import icon
from macroviz.gui.listen.menus.commands import Commands
from macroviz.session.base import Session

_METER_DB = 60
_METER_BAR = QRectF(44, 6, 84, 12)
_ROOMY_PX = 900  # In a narrower row, the source's name needs the place of what the keys can also do.


class LevelMeter(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Level")
        self.setFixedSize(130, 24)
        self.level, self.peak, self.clipping = 0.0, 0.0, False

    def show_meter(self, session: Session) -> None:
        meter = session.meter
        # Records and stations are mastered up to full scale, and no knob here could change that.
        clipping = meter.clipping and not session.is_audible
        level, peak = (round(max(1 + db / _METER_DB, 0), 2) for db in (meter.level_db, meter.peak_db))
        if (level, peak, clipping) != (self.level, self.peak, self.clipping):
            self.update(self.rect() if clipping != self.clipping else _METER_BAR.toRect())
            self.level, self.peak, self.clipping = level, peak, clipping

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.BACKGROUND)
            bar = _METER_BAR
            if event.rect().x() < bar.x():
                word, color = ("CLIP", theme.ALARM) if self.clipping else ("Level", theme.MUTED)
                theme.draw_text(painter, QRectF(4, 0, 40, 24), word, 12, color, bold=self.clipping)
            theme.draw_bar(painter, bar, self.level, theme.ALARM if self.clipping else theme.ACCENT)
            if self.peak:
                painter.fillRect(QRectF(bar.x() + min(self.peak, 1) * (bar.width() - 2), 7, 2, 10), theme.MUTED)


class Playing(QWidget):
    """The source's name and clock. A long name is shortened and never widens the window."""

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumHeight(32)
        self.name = self.title = self.clock = ""

    def show_words(self, name: str, title: str, clock: str) -> None:
        if (name, title, clock) != (self.name, self.title, self.clock):
            self.name, self.title, self.clock = name, title, clock
            self.setToolTip(theme.tooltip(name, title))
            self.setAccessibleName(f"{name} {title}")
            self.update()

    def paintEvent(self, event: object) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.BACKGROUND)
            box, pixels = QRectF(self.rect()).adjusted(8, 0, 0, 0), self.font().pixelSize()
            if self.title:
                box.setHeight(box.height() / 2)
                theme.draw_text(painter, box.translated(0, box.height()), self.title, pixels - 1)
            advance = self.fontMetrics().horizontalAdvance
            named = min(advance(self.name) + 4, box.width() - advance(self.clock) - 10)
            color = theme.MUTED if self.title else theme.TEXT
            theme.draw_text(painter, QRectF(box.x(), 0, named, box.height()), self.name, pixels, color)
            theme.draw_text(painter, box.adjusted(max(named, 0) + 10, 0, 0, 0), self.clock, pixels - 1, theme.MUTED)


class Controls(QWidget):
    def __init__(self, controller: Controller, commands: Commands) -> None:
        super().__init__()
        self._controller = controller
        self.playing, self.meter = Playing(), LevelMeter()
        self.volume = QSlider(Qt.Orientation.Horizontal)
        self.volume.setMaximum(100)
        self.volume.setFixedWidth(72)
        self.volume.setAccessibleName("Volume")
        self.volume.valueChanged.connect(lambda value: setattr(controller.volume, "level", value / 100))
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(0, 0, 0, 0)
        self._row.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self._button("Source ▾", commands.source)
        self._previous = self._button("", commands.previous)
        self.play = self._button("", commands.play)
        self._next = self._button("", commands.next)
        self._row.addWidget(self.playing, stretch=1)
        self._mute = self._button("", commands.mute)
        self._row.addWidget(self.volume)
        self._row.addWidget(self.meter)
        self._export = self._button("Export ▾", commands.export)
        self._stage = self._button("Stage", commands.view.stage)

    def refresh(self) -> None:
        controller, session = self._controller, self._controller.session
        queued, audible = len(controller.queue) > 1, bool(session and session.is_audible)
        can_play, roomy = bool(session and session.can_play), self.width() >= _ROOMY_PX
        shown = {
            self._previous: queued and roomy,
            self.play: can_play,
            self._next: queued and roomy,
            self._mute: audible,
            self.volume: audible and roomy,
            self.meter: can_play and (roomy or not audible),  # An input's meter warns of clipping.
            self._stage: roomy,
        }
        for widget, visible in shown.items():
            if widget.isHidden() == visible:
                widget.setVisible(visible)
        for button in self._export, self._stage:
            button.setEnabled(bool(session))
        self.volume.setValue(round(controller.volume.level * 100))
        if session:
            self._set_icon(self._previous, "previous")
            self._set_icon(self._next, "next")
            self._set_icon(self.play, ("stop" if session.is_live else "pause") if session.playing else "play")
            self._set_icon(self._mute, "muted" if controller.volume.muted else "sound")
            name = f"{controller.index + 1}/{len(controller.queue)}  {session.name}" if queued else session.name
            self.playing.show_words(name, session.history.title_at(session.position_s), session.clock_text)

    @staticmethod
    def _set_icon(button: QToolButton, name: str) -> None:
        if button.icon().cacheKey() != icon(name).cacheKey():
            button.setIcon(icon(name))

    def _button(self, text: str, target: QAction | QMenu) -> QToolButton:
        button = QToolButton()
        button.setText(text)
        button.setObjectName("" if text else "icon")
        button.setFixedHeight(32)
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        if isinstance(target, QMenu):
            button.setAccessibleName(text.removesuffix(" ▾"))
            button.setMenu(target)
            button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        else:
            button.clicked.connect(target.trigger)
            button.setToolTip(f"{target.iconText()} ({target.shortcut().toString()})")
            button.setAccessibleName(target.iconText())
        self._row.addWidget(button)
        return button
