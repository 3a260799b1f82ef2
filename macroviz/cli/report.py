"""`macroviz report`."""

import math
import os
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import click

from macroviz.audio.files.folders import find_audio
from macroviz.audio.files.playlist import expand
from macroviz.cli.console import complain, print_lines
from macroviz.cli.options import model_option, tempo_range_option
from macroviz.errors import AudioError, MacrovizError
from macroviz.outputs.journal import SUFFIX, is_journal
from macroviz.outputs.reports.logs import Log, distinctly_named
from macroviz.outputs.reports.saving import check_name, save_report
from macroviz.outputs.reports.table import text_table
from macroviz.session.play_logs import journal_logs, tracklist
from macroviz.text import one_line

_POSITION = re.compile(r"(?:\d{1,6}:){0,2}\d{1,7}(?:\.\d+)?", re.ASCII)
_DAYS_AGO = {"today": 0, "yesterday": 1}
_YEARS = range(1971, 3000)  # Every system has a local time for these.


@dataclass(frozen=True)
class _Limit:
    """One end of the range: a Unix time, or seconds from a source's start. The other is infinite."""

    unix_time: float
    position_s: float


@click.command("report")
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="PATH...")
@click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help="FILE.csv, or FILE.html with charts.")
@click.option("--from", "since", metavar="TIME", help="2026-03-01, '2026-03-01 18:00' or yesterday; in audio, 12:30.")
@click.option("--to", "until", metavar="TIME", help="Where the report ends. A date alone means the start of that day.")
@click.option("--time-zone", metavar="ZONE", help="Such as Europe/Berlin.  [default: this computer's]")
@model_option
@tempo_range_option
def command(
    paths: tuple[Path, ...],
    out: Path | None,
    since: str | None,
    until: str | None,
    time_zone: str | None,
    model_path: Path | None,
    tempo_range: tuple[float, float] | None,
) -> None:
    """Report what stations played, or a set's tracklist.

    PATH is a journal, an audio file, or a folder or playlist of them. All journals of one station make one log, with a
    row for each song, talk break, silence or loss. Without --out it is printed.
    """
    zone = _zone(time_zone)
    start, end = _limit(since, "--from", -math.inf, zone), _limit(until, "--to", math.inf, zone)
    if start.unix_time >= end.unix_time or start.position_s >= end.position_s:
        raise click.UsageError("--to must be later than --from. A date alone means the start of that day.")
    if out:
        check_name(out)
    problems: list[str] = []
    journals, audio = _files(paths, problems.append)
    if journals and any(_POSITION.fullmatch(text) and ":" in text for text in (since or "", until or "")):
        raise click.UsageError("For journals, give the date with the time, as in '2026-03-01 18:00'.")
    if audio and (math.isfinite(start.unix_time) or math.isfinite(end.unix_time)):
        raise click.UsageError(f"{audio[0]} has no clock. Give --from and --to as positions, such as 12:30.")
    logs = journal_logs(journals, problems.append, start.unix_time, end.unix_time)
    logs += _audio_logs(audio, model_path, tempo_range, problems.append)
    logs = distinctly_named([cut for log in logs if (cut := log.between(start.position_s, end.position_s)).plays])
    for line in [*(notice for log in logs for notice in log.notices), *problems]:
        complain(line)
    if not logs and not problems:
        raise MacrovizError("nothing was logged in that time" if since or until else "the journals hold no readings")
    if logs and out:
        save_report(logs, out, zone)
    elif logs:
        print_lines(["\n\n".join(f"{one_line(log.name)}\n{text_table(log, zone)}" for log in logs)])
    sys.exit(int(bool(problems)))


def _zone(name: str | None) -> tzinfo | None:
    try:
        return ZoneInfo(name) if name else None
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise click.BadParameter("give a zone such as Europe/Berlin or UTC", param_hint="--time-zone") from None


def _limit(text: str | None, option: str, open_end: float, zone: tzinfo | None) -> _Limit:
    if text is None:
        return _Limit(open_end, open_end)
    if _POSITION.fullmatch(text):
        return _Limit(open_end, sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(":")))))
    if text.lower() in _DAYS_AGO:
        moment = datetime.combine(datetime.now(zone).date() - timedelta(_DAYS_AGO[text.lower()]), time())
    else:
        try:
            moment = datetime.fromisoformat(text.strip())
        except ValueError:
            advice = "give a time such as '2026-03-01 18:00', or 12:30 into audio"
            raise click.BadParameter(advice, param_hint=option) from None
    if moment.year not in _YEARS:
        moment = datetime(_YEARS[0] if moment.year < _YEARS[0] else _YEARS[-1], 1, 1)
    return _Limit((moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp(), open_end)


def _files(paths: Sequence[Path], tell: Callable[[str], None]) -> tuple[list[Path], list[Path]]:
    """The journals and the audio files, each once."""
    found: dict[str, Path] = {}
    for path in paths:
        try:
            is_folder = os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
            entries = find_audio(path, complain, also=(SUFFIX,)) if is_folder else expand([path], complain)
            if not entries:
                raise AudioError(f"{path}: no journals or audio files in this folder")
            for entry in entries:
                if isinstance(entry, str):
                    raise AudioError(f"{path}: lists a stream; log it with `macroviz monitor --journal` first")
                found.setdefault(os.path.realpath(entry), entry)
        except MacrovizError as error:
            tell(str(error))
    journals = dict.fromkeys(filter(is_journal, found.values()))
    return list(journals), [path for path in found.values() if path not in journals]


def _audio_logs(
    paths: Sequence[Path], model_path: Path | None, tempo_range: tuple[float, float] | None, tell: Callable[[str], None]
) -> list[Log]:
    if not paths:
        return []
    from macroviz.model.file import load_model  # Slow to import, and journals need none.

    model, logs = load_model(model_path), []
    for path in paths:
        try:
            logs.append(tracklist(path, model, tempo_range, complain))
        except AudioError as error:
            tell(str(error))
    return logs
