"""Readings as lines of CSV or JSON, formatted a column at a time.

Each column becomes a matrix of bytes padded with zeros. Side by side and with the zeros dropped they are the text,
several times sooner than formatting each number in Python.
"""

import json
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from macroviz.outputs.text import csv_cell
from macroviz.tracking.readings import Readings

Cells = NDArray[np.uint8]
_CELLS_AT_ONCE = 60_000


def csv_rows(readings: Readings) -> Iterator[bytes]:
    """Runs of whole lines, without the column names."""
    return _rows(readings, ["", *[","] * (len(readings.columns) - 1)], "\n", quote=csv_cell, empty="")


def json_rows(readings: Readings) -> Iterator[bytes]:
    """Runs of objects, each object after a comma and a line break."""
    first, *others = map(json.dumps, readings.columns)
    keys = [f",\n{{{first}: ", *(f", {name}: " for name in others)]
    return _rows(readings, keys, "}", quote=json.dumps, empty="null")


def _rows(
    readings: Readings, prefixes: Sequence[str], end: str, *, quote: Callable[[str], str], empty: str
) -> Iterator[bytes]:
    step = _CELLS_AT_ONCE // len(prefixes)
    for first in range(0, len(readings), step):
        part = readings[first : first + step]
        pieces = []
        for prefix, name in zip(prefixes, part.columns, strict=True):
            column = part[name]
            pieces.append(_repeated(prefix, len(part)))
            if column.dtype.kind == "U":
                pieces.append(_words(column.tolist(), quote, empty))
            else:
                pieces.append(_numbers(column, part.decimals(name), empty))
        yield np.hstack([*pieces, _repeated(end, len(part))]).tobytes().replace(b"\0", b"")


def _repeated(text: str, rows: int) -> Cells:
    return np.tile(np.frombuffer(text.encode(), np.uint8), (rows, 1))


def _words(texts: list[str], quote: Callable[[str], str], empty: str) -> Cells:
    quoted = {text: (quote(text) if text else empty).encode() for text in set(texts)}
    return np.array([quoted[text] for text in texts]).view(np.uint8).reshape(len(texts), -1)


def _numbers(values: np.ndarray, decimals: int, empty: str) -> Cells:
    known = np.isfinite(values)
    scaled = np.rint(np.where(known, values, 0).astype(float) * 10**decimals)
    rest = np.abs(scaled).astype(np.uint64)
    digits = max(len(str(rest.max())), decimals + 1, len(empty))
    cells = np.zeros((digits + 2, len(values)), np.uint8)
    cells[0] = (scaled < 0) * ord("-")
    cells[-decimals - 1] = ord(".")
    for place in range(digits):
        ahead = rest // 10
        digit = rest - ahead * 10 + ord("0")
        cells[-1 - place - (place >= decimals)] = digit * (rest > 0) if place > decimals else digit
        rest = ahead
    cells[:, ~known] = np.frombuffer(empty.encode().ljust(len(cells), b"\0"), np.uint8)[:, None]
    return cells.T
