"""Checks of what callers pass to the public functions, so that a slip gets our own error and names the argument."""

import math
import os
from numbers import Integral, Real
from reprlib import repr as short_repr
from typing import TypeGuard

import numpy as np

from macroviz.errors import AudioError, MacrovizError, ModelError


def check_engine_options(
    sample_rate: object, start_s: object, tempo_range: object, first_track: object = 1, **switches: object
) -> None:
    """The types of an Analyzer's arguments. Whether a rate or a tempo is within range is checked where it is used."""
    if not _is_number(sample_rate):
        raise AudioError(_wrong("sample_rate", "a number of Hz, such as 44100", sample_rate))
    if not _is_number(start_s):
        raise MacrovizError(_wrong("start_s", "a number of seconds", start_s))
    check_tempo_range(tempo_range)
    if not _is_whole(first_track):
        raise MacrovizError(_wrong("first_track", "a whole number", first_track))
    for name, switch in switches.items():
        if not isinstance(switch, Integral | np.bool_ | None):
            raise MacrovizError(_wrong(name, "True or False", switch))


def check_tempo_range(tempo_range: object) -> None:
    if tempo_range is not None and not _is_pair_of_numbers(tempo_range):
        raise MacrovizError(_wrong("tempo_range", "the lowest and highest bpm, such as (120, 150)", tempo_range))


def check_model_path(path: object) -> None:
    if path is not None and not is_path(path):
        raise ModelError(_wrong("model", "the path of a model file, or the result of load_model", path))


def check_jobs(jobs: object) -> None:
    if jobs is not None and not _is_whole(jobs):
        raise MacrovizError(_wrong("jobs", "a whole number", jobs))


def is_path(value: object) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(value, str | os.PathLike) and isinstance(os.fspath(value), str)


def _is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _is_number(value: object) -> bool:
    if isinstance(value, np.ndarray) and value.ndim == 0:  # As np.load gives a number that was saved.
        value = value.item()
    try:
        return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    except OverflowError:
        return False


def _is_pair_of_numbers(value: object) -> bool:
    return isinstance(value, tuple | list) and len(value) == 2 and all(map(_is_number, value))


def _wrong(name: str, wanted: str, value: object) -> str:
    return f"{name} must be {wanted}, not {' '.join(short_repr(value).split())}"
