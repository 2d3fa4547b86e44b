"""One run against another.

Their rounds were not interleaved, and in real time a host changes from run to run by more than
its rounds show. So there a cell is judged by its ratio to its baseline, in which the host cancels.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from cryptbench.analysis import estimates
from cryptbench.analysis.comparability import why_not_comparable
from cryptbench.analysis.differences import Difference, cell_differences
from cryptbench.analysis.estimates import Estimate, Verdict
from cryptbench.analysis.pairing import compare, own_estimate
from cryptbench.analysis.quantities import parse_unit
from cryptbench.analysis.series import Series, SeriesKey, collect
from cryptbench.analysis.units import display_unit, display_value
from cryptbench.results.manifest import Manifest
from cryptbench.results.records import Trial
from cryptbench.support.errors import InputError, suggest
from cryptbench_guest.contract.record import Status

BROKEN = ("failed", "invalid", "timeout")
ONE_START = "in real time a bare value is judged only over several fresh starts of both runs"


class Run(NamedTuple):
    manifest: Manifest
    trials: Sequence[Trial]


class Subject(NamedTuple):
    """What two runs must both have measured for a comparison."""

    where: str  # the host and the machine, as far as a run has several
    workload: str
    metric: str
    scheme: str

    @property
    def name(self) -> str:
        return " / ".join(filter(None, self))


Subjects = Mapping[Subject, Series]


@dataclass(frozen=True)
class Change:
    subject: Subject
    unit: str
    before: float | Status | None  # None: the run does not have it
    after: float | Status | None
    estimate: Estimate | None = None  # of after over before
    verdict: Verdict | None = None
    regression: bool = False
    withheld: str = ""  # why two values have no estimate
    of_ratios: bool = False  # the estimate is of the ratios to the baseline, not of the values
    is_reference: bool = False  # a baseline that only serves to judge others
    doubt: str = ""  # why a regression is not ruled out
    differences: Sequence[Difference] = ()  # in the workload's options and the volume's settings


def compare_runs(before: Run, after: Run, margin: float, metric: str | None = None) -> list[Change]:
    """The change in each cell's leading metric, or in the one named."""
    old, new = _by_subject(before, after)
    old, new = _with_causes(old, new), _with_causes(new, old)
    names = {subject.metric for subject in (*old, *new) if subject.metric}
    if metric is not None and metric not in names:
        raise InputError(f"Neither run has the metric '{metric}'. {suggest(metric, names)}")

    baselines = _common_baselines(old, new)
    changes = {
        subject: _change(subject, old, new, baselines) for subject in _chosen(old, new, metric)
    }
    family = {subject: change.estimate for subject, change in changes.items() if change.estimate}
    differing = estimates.significant(family)
    for subject, estimate in family.items():
        verdict = estimates.judge(
            estimate,
            differs=subject in differing,
            higher_is_better=bool(old[subject].higher_is_better),
            margin=margin,
        )
        regression = verdict == "slower" and abs(estimate.ratio - 1) > margin
        changes[subject] = replace(changes[subject], verdict=verdict, regression=regression)
    return [
        replace(change, doubt=_doubt(change, old.get(subject), margin))
        for subject, change in changes.items()
    ]


def _by_subject(*runs: Run) -> list[Subjects]:
    """A lone host or machine is matched whatever its name, since it may be what changed."""
    hosts = any(len({trial.host for trial in run.trials}) > 1 for run in runs)
    machines = any(len({trial.machine for trial in run.trials}) > 1 for run in runs)

    def subject(series: Series) -> Subject:
        _, host, cell = series.key.place
        where = ", ".join([host] * hosts + [cell.machine] * machines)
        return Subject(where, cell.workload, series.key.metric, cell.scheme)

    collected = (collect(run.trials, run.manifest).values() for run in runs)
    return [{subject(series): series for series in run} for run in collected]


def _common_baselines(old: Subjects, new: Subjects) -> dict[Subject, Subject]:
    """The baseline of each subject that has the same one in both runs."""

    def baselines(run: Subjects) -> dict[Subject, Subject]:
        by_key: dict[SeriesKey | None, Subject] = {series.key: s for s, series in run.items()}
        return {
            s: by_key[each.baseline_key] for s, each in run.items() if each.baseline_key in by_key
        }

    return dict(baselines(old).items() & baselines(new).items())


