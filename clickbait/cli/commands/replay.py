"""`clickbait replay`"""

from pathlib import Path
from typing import TYPE_CHECKING, Optional, Tuple

import click

from clickbait.cli.options import EXISTING, with_settings

if TYPE_CHECKING:
    from clickbait.settings import Settings

_COUNT = click.IntRange(min=1)


@click.command()
@click.argument("scenarios", metavar="SCENARIO...", nargs=-1, required=True, type=EXISTING)
@click.option("--strategy", "names", multiple=True, metavar="NAME", help="Repeatable; by default all seven.")
@click.option("--runs", type=click.IntRange(1, 1000), default=3, show_default=True, help="Runs of each, by seed.")
@click.option("-o", "--output", type=click.Path(file_okay=False, path_type=Path), required=True, help="A folder.")
@click.option("--every", type=_COUNT, default=5, show_default=True, help="Frames between tests; the paper's is 1.")
@click.option("--test-frames", type=click.IntRange(min=2), help="Test on this many frames, not all.")
@click.option("--click-error", type=click.FloatRange(0, 0.5), default=0.0, help="Miss by up to this part of the box.")
@click.option("--noise", "noises", type=click.FloatRange(0, 1), multiple=True, help="Wrong labels; 0, 0.2 and 0.4.")
@click.option("--jobs", "-j", "processes", type=_COUNT, help="Runs at once; by default one for each core.")
@click.option("--dask", metavar="ADDRESS", help="Run on this Dask scheduler's workers instead.")
@click.option("--redo", multiple=True, metavar="NAME", help="Run this strategy afresh, though its runs are stored.")
@click.option("--learner", metavar="NAME", help="The one learner that --backbone, --weights and --tracker are for.")
@with_settings("backbone", "weights", "tracker", "sensitivity", "seed")
def command(
    scenarios: Tuple[Path, ...],
    names: Tuple[str, ...],
    runs: int,
    output: Path,
    every: int,
    test_frames: Optional[int],
    click_error: float,
    noises: Tuple[float, ...],
    processes: Optional[int],
    dask: Optional[str],
    redo: Tuple[str, ...],
    learner: Optional[str],
    settings: "Settings",
) -> None:
    """Replay the paper's experiment with a simulated operator.

    A SCENARIO is a folder made by `clickbait cut`. The strategies are offline, semi-online, localized-b2,
    localized-b8, flow-b2, flow-b8 and instant; with --learner and no --strategy, that learner's.
    The same command again resumes an interrupted study.

    The strategies ssl, incremental-assl and eer-assl make a study of their own: self-training from a stream in which
    the share --noise of the labels is wrong. For them, --every counts bins.
    """
    from clickbait.evaluation import require_ground_python

    require_ground_python()
    from msgspec.structs import replace

    from clickbait.errors import ClickbaitError
    from clickbait.evaluation import study
    from clickbait.evaluation.jobs import complete
    from clickbait.evaluation.noisy import report as noisy_report
    from clickbait.evaluation.noisy import study as noisy_study
    from clickbait.evaluation.report import write_report
    from clickbait.evaluation.results import summarise, write_results
    from clickbait.evaluation.scenario import load_scenario
    from clickbait.evaluation.simulation import Method
    from clickbait.evaluation.strategies import choose_strategies
    from clickbait.evaluation.tabulation import as_text
    from clickbait.settings import Settings

    method = Method(every, test_frames, click_error)
    if noises or set(names) & set(noisy_study.STRATEGIES):
        if not {*names, *redo} <= set(noisy_study.STRATEGIES) or click_error:
            raise ClickbaitError(
                f"{', '.join(noisy_study.STRATEGIES)} and --noise make a study of their own, "
                "without the other strategies or --click-error"
            )
        plan, settings = (
            noisy_study.Plan(names, noises, runs, method, redo),
            replace(settings, learner=learner or settings.learner),
        )
        rows = noisy_study.carry_out(list(map(load_scenario, scenarios)), plan, settings, output, processes, dask)
        noisy_report.write_report(rows, settings.learner, method, output)
        click.echo(f"{noisy_report.as_text(rows)}\n\nWrote {output / 'noise.json'} and {output / 'noise.html'}")
        return

    strategies = choose_strategies(names, learner)
    afresh = [each.name for each in choose_strategies(redo)] if redo else []
    # A profile that picks a learner, as paper.toml does, has picked its backbone and tracker for that learner.
    settings_learner = learner or (settings.learner if settings.learner != Settings().learner else None)
    jobs = study.plan(list(map(load_scenario, scenarios)), strategies, settings, settings_learner, method, runs, output)
    complete(jobs, afresh, processes, dask)
    results = summarise(study.gather(jobs), method)
    write_results(output / "results.json", results)
    write_report(output / "report.html", results)
    click.echo(f"{as_text(results)}\n\nWrote {output / 'results.json'} and {output / 'report.html'}")
