"""Learns from one click for a long simulated flight, and shows that time, memory and the first view all hold."""

import os
import time

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does, before NumPy loads

import click
import psutil

from clickbait.records import Tag
from clickbait.session import Session
from clickbait.settings import Settings
from clickbait.sources.sim import Flight

_BLOCK_FRAMES = 1800  # one lap, so that every block holds the same work


@click.command()
@click.option("--frames", default=21_600, show_default=True)
def main(frames: int) -> None:
    flight, session = Flight(width=512, height=288), Session(Settings())
    first, box = flight.frame(0), flight.box(0)
    assert box is not None
    session.apply(Tag("click", "0", x=box.x, y=box.y), first)
    click.echo("frames  CPU ms a frame  memory MB  training events  score of the first view")
    cpu_s = 0.0
    for index in range(1, frames + 1):
        frame = flight.frame(index)
        cpu_s -= time.process_time()
        session.step(frame)
        cpu_s += time.process_time()
        if index % _BLOCK_FRAMES == 0:
            found = session.recognise(first).result.detections
            score = max((each.score for each in found if box.contains(each.x, each.y)), default=0)
            cpu_ms, memory_mb = cpu_s / _BLOCK_FRAMES * 1e3, psutil.Process().memory_info().rss / 1e6
            click.echo(f"{index:6} {cpu_ms:15.1f} {memory_mb:10.0f} {session.training_events:16} {score:24.2f}")
            cpu_s = 0.0


if __name__ == "__main__":
    main()
