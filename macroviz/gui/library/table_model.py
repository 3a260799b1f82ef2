"""The table's columns and contents. It holds only row numbers, and asks the catalogue for what is on the screen."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, Qt

from macroviz.gui import theme
from macroviz.gui.library.track_list import Index
from macroviz.gui.library.wording import describe
from macroviz.gui.wording import key_text
from macroviz.library.catalogue import Catalogue, LibraryTrack
from macroviz.model.legend import genre_title
from macroviz.outputs.text import clock
from macroviz.text import one_line

_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsDragEnabled


@dataclass(frozen=True)
class Column:
    """`name` is what it sorts by. Without a width it shares the spare room. It shows in tables from `from_px` wide."""

    name: str
    heading: str
    width_px: int = 0
    from_px: int = 0


COLUMNS = (
    Column("dot", "", 26),
    Column("artist", "Artist"),
    Column("title", "Title"),
    Column("album", "Album", from_px=1250),
    Column("tag_genre", "Genre tag", 110, from_px=1100),
    Column("genre", "Genre", 118, from_px=900),
    Column("style", "Style", 122),
    Column("bpm", "BPM", 54),
    Column("key", "Key", 46),
    Column("energy", "Energy", 66, from_px=480),
    Column("duration_s", "Length", 64, from_px=660),
    Column("strip", "Colours", 62, from_px=580),
)


def cell_text(track: LibraryTrack, name: str, *, in_camelot: bool) -> str:
    match name:
        case "title":
            return track.title or one_line(track.path.stem)
        case "genre":
            return genre_title(track.genre)
        case "style":
            return track.label
        case "bpm" | "energy":
            return "" if (value := getattr(track, name)) is None else f"{value:.1f}"
        case "key":
            return key_text(track.key, in_camelot=in_camelot)
        case "duration_s":
            return clock(track.duration_s)
    return str(getattr(track, name, ""))


class Tracks(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.in_camelot = True
        self.show_rows(Catalogue(), np.empty(0, np.intp))

    def show_rows(self, catalogue: Catalogue, rows: np.ndarray) -> None:
        self.beginResetModel()
        self.catalogue, self.rows = catalogue, rows
        self.track = lru_cache(256)(lambda line: catalogue.track(rows[line]))
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(COLUMNS)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _FLAGS

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        is_heading = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return COLUMNS[section].heading if is_heading else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            track, name = self.track(index.row()), COLUMNS[index.column()].name
            return (
                ". ".join(filter(None, describe(track)))
                if name == "dot"
                else cell_text(track, name, in_camelot=self.in_camelot)
            )
        if role == Qt.ItemDataRole.ToolTipRole:
            return theme.tooltip(*describe(track := self.track(index.row())), str(track.path))
        return None
