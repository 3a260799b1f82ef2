"""Small questions. None of them stops the window from drawing while it waits for the answer."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from macroviz.audio.files import playlist
from macroviz.audio.sources import DEMO, Radio, is_url
from macroviz.gui import theme
from macroviz.gui.deck import Deck
from macroviz.gui.settings import data_folder
from macroviz.outputs import journal
from macroviz.session.base import Session
from macroviz.session.journals import file_stem
from macroviz.tracking.pulse import RANGE_BPM

EXPORTS = {
    "csv": ("Readings as CSV", "csv"),
    "json": ("Everything as JSON", "json"),
    "cue": ("Sections as a CUE sheet", "cue"),
    "labels": ("Sections as Audacity labels", "txt"),
    "png": ("Picture as PNG", "png"),
}


class Form(QDialog):
    """A sentence, rows of fields, and buttons to confirm or cancel."""

    def __init__(self, window: QWidget, heading: str, sentence: str, confirm: str) -> None:
        super().__init__(window)
        self.setWindowTitle(heading)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(520)
        self.rows, self.buttons = QFormLayout(), QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.confirm = self.buttons.addButton(confirm, QDialogButtonBox.ButtonRole.AcceptRole)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        column = QVBoxLayout(self)
        column.setSpacing(12)
        column.addWidget(theme.label(sentence, muted=True))
        column.addLayout(self.rows, stretch=1)
        column.addWidget(self.buttons)
        self.confirm.setDefault(True)

    def showEvent(self, event: QShowEvent) -> None:
        """The buttons were made before the fields, so Qt would start on Cancel."""
        super().showEvent(event)
        if field := self.findChild(QCheckBox) or self.findChild(QLineEdit):
            field.setFocus()


def pick(
    window: QWidget,
    heading: str,
    start: Path,
    mode: QFileDialog.FileMode,
    then: Callable[[list[Path]], Any],
    *kinds: str,
) -> None:
    """With the mode AnyFile, `start` is the name offered for saving."""
    dialog = QFileDialog(window, heading, str(start), ";;".join(kinds))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setFileMode(mode)
    if mode == QFileDialog.FileMode.AnyFile:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(start.suffix)
    dialog.accepted.connect(lambda: then([Path(name) for name in dialog.selectedFiles()]))
    dialog.open()


def last_folder(deck: Deck) -> Path:
    recent = deck.settings.recent_files
    return Path(recent[0]).parent if recent else Path.home()


def open_files(window: QWidget, deck: Deck) -> None:
    from macroviz.audio.files.decode import AUDIO_SUFFIXES

    patterns = " ".join(f"*{suffix}" for suffix in sorted({*AUDIO_SUFFIXES, *playlist.SUFFIXES, journal.SUFFIX}))
    kinds = f"Audio, playlists and journals ({patterns})", "All files (*)"
    pick(window, "Open files", last_folder(deck), QFileDialog.FileMode.ExistingFiles, deck.open_named, *kinds)


def open_folder(window: QWidget, deck: Deck) -> None:
    pick(window, "Open a folder", last_folder(deck), QFileDialog.FileMode.Directory, deck.open_named)


def open_model(window: QWidget, deck: Deck) -> None:
    start = data_folder("models") if data_folder("models").is_dir() else Path.home()
    mode = QFileDialog.FileMode.ExistingFile
    pick(window, "Open a model", start, mode, lambda paths: deck.use_model(paths[0]), "Models (*.npz)", "All files (*)")


def export(window: QWidget, deck: Deck, form: str, session: Session) -> None:
    """Offers to save beside the audio, where players look for a CUE sheet."""
    (name, suffix), source = EXPORTS[form], deck.queue[deck.index]
    beside = isinstance(source, Path) and source != DEMO and session.can_play
    stem = source.stem if isinstance(source, Path) else file_stem(session.name)
    start = (last_folder(deck) if beside else Path.home()) / f"{stem}.{suffix}"
    mode = QFileDialog.FileMode.AnyFile
    pick(window, name, start, mode, lambda paths: deck.export(session, paths[0], form), f"{name} (*.{suffix})")


def choose_station(window: QWidget, deck: Deck) -> None:
    sentence = "The address of a stream or its playlist: Icecast, Shoutcast, HLS, .pls or .m3u. Passwords are not kept."
    form, address = Form(window, "Radio", sentence, "Listen"), QLineEdit(placeholderText="https://…")
    form.rows.addRow("&Address", address)
    if stations := dict(deck.settings.stations):
        form.rows.addRow("&Recent", recent := QListWidget())
        recent.addItems(list(stations.values()))
        recent.currentRowChanged.connect(lambda row: address.setText(list(stations)[row]))
        recent.itemDoubleClicked.connect(form.accept)
        forget = form.buttons.addButton("Forget recent", QDialogButtonBox.ButtonRole.ResetRole)
        forget.clicked.connect(lambda: deck.settings.stations.clear())
        forget.clicked.connect(lambda: form.rows.setRowVisible(recent, False))

    def listen() -> None:
        url = address.text().strip()
        deck.open([Radio(url if is_url(url) else f"http://{url}")])

    form.confirm.setEnabled(False)
    address.textChanged.connect(lambda text: form.confirm.setEnabled(bool(text.strip())))
    form.accepted.connect(listen)
    form.open()


def toggle_osc(window: QWidget, deck: Deck) -> None:
    if deck.relay:
        deck.send_osc(None)
        return
    sentence = "Sends the weights, colour, genre, tempo, state and transitions to a lighting or VJ program, over UDP."
    form, target = Form(window, "Send OSC", sentence, "Send"), QLineEdit(deck.settings.osc_target)
    form.rows.addRow("&Host:port", target)
    form.accepted.connect(lambda: deck.send_osc(target.text()))
    form.open()


def choose_tempo_range(window: QWidget, deck: Deck) -> None:
    sentence = "A beat at 87 bpm is also one at 174. A range settles which is shown: 120 to 180 for drum and bass."
    form, limited = Form(window, "Tempo range", sentence, "Apply"), QCheckBox("&Keep the tempo within a range")
    low, high = (
        QSpinBox(minimum=int(RANGE_BPM[0]), maximum=int(RANGE_BPM[1]), suffix=" bpm", value=round(bpm))
        for bpm in deck.tempo_range or (90, 180)
    )
    limited.setChecked(bool(deck.tempo_range))
    form.rows.addRow(limited)
    for text, field in ("&Slowest", low), ("&Fastest", high):
        form.rows.addRow(text, field)
        field.setEnabled(limited.isChecked())
        limited.toggled.connect(field.setEnabled)
        field.valueChanged.connect(lambda: form.confirm.setEnabled(low.value() < high.value()))
    form.accepted.connect(lambda: deck.set_tempo_range((low.value(), high.value()) if limited.isChecked() else None))
    form.open()
