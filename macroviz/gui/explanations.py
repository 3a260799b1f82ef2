"""Pages that only explain: the model, the keys, messages, the error log and the credits."""

from html import escape
from importlib.resources import files

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QTextCursor
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTextBrowser, QVBoxLayout, QWidget

from macroviz import __version__
from macroviz.gui import theme, wording
from macroviz.gui.controller import Controller
from macroviz.log import log_path
from macroviz.model.axis_names import axis_titles
from macroviz.model.legend import title


def show_model(window: QWidget, controller: Controller) -> None:
    """A journal is explained by the model that it was made with."""
    legend = controller.session.history.legend if controller.session else controller.model.legend
    corners = "".join(
        f'<p><b style="color: {color}">{escape(name)}</b> ({place}). '
        f"{escape(wording.corner_sentence(legend, axis))}</p>"
        for axis, (name, color, place) in enumerate(
            zip(axis_titles(legend), theme.AXIS_COLORS, ("top", "right", "left"), strict=True)
        )
    )
    rows = [["Genre", *axis_titles(legend)]]
    styles = list(zip(legend.styles, legend.style_parents, legend.style_landmarks, strict=True))
    for genre, weights in zip(legend.genres, legend.landmarks, strict=True):
        own = [(f"{title(genre)}: {title(style)}", place) for style, parent, place in styles if parent == genre]
        for name, place in (wording.label_text(genre), weights), *own:
            rows.append([name, *(f"{weight:.0%}" for weight in place)])
    _page(window, "Genres and axes").setHtml(
        "<p>The dot shows the character of the last three seconds: the nearer a corner, the more of it there is. "
        f"The trail is where it has just been, and the cloud everywhere so far.</p>{corners}"
        "<p>The genre shown is the closest of these, or “Unsure” when none is close. The triangle names those that "
        f"have been heard, where they typically lie.</p>{_table(rows)}"
        f'<p style="color: {theme.MUTED}">Model {escape(legend.model_hash)}</p>'
    )


def show_shortcuts(window: QWidget) -> None:
    native = QKeySequence.SequenceFormat.NativeText
    rows = [[a.shortcut().toString(native), a.iconText()] for a in window.actions() if not a.shortcut().isEmpty()]
    mouse = "<p>On the timeline, click to go there, drag to pan, scroll to zoom and right-click to edit.</p>"
    _page(window, "Keyboard shortcuts").setHtml(mouse + _table([["Key", "What it does"], *rows]))


def show_messages(window: QWidget, text: str) -> None:
    _page(window, "Messages").setPlainText(text.replace("\n", "\n\n"))


def show_log(window: QWidget) -> None:
    try:
        text = log_path().read_text(encoding="utf-8", errors="replace")
    except FileNotFoundError:
        text = "No unexpected error has happened.\n\n"
    except OSError as error:
        text = f"The log cannot be read: {error.strerror}.\n\n"
    page = _page(window, "Error log")
    page.setPlainText(f"{text}This log is kept in {log_path()}")
    page.moveCursor(QTextCursor.MoveOperation.End)


def show_about(window: QWidget) -> None:
    credits = (files("macroviz.assets") / "CREDITS.md").read_text(encoding="utf-8")
    about = f"# macroviz {__version__}\n\nSee what music is doing. MIT licence. Audio is never stored.\n\n#{credits}"
    _page(window, "About macroviz").setMarkdown(about)


def _table(rows: list[list[str]]) -> str:
    lines = (
        "".join(f'<{tag} align="left">{escape(cell)}</{tag}>' for cell in row)
        for row, tag in zip(rows, ["th", *["td"] * (len(rows) - 1)], strict=True)
    )
    return f'<table cellpadding="3" width="100%">{"".join(f"<tr>{line}</tr>" for line in lines)}</table>'


def _page(window: QWidget, heading: str) -> QTextBrowser:
    dialog, text = QDialog(window), QTextBrowser(openExternalLinks=True)
    dialog.setWindowTitle(heading)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    text.document().setDocumentMargin(14)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    column = QVBoxLayout(dialog)
    column.addWidget(text)
    column.addWidget(buttons)
    dialog.resize(680, min(580, window.screen().availableSize().height() - 60))
    dialog.show()
    return text
