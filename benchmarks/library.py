"""Times the library, and scores "sounds like". It works in a store of its own, and needs Linux.

    python benchmarks/library.py speed FOLDER [--rows 100000] [--keep DIR]
    python benchmarks/library.py similar CORPUS [--split test]

`speed` takes some audio files from FOLDER, and repeats their analyses with noise to fill a large library. Times are
of the processor, except where they say "wall". `similar` needs CORPUS/clips.csv with path, genre, style and artist.
"""

import argparse
import csv
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

for pool in "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS":
    os.environ[pool] = "1"

import numpy as np  # noqa: E402

from macroviz.audio.files.folders import find_audio  # noqa: E402
from macroviz.audio.sources import DEMO  # noqa: E402
from macroviz.library.analysis import file_state  # noqa: E402
from macroviz.library.api import Library  # noqa: E402
from macroviz.library.tables import open_library, read_track  # noqa: E402
from macroviz.library.words import track_words  # noqa: E402
from macroviz.tracking.key_names import KEYS  # noqa: E402

NEIGHBOURS = 5
SYLLABLES = "ka lo mi ne ru sa ti vo ze bra dél fyn gor hux jin kör".split()  # noqa: SIM905


def use_folder(folder):
    for kind in "data", "config", "state":
        os.environ[f"XDG_{kind.upper()}_HOME"] = str(folder / kind)


def command(*arguments):
    """Processor and wall seconds."""
    before, began = os.times(), time.perf_counter()
    subprocess.run([sys.executable, "-m", "macroviz", *map(str, arguments)], stdout=subprocess.DEVNULL, check=False)
    after = os.times()
    used = after.children_user + after.children_system - before.children_user - before.children_system
    return used, time.perf_counter() - began


def report_command(name, times):
    print(f"{name:44} {times[0]:7.2f} s   (wall {times[1]:.2f} s)", flush=True)


