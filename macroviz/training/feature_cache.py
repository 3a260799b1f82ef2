"""Measurements of tracks, kept on disk until the track or the code that made them changes."""

import ast
import hashlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, TypeVar

import joblib
import platformdirs

from macroviz.errors import TrainingError

T = TypeVar("T")
CACHE_BYTES = 4 << 30


@dataclass(frozen=True)
class FeatureCache:
    folder: Path = field(default_factory=lambda: platformdirs.user_cache_path("macroviz", appauthor=False))

    def cached(self, function: Callable[..., T]) -> Callable[..., T]:
        """`function`, with each result saved as it is made. Any data that it uses must be among its arguments."""
        try:
            memory = joblib.Memory(self.folder, verbose=0)
            memory.reduce_size(CACHE_BYTES)
        except OSError as error:
            raise TrainingError(f"{self.folder}: cannot hold the feature cache: {error.strerror}") from error
        return partial(memory.cache(_measure), function, code_digest(function.__module__))


def _measure(function: Callable[..., T], code: str, *arguments: Any) -> T:
    """joblib makes its key from the arguments, which is all that `code` is for."""
    return function(*arguments)


def code_digest(module: str) -> str:
    """Changes with the source of `module` or of any module that it leads to, and when one of their libraries does."""
    sources, libraries = reached_from(module)
    digest = hashlib.sha256()
    for path in sorted(sources):
        digest.update(path.read_bytes())
    for library in sorted(libraries):
        # The time at which it was installed stands for its version, which is slow to find from an import's name.
        if (spec := PathFinder.find_spec(library)) and spec.origin:
            digest.update(f"{library} {Path(spec.origin).stat().st_mtime_ns}".encode())
    return digest.hexdigest()


def reached_from(module: str) -> tuple[set[Path], set[str]]:
    """The source files of its own package that `module` imports, however indirectly, and the libraries that they do."""
    package = module.partition(".")[0]
    root = Path(sys.modules[package].__file__ or "").parent
    sources: set[Path] = set()
    libraries: set[str] = set()
    waiting = [module]
    while waiting:
        top, *inner = waiting.pop().split(".")
        if top != package:
            libraries.add(top)
            continue
        place = root.joinpath(*inner)
        path = place / "__init__.py" if place.is_dir() else place.with_suffix(".py")
        if path not in sources and path.is_file():
            sources.add(path)
            waiting += _imported_names(path, ".".join((package, *path.relative_to(root).parent.parts)))
    return sources, libraries - sys.stdlib_module_names


def _imported_names(path: Path, package: str) -> Iterator[str]:
    """Those inside functions too. `from a import b` gives `a` and `a.b`, since `b` may be a module."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        # The version is in the package's front page, which names the whole program.
        elif isinstance(node, ast.ImportFrom) and [alias.name for alias in node.names] != ["__version__"]:
            origin = resolve_name("." * node.level + (node.module or ""), package)
            yield from (origin, *(f"{origin}.{alias.name}" for alias in node.names))
