"""Readings as lines of CSV or JSON, formatted a column at a time.

Formatting a million numbers one by one in Python is slow, so the text is built with array arithmetic instead. Each
column becomes "cells": a matrix (rows, width) of bytes, in which 0 stands for no character. With `_` for 0:

    time     ","   genre          the line, once the matrices stand side by side and the zeros are dropped
    __9.9    ,     jazz_____      9.9,jazz
    _10.0    ,     classical      10.0,classical
"""

import json
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from macroviz.outputs.text import csv_cell
from macroviz.tracking.readings import Readings

Cells = NDArray[np.uint8]
_ROWS_AT_ONCE = 2000  # Enough to hide the cost of going through the columns.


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
    """A line is each column's prefix and value, then `end`. Names go through `quote`; an empty field is `empty`."""
    for first in range(0, len(readings), _ROWS_AT_ONCE):
        part = readings[first : first + _ROWS_AT_ONCE]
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
    """Each distinct name is quoted once. NumPy pads byte strings with zeros, which makes them cells as they are."""
    quoted = {text: (quote(text) if text else empty).encode() for text in set(texts)}
    return np.array([quoted[text] for text in texts]).view(np.uint8).reshape(len(texts), -1)


def _numbers(values: np.ndarray, decimals: int, empty: str) -> Cells:
    """A sign, the digits and a point. They are built as (width, rows), so that each place is one contiguous row."""
    known = np.isfinite(values)
    scaled = np.rint(np.where(known, values, 0).astype(float) * 10**decimals)
    rest = np.abs(scaled).astype(np.uint64)
    digits = max(len(str(rest.max())), decimals + 1, len(empty))
    cells = np.zeros((digits + 2, len(values)), np.uint8)
    cells[0] = (scaled < 0) * ord("-")
    cells[-decimals - 1] = ord(".") if decimals else 0
    for place in range(digits):  # From the last digit to the first, stepping over the point.
        ahead = rest // 10
        digit = rest - ahead * 10 + ord("0")
        # Left of the units, a number that has run out of digits gets no leading zeros.
        cells[-1 - place - (place >= decimals)] = digit * (rest > 0) if place > decimals else digit
        rest = ahead
    cells[:, ~known] = np.frombuffer(empty.encode().ljust(len(cells), b"\0"), np.uint8)[:, None]
    return cells.T
