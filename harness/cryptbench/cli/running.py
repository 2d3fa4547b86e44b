"""The commands that measure."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cryptbench.cli.arguments import ExperimentName, ImageName, Output, Scale, ScaleOption, plan_of
from cryptbench.cli.results import finish
from cryptbench.support.console import out
from cryptbench.support.errors import CryptbenchError

if TYPE_CHECKING:
    from cryptbench.results.folder import ResultsFolder


def run(
    experiment: ExperimentName = "quick", output: Output = None, scale: ScaleOption = Scale.REDUCED
) -> None:
    """Run an experiment, bringing up whatever is missing."""
    planned = plan_of(experiment, scale)
    from cryptbench.run.start import new_run

    folder = new_run(planned, output)
    finish(folder)
    _require_no_failure(folder)


def resume(folder: Annotated[Path, typer.Argument(help="An interrupted run's folder.")]) -> None:
    """Complete an interrupted run. Only a round that was cut runs again."""
    from cryptbench.results.folder import ResultsFolder
    from cryptbench.run import start

    results = ResultsFolder(folder)
    start.resume(results)
    finish(results)
    _require_no_failure(results)


def selftest(
    image: ImageName,
    output: Output = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Each scheme and workload once, without variants.")
    ] = False,
    only: Annotated[
        list[str] | None, typer.Option(help="Only this scheme or workload. May be repeated.")
    ] = None,
) -> None:
    """Prove every scheme and cipher of an image, and run every workload, tiny."""
    from cryptbench.results.folder import ResultsFolder
    from cryptbench.run import selftest as suite
    from cryptbench.run import selftest_report, start

    planned = suite.plan_for(image, quick, only or [])
    folder = ResultsFolder(output or start.default_folder(planned))
    ResultsFolder.require_unused(folder.path)
    stopped_by = ""
    try:
        start.new_run(planned, folder.path, once=True)
        counts = Counter(trial.status for trial in folder.trials())
        out.print(", ".join(f"{count} {status}" for status, count in counts.most_common()))
    except BaseException as error:
        stopped_by = f"{type(error).__name__}: {error}"
        raise
    finally:
        file = selftest_report.write(planned, folder, stopped_by)
        out.print(f"For a bug report: {file}", soft_wrap=True)
    _require_no_failure(folder, ("failed", "timeout", "invalid"))


def _require_no_failure(
    folder: "ResultsFolder", statuses: tuple[str, ...] = ("failed", "timeout")
) -> None:
    trials = folder.trials()
    if failed := [trial for trial in trials if trial.status in statuses]:
        raise CryptbenchError(
            f"{len(failed)} of {len(trials)} trials failed. The first is {failed[0].id}: "
            f"{failed[0].reason}"
        )
    if not any(trial.status == "ok" and trial.kind != "warmup" for trial in trials):
        raise CryptbenchError("No trial could run. The reasons are above.")
