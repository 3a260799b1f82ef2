"""A RadioFeed under test."""

from contextlib import contextmanager

from sounds import pitch_hz
from virtual_card import wait_for

from macroviz.audio.radio.station import RadioFeed
from macroviz.audio.sources import Radio


@contextmanager
def tuned(url):
    feed = RadioFeed(Radio(url), None)
    feed.start()
    try:
        yield feed
    finally:
        feed.close()


def received(feed, seconds):
    wait_for(lambda: feed.error or (feed.ring and feed.ring.written >= seconds * feed.sample_rate))
    assert feed.ring, feed.error
    return feed.ring.read(0, feed.ring.written)[1]


def hear(url):
    with tuned(url) as feed:
        return pitch_hz(received(feed, 1), rate=feed.sample_rate)


def refusal(url):
    with tuned(url) as feed:
        return str(wait_for(lambda: feed.error))


def downloaded(url):
    """The feed once it has all of a recording shorter than its buffer, and that sound. It is not waited out."""
    feed = RadioFeed(Radio(url), None)
    try:
        feed._fill()
    finally:
        feed.close()
    assert not feed.live
    return feed, feed.ring.read(0, feed.ring.written)[1]
