"""Time and memory of training and evaluating, each from a cold cache.

python benchmarks/training.py CORPUS_FOLDER        (about 8 minutes on 2 cores)
"""

import sys
import tempfile
from pathlib import Path

from timing import MACROVIZ, cost

from macroviz.audio.files.folders import find_audio


def report(name: str, *arguments: object) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        out = ("--out", Path(folder, "model.npz")) if arguments[0] == "train" else ()
        found = cost(*MACROVIZ, *arguments, *out, XDG_CACHE_HOME=folder)
    print(f"| {name} | {found.seconds:.0f} s | {found.peak_mb:.0f} MB |", flush=True)
    return found.seconds, found.peak_mb


def main(corpus: Path, scratch: Path) -> None:
    print("| What | Time | Peak memory, workers included |\n|---|---|---|")
    report("The default recipe on `train`", "train", corpus / "train")
    report("The classification-driven search on `train`", "train", corpus / "train", "--method", "classification")
    report("`evaluate` on `test`", "evaluate", corpus / "test")
    music = [path for path in find_audio(corpus / "train") if path.parent.name not in ("speech", "noise")]
    costs = []
    for share, paths in ("a tenth", music[::10]), ("all", music):
        for path in paths:
            (folder := scratch / share / path.parent.name).mkdir(parents=True, exist_ok=True)
            (folder / path.name).symlink_to(path.resolve())
        costs.append(
            report(f"The default recipe on {share} of the music ({len(paths)} clips)", "train", scratch / share)
        )
    print(f"| Ten times the audio | {costs[1][0] / costs[0][0]:.1f}× | {costs[1][1] / costs[0][1]:.2f}× |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
