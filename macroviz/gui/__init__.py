"""The window. Only this package imports Qt."""

from importlib import import_module
from pathlib import Path

from macroviz.errors import MacrovizError, ModelError
from macroviz.model.legend import Legend

QT_PACKAGES = "libegl1 libgl1 libdbus-1-3 libfontconfig1 libglib2.0-0 libxkbcommon0"


def require_qt() -> None:
    try:
        import_module("PySide6.QtWidgets")
    except ImportError as error:
        raise MacrovizError(
            f"Qt cannot be loaded ({error}). On Debian or Ubuntu: sudo apt install {QT_PACKAGES}. "
            "`macroviz monitor` and `macroviz analyze` work without it, except for PNG."
        ) from error


def require_three_axes(legend: Legend, path: Path | None) -> None:
    if len(legend.axes) != 3:
        raise ModelError(
            f"{path}: has {len(legend.axes)} axes, and the triangle needs three; "
            "`macroviz analyze` gives its tables, CSV and JSON"
        )
