"""The list from which `macroviz train` learns the user's own genres, so that nobody has to sort files into folders."""

import csv
import io
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from macroviz.errors import OutputError, TrainingError
from macroviz.files import replacing
from macroviz.library.catalogue import Catalogue
from macroviz.library.edits import crate_ids, crate_names, require_crates
from macroviz.library.words import plain_name

SOURCES = ("crates", "tags", "corrections")

_FORMULA_STARTS = "=+-@ "  # A spreadsheet would run a name that begins so.

Labels = dict[int, str]  # By row. A style counts as a genre of its own.


def find_labels(catalogue: Catalogue, source: str, names: Sequence[str] = ()) -> Labels:
    """From one of SOURCES. `names` are the crates or genres to keep, by default all. Missing files are left out."""
    if source not in SOURCES:
        raise TrainingError(f"labels cannot come from {source}; choose from {', '.join(SOURCES)}")
    if source == "crates":
        require_crates(names)
        labels = _from_crates(catalogue, names or crate_names())
    else:
        labels = _from_tags(catalogue) if source == "tags" else _from_corrections(catalogue)
        wanted = set(map(plain_name, names))
        known = set(map(plain_name, set(labels.values())))
        if unknown := [name for name in names if plain_name(name) not in known]:
            raise TrainingError(f"{unknown[0]}: no track has this genre in its {source}")
        labels = {row: label for row, label in labels.items() if not wanted or plain_name(label) in wanted}
    return {row: label for row, label in labels.items() if not catalogue["missing"][row]}


def save_labels(catalogue: Catalogue, labels: Labels, path: Path) -> None:
    """As CSV with the columns path and genre."""
    if path.suffix.lower() != ".csv":
        raise OutputError(f"{path}: the name must end in .csv")
    if len(set(labels.values())) < 2:
        raise TrainingError(f"training needs tracks of at least two genres, and these have {len(set(labels.values()))}")
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["path", "genre"])
    for row, genre in labels.items():
        writer.writerow([catalogue["path"][row], genre.lstrip(_FORMULA_STARTS)])
    with replacing(path) as file:
        file.write(text.getvalue().encode(errors="surrogateescape"))


def _from_crates(catalogue: Catalogue, names: Sequence[str]) -> Labels:
    """A track that is in two of the crates says nothing about either."""
    crates_of = defaultdict(list)
    for name in dict.fromkeys(names):
        for row in catalogue.rows_of(crate_ids(name)).tolist():
            crates_of[row].append(name)
    return {row: crates[0] for row, crates in crates_of.items() if len(crates) == 1}


def _from_tags(catalogue: Catalogue) -> Labels:
    """`Drum & Bass` and `drum and bass` are one genre, under its commonest spelling. A correction wins."""
    names = {row: tag for row, tag in enumerate(catalogue["tag_genre"].tolist()) if tag}
    names |= _from_corrections(catalogue)
    counts = Counter(names.values())
    spellings = {plain_name(name): name for name, _ in reversed(counts.most_common())}
    usual = {name: spellings[plain_name(name)] for name in counts}
    return {row: usual[name] for row, name in names.items()}


def _from_corrections(catalogue: Catalogue) -> Labels:
    tracks = zip(rows := catalogue["corrected"].nonzero()[0].tolist(), catalogue.tracks(rows), strict=True)
    return {row: track.style or track.genre for row, track in tracks if "genre" in track.corrected}
