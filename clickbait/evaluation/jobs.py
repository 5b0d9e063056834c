"""The runs of a study. Each is kept in a file, and only those that the folder does not hold yet are carried out."""

import hashlib
import sys
from concurrent.futures import BrokenExecutor, Executor, as_completed
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Callable, Generic, Iterable, Iterator, List, Optional, Sequence, Type, TypeVar

import cv2
import msgspec
from msgspec.structs import asdict
from tqdm import tqdm

from clickbait.errors import ClickbaitError
from clickbait.evaluation.workers import available_cores, dask_workers, local_workers
from clickbait.files import write_atomically
from clickbait.networks.weights import sha256_of
from clickbait.session import Session
from clickbait.settings import Settings

Run = TypeVar("Run")


@dataclass(frozen=True, eq=False)
class Job(Generic[Run]):
    subject: str  # the scenario's or video's name
    strategy: str
    settings: Settings
    simulate: Callable[[Settings], Run]  # sent to a worker, so it must pickle
    run_type: Type[Run]
    facts: Sequence[Any]  # besides the settings, whatever could change the run
    folder: Path

    @cached_property
    def file(self) -> Path:
        """Where its run is kept. The name changes with whatever could change the run."""
        facts = [self.facts, _deciding(self.settings), version("clickbait")]
        fingerprint = hashlib.sha256(msgspec.json.encode(facts)).hexdigest()[:12]
        return self.folder / "runs" / self.subject / f"{self.strategy}-seed{self.settings.seed}-{fingerprint}.json"

    def read_run(self) -> Run:
        return msgspec.json.decode(self.file.read_bytes(), type=self.run_type)

    def is_done(self) -> bool:
        try:
            self.read_run()
        except (FileNotFoundError, msgspec.DecodeError):
            return False
        return True


def require_distinct(names: Sequence[str], kind: str) -> None:
    for name in names:
        if names.count(name) > 1:
            raise ClickbaitError(f"two {kind} are named {name}; results go by name, so rename one")


def complete(jobs: Sequence[Job[Any]], afresh: Iterable[str], processes: Optional[int], dask: Optional[str]) -> None:
    """Carry out the jobs that have no stored run, and those of the strategies in `afresh`."""
    redone = set(afresh)
    waiting = [job for job in jobs if job.strategy in redone or not job.is_done()]
    if not waiting:
        return
    # Refuse missing weights and unknown names now, and download and export once, not in every worker.
    for settings in {(job.settings.learner, job.settings.tracker): job.settings for job in waiting}.values():
        Session(settings)
    with dask_workers(dask) if dask else local_workers(min(processes or available_cores(), len(waiting))) as workers:
        for job in waiting:
            job.file.unlink(missing_ok=True)  # so that resuming never mixes old runs with redone ones
        _show_progress(_carry_out(waiting, workers), len(jobs) - len(waiting), len(jobs))


def _carry_out(jobs: Sequence[Job[Any]], workers: Executor) -> Iterator[Job[Any]]:
    # Whole subjects finish early, so a study that is cut short can still report on them. In each, long runs go first.
    names = list(dict.fromkeys(job.subject for job in jobs))
    in_order = sorted(jobs, key=lambda job: (names.index(job.subject), -job.settings.gap.batch_size))
    futures = {workers.submit(_work, job.simulate, job.settings): job for job in in_order}
    try:
        for future in as_completed(futures):
            write_atomically(futures[future].file, msgspec.json.encode(future.result()))
            yield futures[future]
    except BrokenExecutor as error:
        raise ClickbaitError("a worker died, perhaps for lack of memory; resume with fewer --jobs") from error


def _show_progress(finished: Iterator[Job[Any]], stored: int, total: int) -> None:
    """A bar on a terminal, and a line for each run in a log too."""
    tqdm.write(f"{total - stored} runs to do" + (f"; {stored} are already stored" if stored else ""))
    bar = tqdm(finished, initial=stored, total=total, unit="run", disable=None, leave=False)
    for done, job in enumerate(bar, stored + 1):
        tqdm.write(f"[{done}/{total}] {job.subject}, {job.strategy}, seed {job.settings.seed}")
        sys.stdout.flush()


def _work(simulate: Callable[[Settings], Run], settings: Settings) -> Run:
    # Sums depend on how they are split over threads, so one thread each makes the figures the same for any --jobs.
    cv2.setNumThreads(1)
    if settings.learner == "gap":
        import torch

        torch.set_num_threads(1)
    return simulate(settings)


def _deciding(settings: Settings) -> List[Any]:
    """The settings that can change a run. The tables of the station, or of the other learner, cannot."""
    defaults = asdict(type(settings.tracking)())
    tracking = {key: value for key, value in asdict(settings.tracking).items() if value != defaults[key]}
    weights = Path(settings.weights).expanduser() if settings.weights else None
    checksum = weights and _checksum(weights, weights.stat().st_mtime_ns)
    general = settings.backbone, checksum, settings.tracker, settings.device, settings.sensitivity, settings.seed
    return [*general, getattr(settings, settings.learner, None), tracking, settings.self_training]


@lru_cache(maxsize=4)
def _checksum(path: Path, modified_ns: int) -> str:
    return sha256_of(path)
