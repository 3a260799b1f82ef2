"""Where to mark a time axis, and with what words, for spans from seconds to months."""

import math
from datetime import datetime, timedelta

from macroviz.outputs.text import clock

_MINUTE_S = 60
_HOUR_S = 3600
_DAY_S = 86_400
_STEPS_S = (
    *(1, 2, 5, 10, 15, 30),
    *(minutes * _MINUTE_S for minutes in (1, 2, 5, 10, 15, 30)),
    *(hours * _HOUR_S for hours in (1, 2, 3, 6, 12)),
)


def ticks(start_s: float, end_s: float, most: float, started_at: float | None = None) -> list[tuple[float, str]]:
    """About `most` round times at most, in seconds, each with its label.

    With `started_at`, the Unix time of 0 s, they are round on the local clock, and midnight has the day's name.
    """
    least_s = (end_s - start_s) / max(most, 1)
    step_s = next((step for step in _STEPS_S if step >= least_s), math.ceil(least_s / _DAY_S) * _DAY_S)
    if started_at is None:
        times_s = range(math.ceil(start_s / step_s) * step_s, int(end_s) + 1, step_s)
        return [(time_s, f"{time_s // _DAY_S} d" if step_s >= _DAY_S else clock(time_s)) for time_s in times_s]
    moments = _round_moments(started_at + start_s, started_at + end_s, step_s)
    return [(moment - started_at, _label(datetime.fromtimestamp(moment), step_s)) for moment in moments]


def _round_moments(first: float, last: float, step_s: int) -> list[float]:
    """Unix times. Long steps are taken on the wall clock, so that they stay round when it is put forward or back."""
    midnight = datetime.fromtimestamp(first).replace(hour=0, minute=0, second=0, microsecond=0)
    since_s, until_s = first - midnight.timestamp(), last - midnight.timestamp()
    if step_s > _HOUR_S:
        moments = [(midnight + timedelta(seconds=s)).timestamp() for s in range(0, int(until_s) + step_s, step_s)]
    else:
        moments = [midnight.timestamp() + s for s in range(int(since_s // step_s) * step_s, int(until_s) + 1, step_s)]
    return [moment for moment in moments if first <= moment <= last]


def _label(local: datetime, step_s: int) -> str:
    if not (local.hour or local.minute or local.second):
        return f"{local:%a} {local.day} {local:%b}"
    return local.strftime("%H:%M" if step_s >= _MINUTE_S else "%H:%M:%S")
