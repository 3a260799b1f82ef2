"""Which files `macroviz analyze` does, and what their exports are called."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from macroviz.audio.files.entries import folded
from macroviz.audio.files.folders import find_audio
from macroviz.audio.files.playlist import expand
from macroviz.errors import AudioError, MacrovizError, OutputError
from macroviz.outputs.journal import SUFFIX
from macroviz.redaction import public_url


@dataclass(frozen=True)
class Task:
    """`name` is the file's path under --out, before the format's suffix."""

    path: Path
    name: Path

    def export_path(self, out: Path, form: str) -> Path:
        return out / f"{self.name}.{form}"


@dataclass
class Plan:
    """`problems` has a line for each input that cannot be done, and `left_out` for what a folder or list skips."""

    tasks: list[Task] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def plan(inputs: Iterable[str], *, exporting: bool) -> Plan:
    """Each file once. When `exporting`, that is once for each name that it is given, and no two names are the same."""
    made = Plan()
    for given in inputs:
        try:
            _add_tasks(given, made)
        except MacrovizError as error:
            made.problems.append(str(error))
    once: dict[tuple[str, str], Task] = {}
    for task in made.tasks:
        once.setdefault((os.path.realpath(task.path), _on_disk(task.name) if exporting else ""), task)
    made.tasks = _named_apart(list(once.values())) if exporting else list(once.values())
    return made


def require_unused(table: Path, tasks: Sequence[Task], out: Path, formats: Sequence[str]) -> None:
    """Raises if saving the track table would replace one of this run's inputs or exports."""
    wanted = _on_disk(os.path.realpath(table))
    for task in tasks:
        for path in task.path, *(task.export_path(out, form) for form in formats):
            if _on_disk(os.path.realpath(path)) == wanted:
                what = "an input" if path is task.path else f"the export of {task.path}"
                raise OutputError(f"{table}: --tracks would overwrite {what}; give it another name")


def _add_tasks(given: str, made: Plan) -> None:
    if os.path.isdir(given):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        folder = Path(given)
        if not (files := find_audio(folder, made.left_out.append, also=(SUFFIX,))):
            raise AudioError(f"{folder}: no audio files in this folder")
        made.tasks += [Task(file, file.relative_to(folder)) for file in files]
        return
    for entry in expand([given], made.left_out.append):
        if isinstance(entry, Path):
            made.tasks.append(Task(entry, Path(entry.name)))
        else:
            made.problems.append(f"{public_url(entry)}: is a stream; follow it with `macroviz monitor`")


def _named_apart(tasks: list[Task]) -> list[Task]:
    """Files of one name go under the folders that tell them apart, as `A/01.mp3` and `B/01.mp3`, or get a number."""
    namesakes = defaultdict(list)
    for task in tasks:
        namesakes[_on_disk(task.name)].append(task)
    taken = {name for name, group in namesakes.items() if len(group) == 1}
    renamed = {}
    for group in (group for group in namesakes.values() if len(group) > 1):
        paths = [Path(os.path.abspath(task.path)) for task in group]  # noqa: PTH100 (it also folds `..`)
        names = [task.name for task in group]
        with suppress(ValueError):  # On different drives.
            shared = os.path.commonpath([path.parent for path in paths])
            names = [path.relative_to(shared) for path in paths]
        for task, name in zip(group, names, strict=True):
            free, number = name, 1
            while _on_disk(free) in taken:
                number += 1
                free = name.parent / f"{name.stem} ({number}){name.suffix}"
            taken.add(_on_disk(free))
            renamed[task] = Task(task.path, free)
    return [renamed.get(task, task) for task in tasks]


def _on_disk(name: Path | str) -> str:
    """Many disks take names that differ in case or Unicode form for the same file."""
    return folded(str(name))
