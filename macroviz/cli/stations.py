"""`macroviz stations`."""

from collections.abc import Sequence
from pathlib import Path

import click

from macroviz.audio.radio.directory import ADDRESS_VARIABLE, Directory, Station, is_stream_url
from macroviz.cli.console import complain, print_lines
from macroviz.errors import AudioError, OutputError
from macroviz.outputs.summary import aligned
from macroviz.session import favourites

_NAME_LETTERS = 40
_TAG_LETTERS = 30
_FILE = click.Path(path_type=Path)


@click.command("stations")
@click.argument("query", nargs=-1, metavar="[QUERY]")
@click.option("--tag", "tags", multiple=True, metavar="T", help="Only with this tag, such as jazz. May be repeated.")
@click.option("--country", default="", metavar="C", help="Only from this country: a code such as DE, or a name.")
@click.option("--page", type=click.IntRange(1, 10_000), default=1, metavar="N", help="Later results, 50 to a page.")
@click.option(
    "--directory", metavar="URL", help=f"Ask this server.  [default: ${ADDRESS_VARIABLE}, or the public ones]"
)
@click.option("--add", multiple=True, metavar="URL", help="Keep this address as a favourite.")
@click.option("--remove", multiple=True, metavar="URL", help="Drop a favourite. Its journals stay.")
@click.option("--import", "imported", type=_FILE, metavar="FILE", help="Add a playlist's stations to the favourites.")
@click.option("--export", "exported", type=_FILE, metavar="FILE.m3u", help="Save what is listed as a playlist.")
def command(
    query: tuple[str, ...],
    tags: tuple[str, ...],
    country: str,
    page: int,
    directory: str | None,
    add: tuple[str, ...],
    remove: tuple[str, ...],
    imported: Path | None,
    exported: Path | None,
) -> None:
    """Find radio stations, or list your favourites.

    QUERY is a part of a station's name. It, --tag and --country are sent to the directory at radio-browser.info. With
    none of them, the favourites are listed and nothing is sent.
    """
    if exported and exported.suffix.lower() not in (".m3u", ".m3u8"):
        raise click.UsageError("The name after --export must end in .m3u or .m3u8.")
    _change_favourites(add, remove, imported)
    name, tag = " ".join(query).strip(), ",".join(tags).strip()
    if name or tag or country.strip():
        found = Directory(directory).search(name, tag=tag, country=country, page=page - 1)
        stations, note = found.stations, f"there may be more: add --page {page + 1}" if found.has_more else ""
        nothing = "no station matches" + ("; for a genre, try --tag" if name and not tag else "")
    else:
        stations, note = list(favourites.favourites()), ""
        nothing = "no favourites yet; search with `macroviz stations NAME` or --tag, and keep one with --add URL"
    if stations:
        print_lines([_table(stations)])
    if note or not stations:
        complain(note or nothing)
    if exported:
        if not stations:
            raise OutputError(f"{exported}: not written, as there is no station to put in it")
        favourites.write_stations(stations, exported)


def _change_favourites(add: Sequence[str], remove: Sequence[str], imported: Path | None) -> None:
    stations = [Station(url.strip()) for url in add]
    for station in stations:
        if not is_stream_url(station.url):
            raise AudioError(f"{station.shown_url}: a station's address starts with http:// or https://")
        if not favourites.can_be_saved(station):
            raise AudioError(f"{station.shown_url}: not kept: {favourites.NOT_SAVED}")
    if imported:
        listed, left_out = favourites.read_stations(imported)
        stations += listed
        for line in left_out:
            complain(line)
    if stations:
        favourites.save_favourites(stations)
    for url in remove:
        if not favourites.remove_favourite(url):
            raise AudioError(f"{url}: is not among the favourites")


def _table(stations: Sequence[Station]) -> str:
    rows = [["Station", "Country", "Tags", "Quality", "Address"]]
    for station in stations:
        name, tags = _shortened(station.name, _NAME_LETTERS), _shortened(station.tags, _TAG_LETTERS)
        rows.append([name, station.country, tags, station.quality, station.shown_url])
    filled = [column for column in zip(*rows, strict=True) if any(column[1:])]
    return aligned([list(row) for row in zip(*filled, strict=True)], words=tuple(range(len(filled))))


def _shortened(text: str, letters: int) -> str:
    return text if len(text) <= letters else f"{text[: letters - 1]}…"
