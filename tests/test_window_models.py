"""Training from the window, its results page, and the Model menu."""

import os
import sys

import pytest
from driving import until, user  # noqa: F401
from outcomes import save_trained
from PySide6.QtCore import QProcess, Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest

from macroviz.files import data_folder
from macroviz.gui.models.results import ResultsDialog
from macroviz.gui.models.training import TrainingDialog
from macroviz.model.file import load_model

# ruff: noqa: F811


@pytest.fixture
def training(user):
    def start(folder, *, styles=False):
        user.choose("Model", "Train")
        dialog = user.dialog()
        dialog.styles.setChecked(styles)
        QTest.keyClicks(dialog.focusWidget(), str(folder))
        QTest.keyClick(dialog.focusWidget(), Qt.Key.Key_Return)
        return dialog

    return start


@pytest.fixture
def stand_in_trainer(tmp_path, monkeypatch):
    """Speaks the trainer's protocol without its minutes of work: half done, then finished once `go` exists."""
    save_trained(tmp_path / "made.npz")
    script = tmp_path / "trainer"
    script.write_text(f"""#!{sys.executable}
import os, pathlib, select, shutil, sys
os.chdir({str(tmp_path)!r})
pathlib.Path("arguments").write_text(" ".join(sys.argv))
print('{{"stage": "Listening", "done": 0.5}}', flush=True)
print("macroviz: skipped broken.mp3: is not audio", file=sys.stderr)
while not os.path.exists("go"):
    if select.select([sys.stdin], [], [], 0.02)[0]:
        sys.exit(1)
out = pathlib.Path(sys.argv[sys.argv.index("--out") + 1])
out.parent.mkdir(parents=True)
shutil.copy("made.npz", out)
shutil.copy("made.html", out.with_suffix(".html"))
""")
    script.chmod(0o755)
    monkeypatch.setattr(sys, "executable", os.fspath(script))


def models(user):
    """Whether each model in the menu is ticked."""
    return {a.text(): a.isChecked() for a in user.entry("Model").menu().actions() if a.isCheckable()}


def test_training_shows_the_trainers_refusal(training, tmp_path):
    dialog = training(tmp_path)
    until(dialog.confirm.isEnabled, 90)
    assert "genre" in dialog.status.text()
    assert "Error" not in dialog.status.text()


def test_training_shows_progress_and_can_be_cancelled(user, training, stand_in_trainer, tmp_path):
    dialog = training(tmp_path / "My crates", styles=True)
    until(lambda: dialog.progress.text() == "50%")
    assert dialog.status.text().startswith("Listening, about 0:")
    assert "--styles" in (tmp_path / "arguments").read_text()
    dialog.reject()
    until(lambda: not user.window.findChildren(QProcess), 8)
    assert not user.controller.settings.model


def test_training_ends_on_its_results_where_the_axes_are_named(user, training, stand_in_trainer, tmp_path, monkeypatch):
    (tmp_path / "go").touch()
    training(tmp_path / "My crates")
    results = user.dialog(ResultsDialog)
    until(lambda: user.controller.settings.model.endswith("My crates.npz"))
    assert results.headline.text() == "The right genre 78% of the time"
    house = results.table.topLevelItem(1)
    assert [house.text(column) for column in range(5)] == ["House", "60%", "<b>Techno 35%, Downtempo 5%", "12", "9"]
    assert results.advice.lines[0].startswith("House and <b>Techno are often taken for each other")
    monkeypatch.setattr(QDesktopServices, "openUrl", (opened := []).append)
    results.report.click()
    assert [url.toLocalFile() for url in opened] == [str(data_folder("models") / "My crates.html")]

    for name in "bpm", "calm":
        results.axes[0].setText(name)
        QTest.keyClick(results.axes[0], Qt.Key.Key_Return)
        if name == "bpm":
            until(lambda: "cannot be called" in results.problem.text())
    until(lambda: user.controller.model.legend.axes == ("calm", "House", "<b>Techno"))
    assert models(user) == {"The shipped model": False, "My crates": True}
    user.choose("Model", "Results")
    assert user.dialog(ResultsDialog).table.topLevelItemCount() == 3


def test_a_list_of_tracks_needs_no_folder_and_names_its_model(user, stand_in_trainer, tmp_path):
    (tmp_path / "go").touch()
    (source := tmp_path / "My playlists.csv").write_text("path,genre\n")
    dialog = TrainingDialog(user.window, user.controller, source=source)
    dialog.show()
    assert not dialog.folder.isVisible()
    dialog.confirm.click()
    assert user.dialog(ResultsDialog).windowTitle() == "Results of My playlists"
    assert f"train {source} --out" in (tmp_path / "arguments").read_text()


def test_the_menu_lists_the_models_and_ticks_the_one_in_use(user, tmp_path):
    assert models(user) == {"The shipped model": True}
    assert not user.entry("Model", "Results").isEnabled()
    save_trained(data_folder("models") / "R&B.npz")
    (data_folder("models") / "broken.npz").write_text("not a model")
    user.choose("Model", "broken")
    user.sees_notice("is damaged")
    assert models(user) == {"The shipped model": True, "broken": False, "R&&B": False}
    user.choose("Model", "RB")
    until(lambda: models(user)["R&&B"])

    user.controller.use_model(save_trained(tmp_path / "lent" / "theirs.npz"))
    until(lambda: models(user).get("theirs (in lent)"))
    user.choose("Model", "The shipped")
    until(lambda: user.controller.model is load_model())
    assert [name for name, ticked in models(user).items() if ticked] == ["The shipped model"]
    assert "theirs (in lent)" in models(user)
