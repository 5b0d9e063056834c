"""Plans the paper's experiment, and gathers its runs."""

from functools import partial
from itertools import product
from pathlib import Path
from typing import List, Optional, Sequence

from msgspec.structs import replace

from clickbait.evaluation.jobs import Job, require_distinct
from clickbait.evaluation.results import Runs
from clickbait.evaluation.scenario import Scenario
from clickbait.evaluation.simulation import Method, Run, simulate
from clickbait.evaluation.strategies import Strategy
from clickbait.settings import Settings


def plan(
    scenarios: Sequence[Scenario],
    strategies: Sequence[Strategy],
    settings: Settings,
    settings_learner: Optional[str],
    method: Method,
    runs: int,
    folder: Path,
) -> List[Job[Run]]:
    """With `settings_learner`, the backbone, weights and tracker in `settings` are for that learner alone."""
    require_distinct([scenario.name for scenario in scenarios], "scenarios")
    own_choices = replace(settings, backbone=None, weights=None, tracker=None)
    jobs = []
    for scenario, strategy, seed in product(scenarios, strategies, range(settings.seed, settings.seed + runs)):
        base = settings if settings_learner in (None, strategy.learner) else own_choices
        chosen = strategy.configure(replace(base, seed=seed), len(scenario.train.boxes))
        work = partial(simulate, scenario, strategy, method=method)
        jobs.append(Job(scenario.name, strategy.name, chosen, work, Run, [scenario.fingerprint, method], folder))
    return jobs


def gather(jobs: Sequence[Job[Run]]) -> Runs:
    runs: Runs = {}
    for job in jobs:
        runs.setdefault((job.subject, job.strategy), {})[job.settings.seed] = job.read_run()
    return runs
