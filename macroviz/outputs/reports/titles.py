"""Telling the songs from all else that a station sends as a title: slogans, addresses, adverts and repeats."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from operator import attrgetter

from macroviz.outputs.reports.sound import Sound
from macroviz.tracking.events import Event

SHORTEST_SONG_S = 15.0
_RETURN_S = 900.0  # A slogan comes back sooner than this, and a song in rotation does not.
_LONGEST_MESSAGE_S = 90.0  # Of one that interrupts a song's title.
_DASH = re.compile(r" [-–—] ")
_SEPARATOR = re.compile(r" [-–—|•] ")
_PREFIX = re.compile(r"^(?:now playing|now on air|on air|playing)\s*:\s*", re.IGNORECASE)
_WEB_ADDRESS = re.compile(r"[(\[]?(?:https?://|www\.)\S+|[(\[]?\b[\w-]{1,60}\.(?:com|net|org|fm)\b\S*", re.IGNORECASE)
_NO_SONG = re.compile(
    r"(?:ad(?:vert(?:isement|ising)?)?s?|ad ?break|commercials?(?: break)?|jingles?|station id|news"
    r"|unknown(?: unknown)?|(?:you (?:re|are) listening to|up next|coming up next|adw ad) .*)?"
)


@dataclass(frozen=True, slots=True)
class Airing:
    """A text for as long as it was on display. `key` is the same for all ways of writing it."""

    text: str
    key: str
    start_s: float
    end_s: float


def split_title(text: str) -> tuple[str, str]:
    """The artist, or "", and the title."""
    *artist, title = _DASH.split(text, maxsplit=1)
    return "".join(artist), title


@lru_cache(maxsize=4096)
def title_key(text: str) -> str:
    """Without case and punctuation, in which a station's repeats may differ."""
    return " ".join(re.findall(r"\w+", text.casefold()))


def airings(events: Sequence[Event], end_s: float) -> list[Airing]:
    titles = sorted((event for event in events if event.type == "title"), key=attrgetter("time"))
    firsts = [next(same) for _, same in groupby(titles, lambda event: title_key(event.text or ""))]
    ends_s = [*(event.time for event in firsts[1:]), end_s]
    return [Airing(e.text or "", title_key(e.text or ""), e.time, to) for e, to in zip(firsts, ends_s, strict=False)]


def song_airings(aired: list[Airing], station: str, sound: Sound) -> list[list[Airing]]:
    """For each song, in order, the times at which its title was on display."""
    aired = [Airing(text, title_key(text), a.start_s, a.end_s) for a in aired if (text := _song_text(a.text, station))]
    for find_slogans in _without_artists, _recurring, _interrupting:
        slogans = find_slogans(aired, sound)
        aired = [airing for airing in aired if airing.key not in slogans]
    return [list(same) for _, same in groupby(aired, attrgetter("key"))]


@lru_cache(maxsize=4096)
def _song_text(text: str, station: str) -> str:
    """Without the station's name and address, or "" if that leaves no artist and title."""
    text = _PREFIX.sub("", text).strip(" -–—")
    name = title_key(_SEPARATOR.split(station)[0])
    if _NO_SONG.fullmatch(title_key(text)) or title_key(text) in (name, title_key(station)):
        return ""
    parts = _SEPARATOR.split(text)
    # A name of one word may as well be a band's or a song's.
    kept = [_WEB_ADDRESS.sub("", part).strip() for part in parts if " " not in name or name not in title_key(part)]
    if kept == parts:
        return text
    return " - ".join(kept) if len(kept := [part for part in kept if title_key(part)]) > 1 else ""


def _without_artists(aired: list[Airing], sound: Sound) -> set[str]:
    """Where most titles name an artist, one that does not is a slogan, unless it always lasts just as a song does."""
    texts = {airing.key: airing.text for airing in aired}
    plain = {key for key, text in texts.items() if not _DASH.search(text)}
    if len(plain) > len(texts) / 2:
        return set()
    return {airing.key for airing in aired if airing.key in plain and not _fits_a_song(airing, sound)}


def _recurring(aired: list[Airing], sound: Sound) -> set[str]:
    """Texts that keep coming back while songs go by, and that seldom come with the start of one."""
    chains = list(_chains(aired))
    openings_s = [chain[0].start_s for chain in chains if sound.change_near(chain[0].start_s) is not None]
    return {
        chain[0].key
        for chain in chains
        if len(chain) > 2
        and sum(chain[0].start_s < opening_s < chain[-1].start_s for opening_s in openings_s) > 1
        and sum(_opens_a_song(airing, sound) for airing in chain) < len(chain) / 2
    }


def _chains(aired: list[Airing]) -> Iterator[list[Airing]]:
    """Airings of one text, each soon after the one before."""
    latest: dict[str, list[Airing]] = defaultdict(list)
    for airing in aired:
        chain = latest[airing.key]
        if chain and airing.start_s - chain[-1].end_s > _RETURN_S:
            yield chain
            latest[airing.key] = chain = []
        chain.append(airing)
    yield from latest.values()


def _interrupting(aired: list[Airing], sound: Sound) -> set[str]:
    """Texts that come between two airings of one title while the music goes on."""
    found: set[str] = set()
    last_places: dict[str, int] = {}
    for place, airing in enumerate(aired):
        before = last_places.get(airing.key)
        last_places[airing.key] = place
        if before is None or airing.key in found or airing.start_s - aired[before].end_s > _LONGEST_MESSAGE_S:
            continue
        between = aired[before + 1 : place]
        holds_a_song = any(_opens_a_song(other, sound) for other in between)
        if holds_a_song and not any(_opens_a_song(same, sound) for same in aired if same.key == airing.key):
            found.add(airing.key)  # The other way round: it shows for most of the time, and songs interrupt it.
        elif not holds_a_song or sound.change_near(airing.start_s) is None:
            found |= {other.key for other in between}
    return found


def _opens_a_song(airing: Airing, sound: Sound) -> bool:
    has_music = sound.music_s(airing.start_s, airing.end_s) >= SHORTEST_SONG_S
    return has_music and sound.change_near(airing.start_s) is not None


def _fits_a_song(airing: Airing, sound: Sound) -> bool:
    is_mostly_music = sound.music_s(airing.start_s, airing.end_s) > (airing.end_s - airing.start_s) / 2
    return is_mostly_music and _opens_a_song(airing, sound) and sound.change_near(airing.end_s) is not None
