"""The Library view's questions."""

from collections import Counter
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QLineEdit, QListWidget, QListWidgetItem, QWidget

from macroviz.gui import theme
from macroviz.gui.forms import Form
from macroviz.gui.library.wording import count_tracks
from macroviz.library.catalogue import Catalogue, LibraryTrack
from macroviz.library.edits import crate_ids, crate_names
from macroviz.library.labels import find_labels
from macroviz.library.selection import style_names
from macroviz.library.tags import HIGHEST_BPM, LOWEST_BPM, parse_bpm, parse_key
from macroviz.library.words import fold
from macroviz.model.legend import genre_title
from macroviz.tracking.key_names import KEYS, camelot

_ENOUGH_TRACKS = 10  # A genre with fewer is offered, but not ticked.
_LABEL_SOURCES = {"crates": "Crates and playlists", "tags": "Genre tags", "corrections": "My corrections"}


class RangeDialog(Form):
    def __init__(self, window: QWidget, name: str, allowed: tuple[float, float], present: tuple[float, float]) -> None:
        super().__init__(window, f"Filter by {name}", "Show the tracks from one value to the other.", "Filter")
        self._ends = [QDoubleSpinBox(decimals=1, minimum=allowed[0], maximum=allowed[1], value=end) for end in present]
        for label, end in zip(("From", "To"), self._ends, strict=True):
            self.rows.addRow(label, end)

    @property
    def limits(self) -> tuple[float, float]:
        low, high = sorted(end.value() for end in self._ends)
        return low, high


class NameDialog(Form):
    def __init__(self, window: QWidget, count: int) -> None:
        sentence = f"Keeps {count_tracks(count)} under a name. If you have a crate of that name, they are added to it."
        super().__init__(window, "Add to a crate", sentence, "Add")
        self.name = QLineEdit()
        self.rows.addRow("Name", self.name)
        self.confirm.setEnabled(False)
        self.name.textChanged.connect(lambda text: self.confirm.setEnabled(bool(text.strip())))


class CorrectionDialog(Form):
    """`examples` are the chosen tracks, or the first of very many. A field on which they differ starts empty."""

    def __init__(self, window: QWidget, catalogue: Catalogue, examples: Sequence[LibraryTrack], count: int) -> None:
        who = examples[0].name if count == 1 else count_tracks(count)
        sentence = f"{who}\nWhat you change here outlasts any analysis. The files and their tags stay as they are."
        super().__init__(window, "Correct", sentence, "Correct")
        legend = catalogue.legends[examples[0].model]
        self.genre, self.bpm, self.key = QComboBox(editable=True), QComboBox(editable=True), QComboBox(editable=True)
        self.genre.addItems(
            sorted({*map(genre_title, [*legend.genres, *legend.styles, *style_names(catalogue)])}, key=fold)
        )
        self.key.addItems(sorted(map(_key_text, KEYS), key=lambda text: text.split()[0].zfill(3)))
        if count == 1 and (bpm := examples[0].bpm):
            self.bpm.addItems([f"{near:g}" for near in (bpm / 2, bpm, bpm * 2) if LOWEST_BPM <= near <= HIGHEST_BPM])
        self._fields = {"genre": self.genre, "bpm": self.bpm, "key": self.key}
        shown = [(track.label, f"{track.bpm:g}" if track.bpm else "", _key_text(track.key)) for track in examples]
        for label, field, values in zip(
            ("Genre or style", "BPM", "Key"), self._fields.values(), zip(*shown, strict=True), strict=True
        ):
            field.setCurrentIndex(-1)
            field.setCurrentText(values[0] if len(set(values)) == 1 and count == len(examples) else "")
            field.currentTextChanged.connect(self._check)
            self.rows.addRow(label, field)
        self._before = {name: field.currentText() for name, field in self._fields.items()}
        self._complaint = theme.label(muted=True)
        self.rows.addRow(self._complaint)

    @property
    def changes(self) -> dict[str, str]:
        """An emptied field takes its correction back."""
        texts = {name: field.currentText().strip() for name, field in self._fields.items()}
        return {name: text for name, text in texts.items() if text != self._before[name]}

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.genre.setFocus()

    def _check(self) -> None:
        changes, complaint = self.changes, ""
        if changes.get("bpm") and not parse_bpm(changes["bpm"]):
            complaint = f"A tempo is a number from {LOWEST_BPM:.0f} to {HIGHEST_BPM:.0f}."
        elif changes.get("key") and not parse_key(changes["key"]):
            complaint = "Write a key as 8A, Am or A minor."
        self._complaint.setText(complaint)
        self.confirm.setEnabled(not complaint)


class LabelsDialog(Form):
    """`counts` is the result of `label_counts`."""

    def __init__(self, window: QWidget, counts: dict[str, Counter[str]]) -> None:
        sentence = "Each name that you tick becomes a genre of the new model. Ten tracks or more of each work best."
        super().__init__(window, "Train from the library", sentence, "Continue")
        self._counts = counts
        self.source, self.genres = QComboBox(), QListWidget()
        for source, name in _LABEL_SOURCES.items():
            self.source.addItem(name, source)
        self.rows.addRow("Learn from", self.source)
        self.rows.addRow("Genres", self.genres)
        self.source.setCurrentIndex(
            next((line for line, name in enumerate(_LABEL_SOURCES) if len(counts[name]) > 1), 0)
        )
        self.source.currentIndexChanged.connect(self._list)
        self.genres.itemChanged.connect(lambda: self.confirm.setEnabled(len(self.names) > 1))
        self._list()

    @property
    def names(self) -> list[str]:
        items = map(self.genres.item, range(self.genres.count()))
        return [item.data(Qt.ItemDataRole.UserRole) for item in items if item.checkState() == Qt.CheckState.Checked]

    def _list(self) -> None:
        self.genres.clear()
        for name, count in self._counts[self.source.currentData()].most_common():
            item = QListWidgetItem(f"{genre_title(name)}  ({count_tracks(count)})")
            item.setData(Qt.ItemDataRole.UserRole, name)
            item.setCheckState(Qt.CheckState.Checked if count >= _ENOUGH_TRACKS else Qt.CheckState.Unchecked)
            self.genres.addItem(item)
        if not self.genres.count():
            self.genres.addItem("The library has none of these yet.")
        self.confirm.setEnabled(len(self.names) > 1)


def label_counts(catalogue: Catalogue) -> dict[str, Counter[str]]:
    """For each source of labels, how many tracks have each name. It reads the store."""
    counts = {source: Counter(find_labels(catalogue, source).values()) for source in ("tags", "corrections")}
    return counts | {"crates": Counter({name: len(catalogue.rows_of(crate_ids(name))) for name in crate_names()})}


def _key_text(key: str) -> str:
    return f"{camelot(key)}  {key}".strip()
