"""Play logs as one printable HTML page, which loads nothing and runs no script."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import tzinfo
from html import escape
from itertools import groupby

from macroviz import __version__
from macroviz.outputs.reports import charts, table, totals
from macroviz.outputs.reports.logs import Log
from macroviz.outputs.reports.plays import Play
from macroviz.outputs.text import clock
from macroviz.text import one_line

_MOST_PLAYED = 25
_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 14px/1.45 system-ui, sans-serif; color: #1c1f27; background: #fff; max-width: 860px; margin: 2.5em auto;
       padding: 0 1em; overflow-wrap: anywhere; print-color-adjust: exact; -webkit-print-color-adjust: exact }
h1 { font-size: 28px; margin: 0 } h2 { font-size: 22px; margin: 2em 0 0 } h1, h2, h3, h4 { break-after: avoid }
h3 { font-size: 12px; letter-spacing: .06em; text-transform: uppercase; color: #596073; margin: 2.4em 0 .7em }
h4 { margin: 1.2em 0 .2em } p, footer { color: #596073; margin: .2em 0 } footer { margin-top: 3em; font-size: 12px }
a { color: inherit } svg { display: block; width: 100%; break-inside: avoid; overflow: visible }
text { font-size: 11px; fill: #596073 } .rule { stroke: #d9dce4 } .ground { fill: #f3f4f7; stroke: #c3c7d3 }
.lead { stroke: #1c1f27 }
.axis { font-size: 14px; font-weight: bold } .mean { fill: #1c1f27; stroke: #fff; stroke-width: 2 }
.number { fill: #fff; font-weight: bold; font-size: 12px } .triangle { max-width: 420px; margin: 1em auto }
.figures { display: flex; flex-wrap: wrap; gap: .5em 3em; margin: 1.2em 0 }
.figures b { display: block; font-size: 24px }
.key { list-style: none; padding: 0; margin: .6em 0; display: flex; flex-wrap: wrap; gap: .2em 1.4em }
.key i { display: inline-block; width: .8em; height: .8em; border-radius: 50%; margin-right: .4em }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums } tr { break-inside: avoid }
th, td { padding: .25em .6em; text-align: right; white-space: nowrap; border-bottom: 1px solid #e8eaef }
th { font-size: 12px; color: #596073; font-weight: normal } .speech, .noise { color: #6b7285 }
.silence, .lost { color: #b3261e }
.played :is(th, td):is(:nth-child(3), :nth-child(4), :nth-child(6)) { text-align: left }
.ranked :is(th, td):is(:nth-child(2), :nth-child(3)) { text-align: left }
.played td:nth-child(3), .ranked td:nth-child(2) { white-space: normal; width: 48% }
.day { content-visibility: auto; contain-intrinsic-size: auto 3000px }
@media print { body { margin: 0; font-size: 11px } section + section { break-before: page }
               .day { content-visibility: visible } }
</style>"""


def page_lines(logs: Sequence[Log], zone: tzinfo | None) -> Iterator[str]:
    """Each log has at least one play."""
    are_stations = all(log.started_at is not None for log in logs)
    heading = _text(logs[0].name) if len(logs) == 1 else f"{len(logs)} {'stations' if are_stations else 'sources'}"
    yield _HEAD
    yield f"<title>{heading}</title>"
    if len(logs) > 1:
        yield f"<section><h1>{heading}</h1><h3>Side by side</h3>"
        yield f'<div class="triangle">{charts.triangle(logs)}</div>'
        yield from _side_by_side(logs)
        yield "</section>"
    for number, log in enumerate(logs, 1):
        yield f'<section id="s{number}">'
        yield f"<h1>{heading}</h1>" if len(logs) == 1 else f"<h2>{number}. {_text(log.name)}</h2>"
        yield from _one_log(log, zone, with_triangle=len(logs) == 1)
        yield "</section>"
    yield f"<footer>Made by macroviz {__version__}. Titles are as the source gave them. The rest is estimated from the "
    yield "sound.</footer></html>"


