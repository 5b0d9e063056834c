"""Targets for the suites to search for."""

from pathlib import Path

from benchmarks.footage import Footage
from benchmarks.harness import Bench

FOLLOWED_FRAMES = 40


def clicks_file(bench: Bench, footage: Footage, targets: int = 1) -> Path:
    """One dragged box for each target, on the first frame that shows the real one."""
    frame, box = footage.first_seen
    rows = [
        f"{frame},{each.x},{each.y},{each.w},{each.h},target {number}\n"
        for number, each in enumerate(footage.places(box, targets))
    ]
    path = bench.folder() / "clicks.csv"
    path.write_text("".join(["frame,x,y,w,h,target\n", *rows]))
    return path


def taught(bench: Bench, footage: Footage, targets: int = 1, *options: object) -> Path:
    path, stop = bench.folder() / "taught.target", footage.first_seen[0] + FOLLOWED_FRAMES
    clicks = clicks_file(bench, footage, targets)
    bench.cost_of("teach", footage.path, "--clicks", clicks, "--stop", stop, "-o", path, *options)
    return path
