"""A user's model from ten tracks of each genre, scored on other artists, by one or more versions of macroviz.

python benchmarks/own_model.py CORPUS macroviz [ANOTHER_MACROVIZ...] [--draws N]
"""

import argparse
import csv
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

TRACKS = 10
UNHEARD = 20  # Of each genre.


def lay_out(corpus: Path, split: str, each: int, folder: Path, seed: int) -> None:
    """A folder for each genre, with links to `each` of its clips."""
    with (corpus / "clips.csv").open(encoding="utf-8") as file:
        clips = [clip for clip in csv.DictReader(file) if clip["path"].startswith(f"{split}/")]
    for genre in sorted({clip["genre"] for clip in clips} - {"speech", "noise"}):
        paths = [corpus / clip["path"] for clip in clips if clip["genre"] == genre]
        (folder / genre).mkdir(parents=True)
        for path in np.random.default_rng(seed).permutation(paths)[:each]:
            (folder / genre / path.name).symlink_to(path.resolve())


def main(corpus: Path, commands: list[str], draws: int) -> None:
    print("| Draw | Command | Per 3 s, % | Per clip, % | Training, s |\n|---|---|---|---|---|")
    for seed in range(draws):
        with tempfile.TemporaryDirectory() as scratch:
            crate, unheard, model = (Path(scratch, name) for name in ("crate", "unheard", "model.npz"))
            lay_out(corpus, "train", TRACKS, crate, seed)
            lay_out(corpus, "test", UNHEARD, unheard, seed)
            options = {"env": os.environ | {"XDG_CACHE_HOME": scratch}, "check": True, "capture_output": True}
            for command in commands:
                began = time.perf_counter()
                subprocess.run([command, "train", crate, "--out", model], **options)
                seconds = time.perf_counter() - began
                printed = subprocess.run([command, "evaluate", unheard, "--model", model], **options).stdout.decode()
                per_segment, per_clip = re.findall(r"([\d.]+)% +\(95%", printed)[:2]
                print(f"| {seed} | {command} | {per_segment} | {per_clip} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("commands", nargs="+")
    parser.add_argument("--draws", type=int, default=2)
    main(**vars(parser.parse_args()))