def repeat_with_noise(paths, *, on_disk=False):
    """Adds a row for each path, made from one of the real analyses."""
    noise, words = np.random.default_rng(0), random.Random(0)

    def name(count):
        return " ".join("".join(words.choices(SYLLABLES, k=3)).title() for _ in range(count))

    albums = [(name(2), name(2)) for _ in range(len(paths) // 10 + 1)]
    with open_library() as store:
        real = [read_track(store, id) for (id,) in store.execute("SELECT id FROM library_tracks WHERE length(vector)")]
        insert = f"INSERT INTO library_tracks VALUES ({', '.join(f':{column}' for column in real[0])})"
        for path in paths:
            row = dict(words.choice(real))
            vector = np.frombuffer(row["vector"], "<f2")
            vector = vector + noise.normal(0, 0.4 / len(vector) ** 0.5, len(vector))
            weights = np.frombuffer(row["weights"], "<f4") * noise.lognormal(0, 0.35, 4)
            row |= {"id": None, "path": os.fsencode(path), "title": name(3)}
            row["artist"], row["album"] = words.choice(albums)
            row |= {"key": words.choice(KEYS), "duration_s": words.uniform(150, 480)}
            row |= {"bpm": round((row["bpm"] or 100) * words.uniform(0.95, 1.05), 1)}
            row |= {"energy": round(min(max((row["energy"] or 5) + words.gauss(0, 1), 0), 10), 1)}
            row |= {"vector": (vector / np.linalg.norm(vector)).astype("<f2").tobytes()}
            row |= {"weights": (weights / weights.sum()).astype("<f4").tobytes()}
            store.execute(insert, row | {"words": track_words(row)} | (file_state(path) if on_disk else {}))


def fill(rows=10_000, files=(DEMO,)):
    """Makes a library of so many tracks in the current data folder, from the analyses of `files`."""
    (library := Library()).add(files)
    repeat_with_noise([Path(f"/music/album {n // 10}/track {n}.mp3") for n in range(rows - len(library))])


def time_scanning(files, work, rounds):
    added, analysed = [], []
    for round_ in range(rounds):
        use_folder(work / f"scan {round_}")
        analysed.append(command("analyze", *files))
        added.append(command("library", "add", *files))
    report_command(f"analyze, {len(files)} files", np.min(analysed, axis=0))
    report_command(f"library add, {len(files)} files", np.min(added, axis=0))
    paths = [work / "music" / f"album {number // 10}" / f"{number}.mp3" for number in range(5000)]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(path.name.encode())  # A rescan opens no file that has not changed.
    repeat_with_noise(paths, on_disk=True)
    report_command("library add, 5,000 unchanged files", command("library", "add", work / "music"))


def time_window():
    """In a process of its own, so that its memory is the window's."""
    from PySide6.QtCore import QPointF

    from macroviz.gui.application import application
    from macroviz.gui.launch import open_window

    def wait_for(condition):
        while not condition():
            app.processEvents()
            time.sleep(0.002)
        app.processEvents()

    def timed(name, *steps):
        times = []
        for step in steps:
            began = time.process_time()
            step()
            app.processEvents()
            times.append(1000 * (time.process_time() - began))
        print(f"{name:44} {statistics.median(times):7.0f} ms  (slowest {max(times):.0f} ms)", flush=True)

    def open_view():
        window.show_view("Library")
        wait_for(lambda: window.view("Library").watcher.is_loaded)

    app = application(offscreen=True)
    window = open_window()
    window.resize(1280, 800)
    settled = time.monotonic() + 3  # The Listen view goes on loading its own parts.
    wait_for(lambda: time.monotonic() > settled)
    timed("open the view", open_view)
    view = window.view("Library")
    table, search, centre = view.table, view.filters.search, QPointF(view.map.rect().center())
    print(f"  with {len(view.catalogue):,} tracks, vectors of {view.catalogue['vector'].shape[1]}")
    timed("search", *(lambda text=text: search.setText(text) for text in ("k", "ka", "kalo", "kalo del", "zzz", "")))
    columns = "artist", "title", "album", "style", "bpm", "key", "energy", "duration_s"
    timed("sort", *(lambda name=name: table.sort_on(name) for name in columns))
    timed("select a track, with what fits next", *(lambda line=line: table.selectRow(line) for line in range(20)))
    view.tabs.setCurrentWidget(view.alike)
    timed("select a track, with what sounds like it", *(lambda line=line: table.selectRow(line) for line in range(20)))
    timed("scroll a page", *[lambda: table.verticalScrollBar().setValue(table.verticalScrollBar().value() + 25)] * 20)
    for zoom in 1.1, 3:
        view.map.zoom(zoom, centre)
        steps = (lambda step=step: view.map.pan(QPointF(3 if step < 20 else -3, 1)) for step in range(40))
        timed(f"pan, zoomed {1 / view.map.view.width():.1f} times: a frame", *steps)
    timed("select all", table.selectAll)
    timed("lasso all that is in view", lambda: view.map.lassoed.emit(view.map.rows[::2]))
    peak_kb = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    print(f"{'most memory':44} {peak_kb * 1024 / 1e6:7.0f} MB", flush=True)
    os._exit(0)


def speed(options, work):
    found = find_audio(options.folder)
    files = random.Random(0).sample(found, min(options.files, len(found)))
    if options.rounds:
        time_scanning(files, work, options.rounds)
    use_folder(options.keep or work / "large")
    if not len(Library()):
        fill(options.rows, files)
    subprocess.run([sys.executable, __file__, "window", "."], check=True)
    report_command("library next", command("library", "next", files[0]))
    report_command("library list --out all.csv", command("library", "list", "--out", work / "all.csv"))
    library, began = Library(), time.process_time()
    seed = library.track(files[0])
    print(f"{'Python: first call':44} {1000 * (time.process_time() - began):7.0f} ms")
    near = library.similar(seed, 300)
    for name, call in {
        "similar": lambda: library.similar(seed),
        "plan 20": lambda: library.plan(near[:20]),
        "plan 300": lambda: library.plan(near),
    }.items():
        began = time.process_time()
        call()
        print(f"{f'Python: {name}':44} {1000 * (time.process_time() - began):7.0f} ms")


def similar(options, work):
    """A clip's label is its style, or else its genre. One in which no music is heard scores nothing."""
    with (options.folder / "clips.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["path"].startswith(f"{options.split}/")]
    music = [row for row in rows if row["genre"] not in ("speech", "noise")]
    clips = {(options.folder / row["path"]).resolve(): row for row in music}
    use_folder(options.keep or work)
    (library := Library()).add(clips)
    library.reanalyze()
    same_label, by_own_label, same_genre = defaultdict(list), [], []
    for track in library.tracks():
        clip = clips[track.path]
        others = [clips[match.track.path] for match in library.similar(track, len(clips))] if track.weights else []
        nearest = [other for other in others if other["artist"] != clip["artist"]][:NEIGHBOURS]
        hits = sum((other["style"] or other["genre"]) == (clip["style"] or clip["genre"]) for other in nearest)
        same_label[clip["style"] or clip["genre"]].append(hits / NEIGHBOURS)
        same_genre.append(sum(other["genre"] == clip["genre"] for other in nearest) / NEIGHBOURS)
        by_own_label.append(hits / NEIGHBOURS if clip["style"] else same_genre[-1])
    for label, shares in sorted(same_label.items()):
        print(f"{label:16} {len(shares):4} clips  {np.mean(shares):.0%}")
    print(f"same style, or genre where there is no style: {np.concatenate([*same_label.values()]).mean():.1%}")
    print(f"the same, if any style will do for a clip that has none: {np.mean(by_own_label):.1%}")
    print(f"same genre: {np.mean(same_genre):.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["speed", "similar", "window"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--files", type=int, default=80, help="how many to analyse for `speed`")
    parser.add_argument("--rounds", type=int, default=2, help="of timing `add` against `analyze`")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--split", default="test")
    parser.add_argument("--keep", type=lambda name: Path(name).absolute(), help="a folder to keep the store in")
    options = parser.parse_args()
    if sys.platform != "linux":
        parser.error("only on Linux can it keep clear of your own library")
    if options.what == "window":
        time_window()
    with tempfile.TemporaryDirectory() as work:
        (speed if options.what == "speed" else similar)(options, Path(work))


if __name__ == "__main__":
    main()
