"""Starting Qt, which aborts the process when it cannot reach a display unless it is stopped first."""

import os
import sys
from importlib.resources import files

from PySide6.QtCore import QMessageLogContext, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from macroviz.errors import MacrovizError
from macroviz.gui import theme

_INSTEAD = "`macroviz analyze` and `macroviz monitor` need no display"
_X11_PACKAGES = (
    "libx11-xcb1 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 "
    "libxcb-render-util0 libxcb-shape0 libxcb-xkb1"
)


def application(*, offscreen: bool = False) -> QApplication:
    """The one application. `offscreen` draws without a display."""
    if isinstance(running := QApplication.instance(), QApplication):
        return running
    arguments = ["macroviz"]
    if sys.platform == "linux":
        if offscreen:
            arguments += ["-platform", "offscreen"]
        elif not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
            raise MacrovizError(f"there is no display to open the window on; {_INSTEAD}")
    said: list[str] = []

    def leave_if_fatal(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
        said.append(message)
        if kind == QtMsgType.QtFatalMsg:
            print(f"macroviz: {_why_no_window(' '.join(said))}; {_INSTEAD}", file=sys.stderr, flush=True)
            os._exit(1)

    qInstallMessageHandler(leave_if_fatal)
    made = QApplication(arguments)
    qInstallMessageHandler(None)
    made.setApplicationName("macroviz")
    made.setDesktopFileName("macroviz")
    made.setWindowIcon(QIcon(str(files("macroviz.assets") / "icon.png")))
    theme.apply(made)
    return made


def _why_no_window(qt_said: str) -> str:
    if "could not connect to display" in qt_said:
        return f"the display {os.environ.get('DISPLAY', '')} cannot be reached"
    if "Could not load the Qt platform plugin" in qt_said and "xcb" in qt_said:
        return f"a library that Qt needs is missing. On Debian or Ubuntu: sudo apt install {_X11_PACKAGES}"
    return "Qt cannot open a window here: check DISPLAY, WAYLAND_DISPLAY and QT_QPA_PLATFORM"