def _with_causes(run: Subjects, other: Subjects) -> Subjects:
    """Fill in what only the other run measured with the series that tells why this one did not."""
    causes = {s._replace(metric=""): series for s, series in run.items() if not series.samples}
    filled = {}
    for subject, series in other.items():
        cell = subject._replace(metric="")
        cause = causes.get(cell) or causes.get(cell._replace(workload=""))  # a failed proof
        if series.samples and subject not in run and cause:
            filled[subject] = cause
    return {**run, **filled}


def _chosen(old: Subjects, new: Subjects, metric: str | None) -> list[Subject]:
    """One subject a cell. A side that has figures knows best which metric leads."""
    found = [*old.items(), *new.items()]
    chosen: dict[Subject, Subject] = {}
    for subject, series in sorted(found, key=lambda item: not item[1].samples):
        if series.leading if metric is None else subject.metric == metric:
            chosen.setdefault(subject._replace(metric=""), subject)
    wanted = set(chosen.values())
    return [subject for subject in dict(found) if subject in wanted]


def _change(
    subject: Subject, before: Subjects, after: Subjects, baselines: Mapping[Subject, Subject]
) -> Change:
    old, new = before.get(subject), after.get(subject)
    unit = next((series.key.unit for series in (old, new) if series and series.samples), "")
    change = Change(subject, display_unit(unit), _shown(old, unit), _shown(new, unit))
    if not (old and new and old.samples):
        return change
    if not new.samples:
        return replace(change, regression=change.after in BROKEN and old.clock == new.clock)
    change = replace(change, differences=cell_differences(old, new))
    if reason := _obstacle((new, old)):
        return replace(change, withheld=reason)

    repeatable = old.clock == "counted" or parse_unit(unit).base == "B"
    if not repeatable and (baseline := baselines.get(subject)):
        old_base, new_base = before[baseline], after[baseline]
        if reason := _obstacle((new, new_base), (old, old_base), (new_base, old_base)):
            return replace(change, withheld=reason)
        over, under = (
            compare(*pair, pair[0].manifest.design) for pair in ((new, new_base), (old, old_base))
        )
        return replace(change, estimate=estimates.quotient(over, under), of_ratios=True)
    if not (repeatable or all(side.manifest.design.rounds_per_start for side in (old, new))):
        if new.timed_out:
            return replace(change, withheld="trials timed out")
        if subject in baselines.values():
            return replace(change, is_reference=True)
        return replace(change, withheld=ONE_START)
    over, under = (own_estimate(side, side.manifest.design) for side in (new, old))
    over = replace(over, log_ratio=over.log_ratio + math.log(_scale(new, unit)))
    return replace(change, estimate=estimates.quotient(over, under))


def _obstacle(*pairs: tuple[Series, Series]) -> str | None:
    for ours, theirs in pairs:
        if not (ours.samples and theirs.samples):
            return "the baseline has no usable trial"
        if reason := why_not_comparable(ours, theirs):
            return reason
        if not (ours.positive and theirs.positive):
            return "a sample is zero"
    return None


def _doubt(change: Change, old: Series | None, margin: float) -> str:
    if not (old and old.samples) or change.regression or change.is_reference:
        return ""
    if not (estimate := change.estimate):
        return change.withheld or f"it had a value, and is now {change.after or 'absent'}"
    if not estimate.interval:
        return "one sample gives no interval"
    if estimate.may_be_lower if old.higher_is_better else estimate.may_be_higher:
        return "trials timed out"
    low, high = estimate.interval
    may_be_worse = low < 1 - margin if old.higher_is_better else high > 1 + margin
    return "its interval reaches past the margin" if may_be_worse else ""


def _shown(series: Series | None, unit: str) -> float | Status | None:
    if series is None:
        return None
    if not series.samples:
        return series.chief_problem.status
    return display_value(series.centre * _scale(series, unit), unit)


def _scale(series: Series, unit: str) -> float:
    ours, wanted = parse_unit(series.key.unit), parse_unit(unit)
    if ours.base != wanted.base:
        raise InputError(
            f"{series.key.place.cell.workload} has its {series.key.metric} in '{unit}' in one run "
            f"and in '{series.key.unit}' in the other. Import both in units that convert."
        )
    return ours.scale / wanted.scale
