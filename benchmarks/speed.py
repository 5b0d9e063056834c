"""Times the daemon, a click and `scan` on one flight, and prints each as a ratio to the paper's loop."""

import json
import os
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does, before NumPy loads

import click
import httpx
import psutil
from tabulate import tabulate

from clickbait.boxes import read_boxes
from clickbait.records import Box, Tag
from clickbait.session import Session
from clickbait.settings import Settings
from clickbait.sources import read_frames

COMMAND = [sys.executable, "-m", "clickbait"]
Boxes = list[Box | None]


def run(*words: object) -> float:
    started_s = time.perf_counter()
    subprocess.run([*COMMAND, *map(str, words)], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started_s


@contextmanager
def station(folder: Path) -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    words = [*COMMAND, "station", "--port", str(port), "--data", str(folder / "station")]
    headers = {"Authorization": f"Bearer {os.environ['CLICKBAIT_TOKEN']}"}
    with (
        subprocess.Popen(words, stdout=subprocess.DEVNULL) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}/api", headers=headers, trust_env=False) as api,
    ):
        try:
            while process.poll() is None:
                with suppress(httpx.TransportError):
                    api.get("/vehicles")
                    break
                time.sleep(0.1)
            yield api
        finally:
            process.terminate()


def fly(video: Path, boxes: Boxes, options: list[str]) -> dict[str, float]:
    """Click whenever the tracker is not following. Frames before it first follows are not counted."""
    with tempfile.TemporaryDirectory() as scratch, station(Path(scratch)) as api:
        link = f"ws://127.0.0.1:{api.base_url.port}"
        words = [*COMMAND, "fly", str(video), "--station", link, "--data", scratch, "--unpaced", *options]
        marks: dict[int, float] = {}
        clicks, clicked_s, peak_mb = 0, 0.0, 0.0
        with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as daemon:
            while daemon.poll() is None:
                with suppress(psutil.Error):
                    peak_mb = max(peak_mb, psutil.Process(daemon.pid).memory_info().rss / 1e6)
                for vehicle in api.get("/vehicles").json():
                    latest, targets = vehicle["latest"], (vehicle["status"] or {}).get("targets")
                    box = latest and boxes[latest["frame"]]
                    if latest and targets and targets[0]["tracking"] == "following":
                        marks.setdefault(latest["frame"], time.perf_counter())
                    elif box and time.perf_counter() > clicked_s + 1.5:
                        tag = {"frame_id": latest["frame_id"], "x": box.x, "y": box.y}
                        api.post(f"/vehicles/{vehicle['id']}/tags", json=tag).raise_for_status()
                        clicks, clicked_s = clicks + 1, time.perf_counter()
                time.sleep(0.25 if len(marks) > 40 else 0.05)  # asking costs the cores that are being timed
            assert daemon.stdout is not None
            summary = dict(pair.split("=") for pair in daemon.stdout.read().splitlines()[-1].split())
    if len(marks) < 2:
        raise click.ClickException("the flight ended before the target was followed; use a longer one")
    first, last = min(marks), max(marks)
    frames_per_s = (last - first) / (marks[last] - marks[first])
    events_per_s = frames_per_s * min(1, int(summary["training_events"]) / (len(boxes) - first))
    return {"frames_per_s": frames_per_s, "events_per_s": events_per_s, "clicks": clicks, "peak_mb": peak_mb}


