"""Every command that ends by itself, on a small input and on one ten times as large."""

from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.flying import flying
from benchmarks.footage import Footage
from benchmarks.harness import Bench, Figure
from benchmarks.teaching import clicks_file, taught

_SMALL_FRAMES = 40
_CUES_PER_S = 30

Words = list[object]


def run(bench: Bench) -> Iterator[Figure]:
    def once(what: str, *words: object, at_most: float | None = None) -> Figure:
        return Figure(what, bench.time_command(*words), "s", at_most=at_most)

    def growth(what: str, words_for: Callable[[int], Words]) -> Figure:
        small_s, large_s = (bench.time_command(*words_for(times)) for times in (1, 10))
        return Figure(what, large_s, "s", large_s / small_s, "a tenth of it", at_most=10)

    def frames(times: int) -> Footage:
        return with_boxes(bench.studio.footage(720, times * _SMALL_FRAMES))

    def out(name: str = "output") -> Words:
        return ["-o", bench.folder() / name]

    small = frames(1)
    target, (start, box) = taught(bench, small), small.first_seen
    yield once("--help", "--help", at_most=0.3)
    yield once("models", "models")
    yield once("doctor", "doctor", small.path, "--data", bench.folder(), "--target", target)
    yield once("scan, one frame", "scan", small.path, "--target", target, "--stop", 1, *out(), at_most=2)
    hour = bench.studio.footage(720, 3600 * bench.studio.frames_per_s)
    last = ["--start", len(hour.boxes) - 1]
    yield once("scan, the last frame of an hour", "scan", hour.path, "--target", target, *last, *out())
    yield once("targets list", "targets", "list", target)
    yield once("targets merge", "targets", "merge", target, taught(bench, small, 7), *out())

    many = f"{10 * _SMALL_FRAMES} frames of 720p"
    clicks, first = clicks_file(bench, small), ["--start", start, "--box", ",".join(map(str, box.corner_form))]
    yield growth(f"teach, {many}", lambda times: ["teach", frames(times).path, "--clicks", clicks, *out()])
    yield growth(f"track, {many}", lambda times: ["track", frames(times).path, *first, *out()])
    yield growth(f"benchmark, {many}", lambda times: ["benchmark", frames(times).path, *out()])
    scenarios = {times: bench.folder() / "scenario" for times in (1, 10)}
    yield growth(f"cut, {many}", lambda times: ["cut", frames(times).path, "--pairs", 4, "-o", scenarios[times]])
    for strategy in ("instant", "eer-assl"):
        options = ["--strategy", strategy, "--runs", 1, *(["--noise", 0.2] if strategy == "eer-assl" else [])]
        yield growth(
            f"replay, {strategy}, {many}", lambda times, more=options: ["replay", scenarios[times], *more, *out()]
        )
    yield once("pretrain, two visits to two videos", "pretrain", small.path, frames(10).path, "--cycles", 2, *out())
    yield once(f"questions, {many}", "questions", frames(10).path, "--runs", 1, *out())
    yield growth("telemetry, an hour's subtitles", lambda times: ["telemetry", subtitles(bench, times * 360)])
    yield from recorded_flights(bench, frames(10))


def recorded_flights(bench: Bench, footage: Footage) -> Iterator[Figure]:
    data = bench.folder()
    with bench.station("--data", data) as api, flying(bench, api, footage.path) as sortie:
        for _ in sortie.moments():
            sortie.click_what_is_not_followed(footage, targets=1)
    yield Figure("flights list", bench.time_command("flights", "list", "--data", data), "s")
    for action in ("replay", "coco"):
        seconds = bench.time_command("flights", action, "--data", data, "-o", bench.folder() / action)
        yield Figure(f"flights {action}, the same flight", seconds, "s")


def with_boxes(footage: Footage) -> Footage:
    rows = (",".join(map(str, box.corner_form)) if box else "NaN,NaN,NaN,NaN" for box in footage.boxes)
    footage.path.with_suffix(".txt").write_text("\n".join(rows))
    return footage


def subtitles(bench: Bench, seconds: int) -> Path:
    """As a DJI Mavic 3 writes them."""

    def clock(cue: int) -> str:
        whole_s, ms = divmod(cue * 1000 // _CUES_PER_S, 1000)
        return f"{whole_s // 3600:02}:{whole_s // 60 % 60:02}:{whole_s % 60:02},{ms:03}"

    path = bench.folder() / "flight.srt"
    path.write_text(
        "".join(
            f"{cue + 1}\n{clock(cue)} --> {clock(cue + 1)}\n[iso: 100] [focal_len: 24.00] "
            f"[latitude: {47 + cue * 1e-6:.6f}] [longitude: 9.042000] [rel_alt: 50.000 abs_alt: 480.000]\n\n"
            for cue in range(seconds * _CUES_PER_S)
        )
    )
    return path
