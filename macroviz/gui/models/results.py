"""The page on which training ends: how well each genre is known, what would help, and names for the axes."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import (
    QDialog,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from macroviz.gui import explanations, theme
from macroviz.gui.controller import Controller
from macroviz.gui.models.recalls import Advice, RecallTable
from macroviz.gui.opening import open_model
from macroviz.model.legend import Legend, genre_title
from macroviz.training.report.advice import advice
from macroviz.training.report.renaming import rename_axes
from macroviz.training.report.results import Results, read_results, report_path

_CORNERS = ("Top, green", "Right, blue", "Left, red")
_LONGEST_AXIS_NAME = 40
_NEAREST_SHOWN = 3
_WIDTH_PX = 860
_SCREEN_MARGIN_PX = 60


def show_results(window: QWidget, controller: Controller, path: Path, skipped: Sequence[str] = ()) -> None:
    """For the model at `path`. `skipped` has a line for each thing that its training left out."""

    def read() -> tuple[Legend, Results | None]:
        model = open_model(path)
        return model.legend, read_results(path, model)

    def show(found: tuple[Legend, Results | None]) -> None:
        ResultsDialog(window, controller, path, *found, skipped).show()

    controller.tasks.run(read, show, controller.failed.emit)


class ResultsDialog(QDialog):
    """Without `results`, as when the model's report is gone, only the axes are offered."""

    def __init__(
        self,
        window: QWidget,
        controller: Controller,
        path: Path,
        legend: Legend,
        results: Results | None,
        skipped: Sequence[str],
    ) -> None:
        super().__init__(window)
        self._controller, self._path, self._legend = controller, path, legend
        self.setWindowTitle(f"Results of {path.stem}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.axes = [QLineEdit(axis, maxLength=max(_LONGEST_AXIS_NAME, len(axis))) for axis in legend.axes]
        self.problem = _heading("")
        self.problem.hide()
        column = QVBoxLayout(self)
        column.setSpacing(8)
        if results:
            self._add_results(column, results)
        else:
            column.addWidget(theme.label("This model's results are not in a report beside it.", muted=True))
        column.addWidget(_heading("Name the corners by what their music has in common, such as Warm or Driving"))
        column.addLayout(self._axis_rows())
        column.addWidget(self.problem)
        column.addLayout(self._buttons(skipped))
        room = window.screen().availableSize()
        width = min(_WIDTH_PX, room.width() - _SCREEN_MARGIN_PX)
        self.resize(width, min(column.totalHeightForWidth(width), room.height() - _SCREEN_MARGIN_PX))
        self.axes[0].setFocus()

    def accept(self) -> None:
        names = tuple(field.text().strip() for field in self.axes)
        if names == self._legend.axes:
            super().accept()
            return
        self.setEnabled(False)
        self._controller.tasks.run(partial(rename_axes, self._path, names), self._renamed, self._refused, finish=True)

    def reject(self) -> None:
        if self.isEnabled():  # Or else the names are being saved, and that is about to report here.
            super().reject()

    def _renamed(self, _: None) -> None:
        if self._controller.model.legend.model_hash == self._legend.model_hash:
            self._controller.use_model(self._path)
        super().accept()

    def _refused(self, reason: str) -> None:
        self.setEnabled(True)
        self.problem.setText(f"! {reason}")
        self.problem.show()

    def _add_results(self, column: QVBoxLayout, results: Results) -> None:
        of_styles = f", and the right style {results.styles.recalls.mean():.0%}" if results.styles else ""
        self.headline = _heading(f"The right genre {results.genres.recalls.mean():.0%} of the time{of_styles}", 20)
        self.table = RecallTable(results, self._legend)
        self.advice = Advice(advice(results))
        method = "Each answer is from 3 seconds of a held-out track. Longer listening usually does better."
        column.addWidget(self.headline)
        column.addWidget(theme.label(method, muted=True))
        column.addWidget(self.table, stretch=1)
        column.addWidget(self.advice)

    def _axis_rows(self) -> QGridLayout:
        grid = QGridLayout()
        for axis, (field, corner) in enumerate(zip(self.axes, _CORNERS, strict=True)):
            place = theme.label(corner, wrap=False)
            field.setAccessibleName(f"Name of the corner: {corner}")
            field.setFixedWidth(200)
            for index, widget in enumerate((place, field, theme.label(_nearest(self._legend, axis), muted=True))):
                grid.addWidget(widget, axis, index)
        grid.setColumnStretch(2, 1)
        return grid

    def _buttons(self, skipped: Sequence[str]) -> QHBoxLayout:
        buttons, done = QHBoxLayout(), QPushButton("Done", default=True)
        self.report = QPushButton("Open the report", autoDefault=False)
        self.report.setEnabled(report_path(self._path).is_file())
        self.report.clicked.connect(lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(report_path(self._path))))
        buttons.addWidget(self.report)
        if skipped:
            listing = QPushButton(f"{len(skipped)} skipped…", autoDefault=False)
            listing.clicked.connect(lambda: explanations.show_messages(self, "\n".join(skipped)))
            buttons.addWidget(listing)
        buttons.addStretch()
        buttons.addWidget(done)
        done.setObjectName("primary")
        done.clicked.connect(self.accept)
        return buttons


def _heading(text: str, pixels: int = theme.TEXT_PX) -> QLabel:
    heading = theme.label(text)
    heading.setFont(theme.font(pixels, bold=True))
    return heading


def _nearest(legend: Legend, axis: int) -> str:
    """The genres and styles that lie nearer this corner than the others, or failing that the nearest one."""
    places = zip((*legend.landmarks, *legend.style_landmarks), (*legend.genres, *legend.styles), strict=False)
    ranked = sorted(places, key=lambda place: -place[0][axis])
    names = [name for weights, name in ranked if weights[axis] == max(weights)] or [ranked[0][1]]
    return "Nearest: " + ", ".join(map(genre_title, names[:_NEAREST_SHOWN]))
