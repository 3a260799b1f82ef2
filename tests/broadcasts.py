"""Invented broadcasts, as recordings and as journals."""

from datetime import datetime

from made_up import made_up

from macroviz.audio.sources import Radio
from macroviz.outputs.recording import Recording
from macroviz.session.station_journals import StationJournalSink
from macroviz.tracking.events import Event

URL = "http://127.0.0.1:1/live"
NOON = datetime.fromisoformat("2026-06-01T12:00:00+00:00").timestamp()


def broadcast(parts, titles=(), *, started_at=NOON, source="Test FM", events=()):
    """`parts` as `made_up` takes them, and `titles` as (seconds, text)."""
    announced = [Event("title", float(time_s), text=text) for time_s, text in titles]
    return Recording(made_up(parts, events=[*announced, *events]), source, started_at)


def save(recording, folder, url=URL, *, readings_at_once=100, **options):
    """Through a station's sink, in parts as they would come live. Returns the folder."""
    sink, readings = StationJournalSink(folder, Radio(url), **options), recording.readings
    sink.report = print
    events = list(readings.events)
    for first in range(0, len(readings), readings_at_once):
        records = readings.records[first : first + readings_at_once]
        due = tuple(event for event in events if event.time <= records["time"][-1])
        del events[: len(due)]
        sink.write(Recording(type(readings)(readings.legend, records, due), recording.source, recording.started_at))
    sink.close()
    return folder
