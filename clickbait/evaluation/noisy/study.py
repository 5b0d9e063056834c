"""Plans a run of each strategy at each level of noise, and gathers them."""

from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import List, Optional, Sequence, get_args

from msgspec import Struct
from msgspec.structs import replace

from clickbait.evaluation.jobs import Job, complete, require_distinct
from clickbait.evaluation.noisy.simulation import Run, simulate
from clickbait.evaluation.scenario import Scenario
from clickbait.evaluation.simulation import Method
from clickbait.settings import Settings, self_training

STRATEGIES = get_args(self_training.Method)
_NOISES = (0.0, 0.2, 0.4)


@dataclass(frozen=True)
class Plan:
    strategies: Sequence[str]  # none is all
    noises: Sequence[float]  # likewise
    runs: int
    method: Method
    afresh: Sequence[str]  # strategies whose stored runs are not reused


class Row(Struct, frozen=True):
    scenario: str
    strategy: str
    noise: float
    seed: int
    run: Run


def carry_out(
    scenarios: Sequence[Scenario],
    plan: Plan,
    settings: Settings,
    folder: Path,
    processes: Optional[int],
    dask: Optional[str],
) -> List[Row]:
    require_distinct([scenario.name for scenario in scenarios], "scenarios")
    settings = replace(settings, tracker="none", gap=replace(settings.gap, undo_tags=0))
    strategies = [each for each in STRATEGIES if each in (plan.strategies or STRATEGIES)]
    seeds = range(settings.seed, settings.seed + plan.runs)
    noise_of = {}
    for scenario, strategy, noise, seed in product(scenarios, strategies, sorted(set(plan.noises or _NOISES)), seeds):
        own = replace(settings.self_training, mode="learn", method=strategy, frames_per_question=0, states=0)
        chosen, facts = replace(settings, seed=seed, self_training=own), [scenario.fingerprint, plan.method, noise]
        work = partial(simulate, scenario, noise=noise, method=plan.method)
        noise_of[Job(scenario.name, strategy, chosen, work, Run, facts, folder)] = noise
    complete(list(noise_of), plan.afresh, processes, dask)
    return [Row(job.subject, job.strategy, noise, job.settings.seed, job.read_run()) for job, noise in noise_of.items()]
