"""See what music is doing. `analyze` reads a file or an array, `Analyzer` a stream, and `Library` a collection."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from macroviz.errors import MacrovizError

if TYPE_CHECKING:
    from macroviz.api import analyze
    from macroviz.library.api import Library
    from macroviz.model.file import load_model
    from macroviz.tracking.analyzer import Analyzer
    from macroviz.tracking.readings import Readings

__version__ = "0.2.0"
__all__ = ["Analyzer", "Library", "MacrovizError", "Readings", "__version__", "analyze", "load_model"]

_HOMES = {
    "analyze": "api",
    "load_model": "model.file",
    "Analyzer": "tracking.analyzer",
    "Library": "library.api",
    "Readings": "tracking.readings",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line can size the thread pools before NumPy starts them.
    if name not in _HOMES:
        raise AttributeError(f"module 'macroviz' has no attribute {name!r}")
    return getattr(import_module(f"macroviz.{_HOMES[name]}"), name)
