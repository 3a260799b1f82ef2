"""`macroviz library`: a whole collection, analysed once, and what fits next."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from macroviz.cli.console import complain, print_lines, stop_when_input_ends
from macroviz.cli.options import jobs_option, model_option, tempo_range_option

if TYPE_CHECKING:
    from macroviz.library.api import Library, Scan
    from macroviz.library.catalogue import LibraryTrack

_BACKGROUND_NICENESS = 10

Decorator = Callable[[Callable], Callable]


def _all_of(*options: Decorator) -> Decorator:
    def decorate(function: Callable) -> Callable:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


_scan_options = _all_of(
    jobs_option, model_option, tempo_range_option, click.option("--progress-lines", is_flag=True, hidden=True)
)
_out_option = click.option(
    "--out", type=click.Path(path_type=Path), metavar="FILE", help="Save as .csv, .m3u8 or .xml (rekordbox)."
)
_match_options = _all_of(
    click.argument("track"),
    click.option("--count", type=click.IntRange(min=1), default=10, metavar="N", help="How many.  [default: 10]"),
    _out_option,
    model_option,
)
_filter_options = _all_of(
    click.option("--search", default="", metavar="WORDS", help="Only tracks with all these in their tags or path."),
    click.option("--style", multiple=True, metavar="NAME", help="Only this style or genre; repeat it for several."),
    click.option("--bpm", type=(float, float), metavar="LOW HIGH", help="Only these tempi."),
    click.option("--key", multiple=True, metavar="KEY", help="Only this key, as 8A or Am; repeat it for several."),
    click.option("--energy", type=(float, float), metavar="LOW HIGH", help="Only this energy, from 0 to 10."),
    click.option("--crate", default="", metavar="NAME", help="Only this crate or playlist, in its order."),
)


@click.group("library")
def command() -> None:
    """Keep a collection analysed, and find what fits next.

    TRACK is a file, or words that only one track has in its tags or path. Your files are only ever read.
    """


@command.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(readable=False))
@_scan_options
def add(paths: tuple[str, ...], **options: Any) -> None:
    """Analyse files, folders, playlists or a DJ program's collection.

    A collection is rekordbox XML, Traktor's collection.nml or Mixxx's mixxxdb.sqlite. Only what is new or changed is
    analysed, so the same command resumes after a stop. A bad file gets one line and exit status 1, and the others are
    still added.
    """
    if options["progress_lines"]:  # The window sends the paths as a line of JSON.
        paths = json.loads(sys.stdin.buffer.readline())
    _scan(lambda library: library.add(paths), **options)


@command.command()
@_scan_options
def rescan(**options: Any) -> None:
    """Look again at all that was added, and resume."""
    _scan(lambda library: library.rescan(), **options)


@command.command()
@click.option("--all", "everything", is_flag=True, help="Every track, also those that this model analysed.")
@_scan_options
def reanalyze(everything: bool, **options: Any) -> None:
    """Analyse again the tracks that another model did."""
    _scan(lambda library: library.reanalyze(everything=everything), **options)


@command.command("list")
@_filter_options
@click.option("--sort", metavar="FIELD", help="By artist, title, album, genre, style, bpm, key, energy or path.")
@click.option("--descending", is_flag=True, help="Sort from high to low.")
@_out_option
def list_tracks(out: Path | None, **wanted: Any) -> None:
    """Print or export the tracks."""
    library = _library()
    _give(library, _passing(library, wanted), out)


@command.command()
@_match_options
def similar(track: str, count: int, out: Path | None, model_path: Path | None) -> None:
    """The tracks that sound like TRACK, best first."""
    library = _library(model=model_path)
    if not (matches := library.similar(track, count)):
        complain("the library has no other music from the same model; see `macroviz library reanalyze`")
    _give(library, [match.track for match in matches], out, [f"{max(match.similarity, 0):.0%}" for match in matches])


@command.command("next")
@_match_options
def fits_next(track: str, count: int, out: Path | None, model_path: Path | None) -> None:
    """The tracks that mix well after TRACK, best first.

    They sound like it, lie within a step of it on the Camelot wheel, and have a tempo within 6% of its own, or of half
    or double that.
    """
    library = _library(model=model_path)
    if not (matches := library.next(track, count)):
        complain("no track is near enough in key and tempo; `macroviz library similar` goes by sound alone")
    _give(library, [match.track for match in matches], out, [match.reason for match in matches])


@command.command()
@click.argument("tracks", metavar="[TRACK]...", nargs=-1)
@_filter_options
@click.option(
    "--arc",
    type=click.Choice(["peak", "rise", "waves", "fall", "any"]),
    default="peak",
    show_default=True,
    help="The course of the energy.",
)
@_out_option
def plan(tracks: tuple[str, ...], arc: str, out: Path | None, **wanted: Any) -> None:
    """Order tracks into a set in which neighbours mix.

    Name the tracks, or choose them by the options.
    """
    library = _library()
    if tracks and any(wanted.values()):
        raise click.UsageError("Name the tracks or choose them by the options, not both.")
    planned = library.plan(dict.fromkeys(map(library.track, tracks)) or _passing(library, wanted), arc)
    _give(library, planned, out, library.transitions(planned))


@command.command()
@click.argument("tracks", metavar="TRACK...", nargs=-1, required=True)
@click.option("--genre", metavar="NAME", help="A genre, a style, or a name of your own.")
@click.option("--bpm", metavar="BPM")
@click.option("--key", metavar="KEY", help="As 8A, Am or 'A minor'.")
def correct(tracks: tuple[str, ...], **values: str | None) -> None:
    """Set a genre, tempo or key for good.

    An empty value, as in --key "", takes a correction back.
    """
    if all(value is None for value in values.values()):
        raise click.UsageError("Give --genre, --bpm or --key.")
    library = _library()
    named = [library.track(name) for name in tracks]
    library.correct(named, **values)
    _give(library, [library.track(track) for track in named], None)


@command.command()
@click.argument("tracks", metavar="[TRACK]...", nargs=-1)
@click.option("--missing", is_flag=True, help="Every track whose file was not there at the last scan.")
def remove(tracks: tuple[str, ...], missing: bool) -> None:
    """Take tracks out of the library. Their files stay.

    A folder goes with all its tracks, and a playlist or collection with its crates. Rescans no longer look at them.
    """
    if not tracks and not missing:
        raise click.UsageError("Give a TRACK, or --missing.")
    library = _library()
    gone = [track for track in library.tracks() if track.missing] if missing else []
    print_lines([f"{library.remove([*tracks, *gone]):,} removed"])


@command.command()
def crates() -> None:
    """Print the names of the crates and playlists."""
    print_lines(_library().crates())


@command.command()
@click.argument("source", type=click.Choice(["crates", "tags", "corrections"]))
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--out", type=click.Path(path_type=Path), metavar="FILE.csv", required=True, help="The list to write.")
def labels(source: str, names: tuple[str, ...], out: Path) -> None:
    """Write a list for `macroviz train`.

    Each crate, genre tag or corrected genre becomes a genre of the model. NAME picks some of them.
    """
    print_lines([f"{_library().save_labels(out, source, names):,} tracks listed; give the list to `macroviz train`"])


def _library(**options: Any) -> "Library":
    from macroviz.library.api import Library

    return Library(**options)


def _passing(library: "Library", wanted: dict[str, Any]) -> list["LibraryTrack"]:
    if not (tracks := library.tracks(**wanted)):
        complain("no track matches" if len(library) else "the library is empty; `macroviz library add FOLDER` fills it")
    return tracks


def _scan(
    work: Callable[["Library"], "Scan"], *, model_path: Path | None, progress_lines: bool, **options: Any
) -> None:
    """`progress_lines` is for the window, which runs this in the background."""
    bar: Any = None

    def progress(done: int, total: int) -> None:
        nonlocal bar
        if progress_lines:
            print_lines([json.dumps({"done": done, "total": total})])
        elif bar is not None:
            bar.update()
        elif sys.stderr.isatty():
            from tqdm import tqdm

            bar = tqdm(total=total, unit="track", leave=False)

    def problem(line: str) -> None:
        if bar is not None:
            bar.clear()
        complain(line)

    if progress_lines:
        stop_when_input_ends()
        if sys.platform != "win32":
            os.nice(_BACKGROUND_NICENESS)
    try:
        scan = work(_library(model=model_path, progress=progress, problem=problem, **options))
    finally:
        if bar is not None:
            bar.close()
    print_lines([json.dumps({"summary": str(scan)}) if progress_lines else str(scan)])
    sys.exit(int(bool(scan.problems)))


def _give(library: "Library", tracks: Sequence["LibraryTrack"], out: Path | None, notes: Sequence[str] = ()) -> None:
    """Saves the tracks, or prints them as a table with a note beside each."""
    from macroviz.outputs.summary import aligned
    from macroviz.outputs.text import clock
    from macroviz.tracking.key_names import camelot

    if out:
        library.export(tracks, out)
        return
    rows = [["Style", "BPM", "Key", "Energy", "Length", "Track", ""]]
    for track, note in zip(tracks, notes or [""] * len(tracks), strict=True):
        bpm, energy = ("" if value is None else f"{value:.1f}" for value in (track.bpm, track.energy))
        name = f"{track.name} (missing)" if track.missing else track.name
        rows.append([track.label, bpm, camelot(track.key), energy, clock(track.duration_s), name, note])
    if tracks:
        print_lines([aligned(rows, words=(0, 5, 6))])
