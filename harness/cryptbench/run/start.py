"""Starts a new run, or takes up an interrupted one."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from cryptbench.experiment import dump, load, plan
from cryptbench.experiment.plan import Plan
from cryptbench.host import lock
from cryptbench.results.folder import ResultsFolder
from cryptbench.run import conditions, continuity, sizes
from cryptbench.run.concealing import concealer
from cryptbench.run.runner import Runner
from cryptbench.support import own_files
from cryptbench.support.errors import CryptbenchError, InputError
from cryptbench.testbeds.vm import labs, licence
from cryptbench.testbeds.vm.lab import Lab

RESULTS = Path("results")
LATEST = RESULTS / "latest"


def default_folder(planned: Plan) -> Path:
    name = re.sub(r"[^\w.-]+", "-", planned.experiment.name)[:60]
    return RESULTS / f"{datetime.now():%Y%m%d-%H%M%S}-{name}"


def new_run(planned: Plan, output: Path | None, *, once: bool = False) -> ResultsFolder:
    if output:
        ResultsFolder.require_unused(output)
    else:
        own_files.require_linkable(LATEST)
    with lock.exclusive():
        ready = labs.prepare(planned)
        labs.up(ready)
        licence.check(ready[0])
        manifest = conditions.manifest(ready)
        folder = ResultsFolder.create(output or default_folder(planned))
        folder = replace(folder, conceal=concealer(planned))
        dump.write(planned, manifest.clock, folder.experiment_file)
        folder.write_manifest(manifest)
        if not output:
            own_files.link(LATEST, Path(folder.path.name))
        _run(ready, folder, once)
    return folder


def resume(folder: ResultsFolder) -> None:
    manifest = folder.manifest()
    if not folder.experiment_file.exists():
        raise InputError(f"{folder.path} has no experiment.yaml, so there is no run to resume.")
    planned = plan.make(load.load(folder.experiment_file)).without(
        lambda machine: None if machine.label in manifest.machines else "it was left out"
    )
    _refuse_for(continuity.before_building(manifest, planned), folder)
    if not own_files.is_own(folder.experiment_file):
        _refuse_for("its experiment.yaml has changed", folder)
    with lock.exclusive():
        ready = labs.prepare(planned, all_hosts=False)
        _refuse_for(continuity.before_booting(manifest, ready), folder)
        labs.up(ready)
        licence.check(ready[0])
        _refuse_for(continuity.after_booting(manifest, ready), folder)
        folder.drop_torn_line()
        with _noting_the_resume(folder):
            _run(ready, replace(folder, conceal=concealer(planned)), once=False)


def _refuse_for(change: str | None, folder: ResultsFolder) -> None:
    if change:
        raise InputError(
            f"{change[0].upper()}{change[1:]}, so new trials would not be comparable with this "
            "run's. `cryptbench report` shows what it has. To start afresh: "
            f"cryptbench run {shlex.quote(str(folder.experiment_file))}"
        )


@contextmanager
def _noting_the_resume(folder: ResultsFolder) -> Iterator[None]:
    """Unless nothing was left to run."""
    size = folder.trials_file.stat().st_size
    note = f"The run was interrupted, and resumed at {conditions.now()}."
    try:
        yield
    finally:
        if folder.trials_file.stat().st_size > size:
            manifest = folder.manifest()
            folder.write_manifest(manifest.model_copy(update={"notes": [*manifest.notes, note]}))


def _run(ready: list[Lab], folder: ResultsFolder, once: bool) -> None:
    advice = (
        f"Finished trials are kept. To go on: cryptbench resume {shlex.quote(str(folder.path))}"
    )
    runner = Runner(ready, folder)
    try:
        runner.run_once() if once else runner.run()
    except KeyboardInterrupt:
        raise CryptbenchError(f"Interrupted. {advice}") from None
    except (CryptbenchError, OSError) as error:
        raise CryptbenchError(f"{error}\n{advice}") from None
    if grown := sizes.by_name(runner.plan, ready[0].clock, runner.journal.trials):
        dump.fix_sizes(folder.experiment_file, grown)
    for worker in runner.workers:
        worker.lab.resume_paused()
