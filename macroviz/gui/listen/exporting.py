"""Saving what the Listen view shows."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer

from macroviz.gui.controller import Controller
from macroviz.outputs.exports import export
from macroviz.outputs.recording import Recording
from macroviz.session.base import Session

_WAIT_MS = 200


def export_session(controller: Controller, session: Session, path: Path, form: str) -> None:
    """A file that is still being analysed is exported once it is complete."""
    if session.incomplete:
        controller.failed.emit(f"{path}: not saved, since the analysis of {session.name} failed")
    elif session.analysing and session is not controller.session:
        controller.failed.emit(f"{path}: not saved, since {session.name} was closed before it was analysed")
    elif session.analysing:
        controller.hinted.emit(f"{path.name} will be saved as soon as the whole file is analysed")
        QTimer.singleShot(_WAIT_MS, controller, partial(export_session, controller, session, path, form))
    else:
        _save(controller, session, path, form)


def _save(controller: Controller, session: Session, path: Path, form: str) -> None:
    if form == "png":
        from macroviz.gui.listen.panels.picture import draw_picture, save_image

        job = partial(save_image, draw_picture(session.history, session.name, session.started_at), path)
    elif form in ("svg", "pdf"):
        from macroviz.gui.figures.timeline import save_timeline

        job = partial(save_timeline, session.recording(), path)
    elif form.startswith("tracklist"):
        job = partial(_save_tracklist, session.recording(), path)
    else:
        job = partial(export, session.recording(), path, form)
    controller.tasks.run(job, lambda _: controller.succeeded.emit(f"Saved {path}"), controller.failed.emit, finish=True)


def _save_tracklist(recording: Recording, path: Path) -> None:
    from macroviz.outputs.reports.logs import log_of
    from macroviz.outputs.reports.saving import save_report

    save_report([log_of(recording)], path)
