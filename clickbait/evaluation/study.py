"""Plans a study's runs, and carries out those that its folder does not hold yet."""

import hashlib
import sys
from concurrent.futures import BrokenExecutor, Executor, as_completed
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Dict, Iterator, List, Optional, Sequence

import cv2
import msgspec
from msgspec.structs import asdict, replace
from tqdm import tqdm

from clickbait.errors import ClickbaitError
from clickbait.evaluation.results import Runs
from clickbait.evaluation.scenario import Scenario
from clickbait.evaluation.simulation import Method, Run, simulate
from clickbait.evaluation.strategies import Strategy
from clickbait.evaluation.workers import available_cores, dask_workers, local_workers
from clickbait.files import write_atomically
from clickbait.networks.weights import sha256_of
from clickbait.session import Session
from clickbait.settings import Settings


@dataclass(frozen=True, eq=False)
class Job:
    scenario: Scenario
    strategy: Strategy
    settings: Settings
    method: Method
    file: Path  # where its run is kept; the name changes with whatever could change the run

    def read_run(self) -> Run:
        return msgspec.json.decode(self.file.read_bytes(), type=Run)

    def is_done(self) -> bool:
        try:
            return len(self.read_run().interactions) == len(self.scenario.train.boxes)
        except (FileNotFoundError, msgspec.DecodeError):
            return False


def plan(
    scenarios: Sequence[Scenario],
    strategies: Sequence[Strategy],
    settings: Settings,
    settings_learner: Optional[str],
    method: Method,
    runs: int,
    folder: Path,
) -> List[Job]:
    """With `settings_learner`, the backbone, weights and tracker in `settings` are for that learner alone."""
    names = [scenario.name for scenario in scenarios]
    for name in names:
        if names.count(name) > 1:
            raise ClickbaitError(f"two scenarios are named {name}; results go by name, so rename one folder")
    own_choices = replace(settings, backbone=None, weights=None, tracker=None)
    weights = Path(settings.weights).expanduser() if settings.weights else None
    weights_checksum = sha256_of(weights) if weights else None
    jobs = []
    for scenario in scenarios:
        for strategy in strategies:
            base = settings if settings_learner in (None, strategy.learner) else own_choices
            for seed in range(settings.seed, settings.seed + runs):
                chosen = strategy.configure(replace(base, seed=seed), len(scenario.train.boxes))
                facts = [scenario.train.fingerprint, scenario.test.fingerprint, method, *_deciding(chosen)]
                facts += [chosen.weights and weights_checksum, version("clickbait")]
                fingerprint = hashlib.sha256(msgspec.json.encode(facts)).hexdigest()[:12]
                file = folder / "runs" / scenario.name / f"{strategy.name}-seed{seed}-{fingerprint}.json"
                jobs.append(Job(scenario, strategy, chosen, method, file))
    return jobs


def complete(jobs: Sequence[Job], afresh: Sequence[Strategy], processes: Optional[int], dask: Optional[str]) -> Runs:
    """Carry out the jobs that have no stored run, and those of the strategies in `afresh`. Return every job's run."""
    waiting = [job for job in jobs if job.strategy in afresh or not job.is_done()]
    if waiting:
        _check(waiting)
        count = min(processes or available_cores(), len(waiting))
        with dask_workers(dask) if dask else local_workers(count) as workers:
            for job in waiting:
                job.file.parent.mkdir(parents=True, exist_ok=True)
                job.file.unlink(missing_ok=True)  # so that resuming never mixes old runs with redone ones
            _show_progress(_carry_out(waiting, workers), len(jobs) - len(waiting), len(jobs))
    runs: Runs = {}
    for job in jobs:
        runs.setdefault((job.scenario.name, job.strategy.name), {})[job.settings.seed] = job.read_run()
    return runs


def _check(jobs: Sequence[Job]) -> None:
    """Refuse missing weights and unknown names now, and download and export once, not in every worker."""
    for settings in {(job.settings.learner, job.settings.tracker): job.settings for job in jobs}.values():
        Session(settings)


def _carry_out(jobs: Sequence[Job], workers: Executor) -> Iterator[Job]:
    # Whole scenarios finish early, so a study that is cut short can still report on them. In each, long runs go first.
    names = list(dict.fromkeys(job.scenario.name for job in jobs))
    in_order = sorted(jobs, key=lambda job: (names.index(job.scenario.name), -job.strategy.batch_size))
    futures = {workers.submit(_work, job): job for job in in_order}
    try:
        for future in as_completed(futures):
            write_atomically(futures[future].file, msgspec.json.encode(future.result()))
            yield futures[future]
    except BrokenExecutor as error:
        raise ClickbaitError("a worker died, perhaps for lack of memory; resume with fewer --jobs") from error


def _show_progress(finished: Iterator[Job], stored: int, total: int) -> None:
    """A bar on a terminal, and a line for each run in a log too."""
    tqdm.write(f"{total - stored} runs to do" + (f"; {stored} are already stored" if stored else ""))
    bar = tqdm(finished, initial=stored, total=total, unit="run", disable=None, leave=False)
    for done, job in enumerate(bar, stored + 1):
        tqdm.write(f"[{done}/{total}] {job.scenario.name}, {job.strategy.name}, seed {job.settings.seed}")
        sys.stdout.flush()


def _work(job: Job) -> Run:
    # Sums depend on how they are split over threads, so one thread each makes the figures the same for any --jobs.
    cv2.setNumThreads(1)
    if job.strategy.learner == "gap":
        import torch

        torch.set_num_threads(1)
    return simulate(job.scenario, job.strategy, job.settings, job.method)


def _deciding(settings: Settings) -> List[Any]:
    """The settings that can change a run. The tables of the station, or of the other learner, cannot."""
    defaults = asdict(type(settings.tracking)())
    tracking: Dict[str, Any] = {
        key: value for key, value in asdict(settings.tracking).items() if value != defaults[key]
    }
    general = settings.backbone, settings.tracker, settings.device, settings.sensitivity, settings.seed
    return [*general, getattr(settings, settings.learner), tracking]
