"""What the directory found, page by page."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLineEdit, QPushButton, QSizePolicy, QVBoxLayout

from macroviz.audio.radio.directory import Page, Station
from macroviz.gui import theme
from macroviz.gui.stations.roster import Roster
from macroviz.gui.stations.text_table import Column, Line, TextTable
from macroviz.gui.tasks import Tasks

_COLUMNS = (Column("Station"), Column("Tags", 260), Column("Country", 44), Column("Quality", 140), Column("Yours", 84))
_WITHOUT = "A stream's address, pasted above, works without the directory."


class Finder(QFrame):
    """Nothing is sent while the user types: only Enter searches."""

    followed = Signal(object)  # A Station.
    closed = Signal()

    def __init__(self, roster: Roster, tasks: Tasks) -> None:
        super().__init__()
        self.setObjectName("panel")
        self._roster, self._tasks = roster, tasks
        self._found: list[Station] = []
        self._text = ""
        self._pages = 0
        self._request = object()  # Only the latest search is shown.
        self.summary = theme.label(muted=True, wrap=False)
        self.summary.setMinimumWidth(1)
        self.tag, self.country = self._field("Genre"), self._field("Country")
        self.table = TextTable("Stations found", _COLUMNS)
        self.more, self.keep, self.follow, self.close_button = map(QPushButton, ("More", "Keep", "Follow", "Close"))
        self.keep.setToolTip("Add it to your stations without connecting")
        self.follow.setToolTip("Add it to your stations, and start logging it (Enter)")
        self._lay_out()
        self.table.activated.connect(self.follow.click)
        self.table.selectionModel().currentChanged.connect(self._enable)
        self.more.clicked.connect(self._ask)
        self.keep.clicked.connect(lambda: roster.add([self._chosen] if self._chosen else []))
        self.follow.clicked.connect(lambda: self.followed.emit(self._chosen))
        self.close_button.clicked.connect(self.closed)
        roster.changed.connect(self.table.viewport().update)

    def search(self, text: str) -> None:
        self._text, self._found, self._pages = text, [], 0
        self.table.show_message("Searching the directory…")
        self._ask()

    def start_afresh(self) -> None:
        self._request = object()
        self.tag.clear()
        self.country.clear()

    @property
    def _chosen(self) -> Station | None:
        return self._found[row] if 0 <= (row := self.table.currentIndex().row()) < len(self._found) else None

    def _field(self, name: str) -> QLineEdit:
        field = QLineEdit(placeholderText=f"Any {name.lower()}")
        field.setAccessibleName(name)
        field.setMinimumWidth(110)
        field.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        field.returnPressed.connect(lambda: self.search(self._text))
        return field

    def _lay_out(self) -> None:
        row = QHBoxLayout()
        row.addWidget(self.summary, stretch=1)
        for widget in self.tag, self.country, self.more, self.keep, self.follow, self.close_button:
            row.addWidget(widget)
        column = QVBoxLayout(self)
        column.setContentsMargins(10, 8, 10, 6)
        column.addLayout(row)
        column.addWidget(self.table, stretch=1)

    def _ask(self) -> None:
        self._request = request = object()
        self.summary.setText("Asking the directory…")
        self.more.setEnabled(False)
        self._enable()
        narrowed = {"tag": self.tag.text().strip(), "country": self.country.text().strip()}
        self._tasks.run(
            partial(self._roster.directory.search_anywhere, self._text, page=self._pages, **narrowed),
            lambda page: self._show(page) if request is self._request else None,
            lambda reason: self._show_failure(reason) if request is self._request else None,
        )

    def _show(self, page: Page) -> None:
        known = {station.url for station in self._found}
        self._found += [station for station in page.stations if station.url not in known]
        self._pages += 1
        count = len(self._found)
        self.table.show_lines(count, self._line, f"No station matches “{self._text}”. Try fewer words.\n{_WITHOUT}")
        self.summary.setText(f"{count:,} found{' so far' * page.has_more}, the most popular first" if count else "")
        self.more.setText("More")
        self.more.setEnabled(page.has_more)
        if count > len(known):
            self.table.selectRow(len(known))
            self.table.setFocus()

    def _show_failure(self, reason: str) -> None:
        reason = reason[:1].upper() + reason[1:]
        self.table.show_lines(len(self._found), self._line, f"{reason}.\n{_WITHOUT}")
        self.summary.setText(reason if self._found else "")
        self.more.setText("Try again")
        self.more.setEnabled(True)

    def _line(self, place: int) -> Line:
        station = self._found[place]
        row = self._roster.row_of(station)
        yours = "" if not row else "Following" if row.follower else "Kept"
        return Line([station.name, station.tags, station.country, station.quality, yours])

    def _enable(self) -> None:
        for button in self.keep, self.follow:
            button.setEnabled(bool(self._chosen))
