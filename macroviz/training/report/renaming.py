"""New names for the axes of a finished model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from macroviz.errors import TrainingError
from macroviz.features.groups import all_features
from macroviz.model.file import load_model, save_model
from macroviz.model.legend import is_column, title
from macroviz.training.report.page import write_page
from macroviz.training.report.results import read_results, report_path


def rename_axes(model_path: Path, names: Sequence[str]) -> None:
    """In the model's file, and in its report if that carries its results. Its readings keep their values."""
    for name in names:
        if not name or not name.isprintable():
            raise TrainingError("Each axis needs a name, on one line.")
        if is_column(name) or name in all_features():
            raise TrainingError(f"An axis cannot be called “{name}”: the readings have a column of that name.")
    if len({title(name).casefold() for name in names}) < len(names):
        raise TrainingError("Each axis needs a name of its own.")
    model = load_model(model_path)
    results = read_results(model_path, model)
    save_model(replace(model, legend=replace(model.legend, axes=tuple(names))), model_path)
    if results:
        model = load_model(model_path)
        write_page(model, replace(results, model_hash=model.legend.model_hash), report_path(model_path))