def _side_by_side(logs: Sequence[Log]) -> Iterator[str]:
    yield '<table class="ranked">' + _headings(["", "Source", "Main genre", "Songs", "Speech", "Logged", "Lost"])
    for number, log in enumerate(logs, 1):
        seconds, figures = totals.mix(log.plays), _figures(log.plays)
        genre = next((name for name in totals.stacking_order([seconds]) if name not in totals.KIND_NAMES.values()), "")
        cells = [genre, figures["songs"], figures["talk"], figures["logged"], figures.get("lost", "")]
        yield f'<tr><td>{number}<td><a href="#s{number}">{_text(log.name)}</a>{_cells(cells)}'
    yield "</table>"


def _one_log(log: Log, zone: tzinfo | None, *, with_triangle: bool) -> Iterator[str]:
    seconds, hourly = totals.mix(log.plays), totals.hours(log, zone)
    yield f"<p>{_span(log, zone)}</p>"
    figures = "".join(f"<div><b>{value}</b>{name}</div>" for name, value in _figures(log.plays).items())
    yield f'<div class="figures">{figures}</div>{charts.mix_bar(seconds)}{charts.color_key(seconds)}'
    if hourly:
        yield f"<h3>Hour by hour</h3>{charts.stacked_bars(totals.hour_by_hour(hourly), 'The mix hour by hour')}"
    else:
        yield f"<h3>Colour and energy</h3>{charts.set_strip(log)}"
    if len(days := totals.day_by_day(hourly)) > 2:
        yield f"<h3>Day by day</h3>{charts.stacked_bars(days, 'The mix day by day')}"
    if with_triangle and (triangle := charts.triangle([log])):
        yield f'<h3>Each song, and their mean</h3><div class="triangle">{triangle}</div>'
    if hourly and (songs := totals.most_played(log.plays)[:_MOST_PLAYED]):
        yield '<h3>Most played</h3><table class="ranked">' + _headings(["", "Song", "Genre", "Plays", "On the air"])
        for rank, song in enumerate(songs, 1):
            cells = [str(rank), song.name, song.genre, str(song.plays), clock(song.duration_s)]
            yield f"<tr>{_cells(cells)}"
        yield "</table>"
    yield f"<h3>{'Played' if hourly else 'Tracklist'}</h3>"
    yield from _played(log, zone)


def _played(log: Log, zone: tzinfo | None) -> Iterator[str]:
    """A table for each day, and another after a clock change."""

    def day(play: Play) -> str:
        return "" if log.started_at is None else f"<h4>{log.clock_time(play.start_s, zone):%A %d %B %Y, UTC%z}</h4>"

    rows = table.readable_rows(log, zone, "%H:%M:%S")
    for heading, plays in groupby(log.plays, day):
        yield f'<div class="day">{heading}<table class="played">{_headings(table.HEADINGS)}'
        for play in plays:
            yield f'<tr class="{play.kind}">{_cells(next(rows))}'
        yield "</table></div>"


def _span(log: Log, zone: tzinfo | None) -> str:
    ends_s = log.plays[0].start_s, log.plays[-1].end_s
    if log.started_at is None:
        return " to ".join(map(clock, ends_s))
    moments = [log.clock_time(end_s, zone) for end_s in ends_s]
    return _text(" to ".join(f"{moment:%a %d %b %Y, %H:%M %Z}" for moment in moments))


def _figures(plays: Sequence[Play]) -> dict[str, str]:
    seconds = totals.mix(plays)
    talk = totals.talk_share(seconds)
    figures = {
        "logged": _length(sum(seconds.values())),
        "songs": f"{sum(play.kind == 'song' and not play.resumes for play in plays):,}",
        "talk": "–" if talk is None else f"{talk:.0%}",
    }
    if titles := len(totals.most_played(plays)):
        figures["different titles"] = f"{titles:,}"
    for kind in "silence", "lost":
        if total_s := seconds.get(totals.KIND_NAMES[kind]):
            figures[kind] = _length(total_s)
    return figures


def _length(seconds: float) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{seconds:.0f} s" if seconds < 100 else f"{hours} h {minutes:02} min" if hours else f"{minutes} min"


def _headings(names: Iterable[str]) -> str:
    return f"<thead><tr>{''.join(f'<th>{name}' for name in names)}</thead>"


def _cells(texts: Iterable[str]) -> str:
    return "".join(f"<td>{_text(text)}</td>" for text in texts)


def _text(text: str) -> str:
    return escape(one_line(text))
