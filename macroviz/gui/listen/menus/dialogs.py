"""The small questions that the menus ask."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtWidgets import (
    QCheckBox,
    QDialogButtonBox,
    QFileDialog,
    QLineEdit,
    QListWidget,
    QSpinBox,
    QWidget,
)

from macroviz.audio.files import playlist
from macroviz.audio.sources import DEMO, Radio, typed_address
from macroviz.files import data_folder
from macroviz.gui.controller import Controller
from macroviz.gui.forms import Form, last_folder, pick
from macroviz.gui.listen.exporting import export_session
from macroviz.gui.window import Window
from macroviz.limits import MOST_OSC_OFFSET_MS
from macroviz.outputs import journal
from macroviz.session.base import Session
from macroviz.session.journals import file_stem
from macroviz.tracking.pulse import RANGE_BPM

if TYPE_CHECKING:
    from macroviz.gui.stations.view import StationsView

EXPORTS = {
    "csv": ("Readings as CSV", "csv"),
    "json": ("Everything as JSON", "json"),
    "tracklist.csv": ("Tracklist as CSV", "csv"),
    "tracklist.html": ("Tracklist as a web page", "html"),
    "cue": ("Tracks as a CUE sheet", "cue"),
    "labels": ("Tracks as Audacity labels", "txt"),
    "png": ("Picture as PNG", "png"),
    "svg": ("Timeline figure as SVG", "svg"),
    "pdf": ("Timeline figure as PDF", "pdf"),
}


def open_files(window: QWidget, controller: Controller) -> None:
    from macroviz.audio.files.formats import AUDIO_SUFFIXES

    patterns = " ".join(f"*{suffix}" for suffix in sorted({*AUDIO_SUFFIXES, *playlist.SUFFIXES, journal.SUFFIX}))
    kinds = f"Audio, playlists and journals ({patterns})", "All files (*)"
    pick(
        window, "Open files", last_folder(controller), QFileDialog.FileMode.ExistingFiles, controller.open_named, *kinds
    )


def open_folder(window: QWidget, controller: Controller) -> None:
    pick(window, "Open a folder", last_folder(controller), QFileDialog.FileMode.Directory, controller.open_named)


def open_model(window: QWidget, controller: Controller) -> None:
    start = data_folder("models") if data_folder("models").is_dir() else Path.home()
    mode = QFileDialog.FileMode.ExistingFile
    pick(
        window,
        "Open a model",
        start,
        mode,
        lambda paths: controller.use_model(paths[0]),
        "Models (*.npz)",
        "All files (*)",
    )


def export(window: QWidget, controller: Controller, form: str, session: Session) -> None:
    """Offers to save beside the audio, where players look for a CUE sheet."""
    (name, suffix), source = EXPORTS[form], controller.queue[controller.index]
    beside = isinstance(source, Path) and source != DEMO and session.can_play
    stem = source.stem if isinstance(source, Path) else file_stem(session.name)
    start = (
        last_folder(controller) if beside else Path.home()
    ) / f"{stem}{' tracklist' * form.startswith('tracklist')}.{suffix}"
    mode = QFileDialog.FileMode.AnyFile
    pick(
        window,
        name,
        start,
        mode,
        lambda paths: export_session(controller, session, paths[0], form),
        f"{name} (*.{suffix})",
    )


def choose_station(window: Window, controller: Controller) -> None:
    sentence = (
        "The address of a stream or its playlist: Icecast, Shoutcast, HLS, .pls or .m3u. Passwords are not kept. "
        "A name or a genre is looked up in the directory at radio-browser.info."
    )
    form, address = Form(window, "Radio", sentence, "Listen"), QLineEdit(placeholderText="https://…")
    form.rows.addRow("&Address", address)
    if stations := dict(controller.settings.stations):
        form.rows.addRow("&Recent", recent := QListWidget())
        recent.addItems(list(stations.values()))
        recent.currentRowChanged.connect(lambda row: address.setText(list(stations)[row]))
        recent.itemDoubleClicked.connect(form.accept)
        forget = form.buttons.addButton("Forget recent", QDialogButtonBox.ButtonRole.ResetRole)
        forget.clicked.connect(lambda: controller.settings.stations.clear())
        forget.clicked.connect(lambda: form.rows.setRowVisible(recent, False))

    def listen() -> None:
        if url := typed_address(address.text()):
            controller.open([Radio(url)])
        else:
            window.show_view("Stations")
            cast("StationsView", window.view("Stations")).look_for(address.text())

    form.confirm.setEnabled(False)
    address.textChanged.connect(lambda text: form.confirm.setEnabled(bool(text.strip())))
    form.accepted.connect(listen)
    form.open()


def toggle_osc(window: QWidget, controller: Controller) -> None:
    if controller.outputs.osc:
        controller.send_osc(None)
        return
    sentence = (
        "Sends the character, colour, genre, track, key, energy and beat to a lighting or VJ program, over UDP. "
        "If the lights lag behind the music, send the beat that much earlier."
    )
    form, target = Form(window, "Send OSC", sentence, "Send"), QLineEdit(controller.settings.osc_target)
    offset = QSpinBox(minimum=-MOST_OSC_OFFSET_MS, maximum=MOST_OSC_OFFSET_MS, singleStep=5, suffix=" ms")
    offset.setValue(controller.settings.osc_offset_ms)
    form.rows.addRow("&Host:port", target)
    form.rows.addRow("&Beat earlier by", offset)

    def send() -> None:
        controller.settings.osc_offset_ms = offset.value()
        controller.send_osc(target.text())

    form.accepted.connect(send)
    form.open()


def choose_tempo_range(window: QWidget, controller: Controller) -> None:
    sentence = "A beat at 87 bpm is also one at 174. A range settles which is shown: 120 to 180 for drum and bass."
    form, limited = Form(window, "Tempo range", sentence, "Apply"), QCheckBox("&Keep the tempo within a range")
    low, high = (
        QSpinBox(minimum=int(RANGE_BPM[0]), maximum=int(RANGE_BPM[1]), suffix=" bpm", value=round(bpm))
        for bpm in controller.tempo_range or (90, 180)
    )
    limited.setChecked(bool(controller.tempo_range))
    form.rows.addRow(limited)
    for text, field in ("&Slowest", low), ("&Fastest", high):
        form.rows.addRow(text, field)
        field.setEnabled(limited.isChecked())
        limited.toggled.connect(field.setEnabled)
        field.valueChanged.connect(lambda: form.confirm.setEnabled(low.value() < high.value()))
    form.accepted.connect(
        lambda: controller.set_tempo_range((low.value(), high.value()) if limited.isChecked() else None)
    )
    form.open()