def time_clicks(video: Path, boxes: Boxes) -> tuple[float, float]:
    """Median seconds for a click every 25 frames of a tracked flight: in all, and outside the trunk."""
    session, in_trunk_s = Session(Settings()), [0.0]

    def timed(method: Any) -> Any:
        def call(images: Any) -> Any:
            started_s = time.perf_counter()
            maps = method(images)
            in_trunk_s[0] += time.perf_counter() - started_s
            return maps

        return call

    trunk = session.learner.trunk  # type: ignore[attr-defined]
    trunk.frames, trunk.crops, trunk.close_ups = map(timed, (trunk.frames, trunk.crops, trunk.close_ups))
    whole_s, own_s = [], []
    for frame, box in zip(read_frames(video), boxes, strict=True):
        session.step(frame)
        if box and frame.index % 25 == 0:
            in_trunk_s[0], started_s = 0.0, time.perf_counter()
            target_id = session.apply(Tag(str(frame.index), "", x=box.x, y=box.y), frame)
            # The judge is solved on first use, and that is part of the update.
            session.learner.match(frame.image, target_id, box)  # type: ignore[attr-defined]
            whole_s.append(time.perf_counter() - started_s)
            own_s.append(whole_s[-1] - in_trunk_s[0])
    return statistics.median(whole_s), statistics.median(own_s)


def random_googlenet(path: Path) -> None:
    program = "import sys, torch, torchvision as v; net = v.models.googlenet(init_weights=False);"
    program += "torch.save(net.state_dict(), sys.argv[1])"
    subprocess.run([sys.executable, "-c", program, str(path)], check=True)


@click.command()
@click.argument("video", type=click.Path(exists=True, path_type=Path))
@click.option("--peer", type=click.Path(exists=True), required=True, help="paper_loop.py")
def main(video: Path, peer: str) -> None:
    """VIDEO has its boxes in a .txt beside it."""
    os.environ["CLICKBAIT_TOKEN"] = secrets.token_urlsafe()
    boxes = read_boxes(video.with_suffix(".txt"))
    first = next(index for index, box in enumerate(boxes) if box)
    peer_environment = {key: value for key, value in os.environ.items() if key != "OPENBLAS_NUM_THREADS"}
    paper = json.loads(subprocess.check_output([sys.executable, peer], env=peer_environment))
    with tempfile.TemporaryDirectory() as scratch:
        clicks, target, weights = (Path(scratch) / name for name in ("clicks.csv", "a.target", "random.pth"))
        clicks.write_text(f"frame,x,y\n{first},{boxes[first].x},{boxes[first].y}\n")  # type: ignore[union-attr]
        run("teach", video, "--clicks", clicks, "--stop", first + 1, "-o", target)
        instant = fly(video, boxes, ["--target", str(target)])
        scan = ["scan", video, "--target", target, "-o", Path(scratch) / "scan.jsonl"]
        start_s = run(*scan, "--stop", 1)
        scan_s = (run(*scan) - start_s) / (len(boxes) - 1)
        random_googlenet(weights)
        gap = fly(video, boxes, ["--config", "paper", "--weights", str(weights)])
    click_s, click_own_s = time_clicks(video, boxes)

    loop = paper["fps_while_learning"]
    rows = [("the paper's loop", f"{loop:.1f} frames/s; {paper['train_s'] * 1e3:.0f} ms a training step", "")]
    for name, flown in (("instant", instant), ("gap, GoogLeNet", gap)):
        figures = "{frames_per_s:.1f} frames/s; {events_per_s:.1f} events/s; {clicks} clicks; {peak_mb:.0f} MB"
        rows.append(
            (f"fly --unpaced, {name}", figures.format(**flown), f"{flown['frames_per_s'] / loop:.1f}x its rate")
        )
    for name, seconds in (("a click, outside the trunk", click_own_s), ("a click, in all", click_s)):
        rows.append((name, f"{seconds * 1e3:.1f} ms", f"{seconds / paper['train_s']:.3f} of its training step"))
    rows.append(("scan", f"{scan_s * 1e3:.1f} ms a frame", f"{paper['recognise_s'] / scan_s:.1f}x its recognition"))
    rows.append(("scan of one frame; --help", f"{start_s:.2f} s; {run('--help'):.2f} s", ""))
    click.echo(tabulate(rows, headers=["What", "Measured", "Against the paper's loop"]))


if __name__ == "__main__":
    main()
