"""Setting a series against another: which samples pair up, and what counts as a replicate."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from cryptbench.analysis import estimates
from cryptbench.analysis.series import Series
from cryptbench.results.manifest import Design


class Replicate(NamedTuple):
    """One independent observation: a round, or all the rounds of one start of the machines."""

    round: int  # its first
    start: int
    log: float


def compare(series: Series, baseline: Series, design: Design) -> estimates.Estimate:
    """Paired by round, where the two have any in common."""
    return from_pairs(paired_replicates(series, baseline, design), series, baseline, design)


def from_pairs(
    pairs: list[Replicate], series: Series, baseline: Series, design: Design
) -> estimates.Estimate:
    if not pairs:
        return estimates.quotient(own_estimate(series, design), own_estimate(baseline, design))
    estimate = estimates.paired([pair.log for pair in pairs], first_stage(pairs, design))
    return _with_time_outs(estimate, series, worse=series.timed_out, better=baseline.timed_out)


def own_estimate(series: Series, design: Design) -> estimates.Estimate:
    """Of the series' value, for a comparison without pairs."""
    estimate = estimates.paired(own_logs(series, design))
    return _with_time_outs(estimate, series, worse=series.timed_out, better=False)


def _with_time_outs(
    estimate: estimates.Estimate, series: Series, *, worse: bool, better: bool
) -> estimates.Estimate:
    lower, higher = (worse, better) if series.higher_is_better else (better, worse)
    return replace(estimate, may_be_lower=lower, may_be_higher=higher)


def paired_replicates(series: Series, baseline: Series, design: Design) -> list[Replicate]:
    """The log ratios of the rounds in which both have a sample."""
    theirs = baseline.logs_by_round
    starts = {trial.round: trial.start for trial, _ in reversed(series.samples)}
    pairs = [
        Replicate(number, starts[number], log - theirs[number])
        for number, log in series.logs_by_round.items()
        if number in theirs
    ]
    return _independent(pairs, design)


def own_logs(series: Series, design: Design) -> list[float]:
    if design.rounds_per_start is None:
        return [math.log(value) for _, value in series.samples]
    each = [Replicate(trial.round, trial.start, math.log(value)) for trial, value in series.samples]
    return [replicate.log for replicate in _independent(each, design)]


def first_stage(replicates: Iterable[Replicate], design: Design) -> list[float]:
    """The logs that decide the number of rounds; none when that number is fixed."""
    if design.precision is None or design.min_rounds in (None, design.max_rounds):
        return []
    return [each.log for each in replicates if each.round <= (design.min_rounds or 0)]


def _independent(replicates: list[Replicate], design: Design) -> list[Replicate]:
    if design.rounds_per_start is None:
        return replicates
    starts = defaultdict(list)
    for replicate in replicates:
        starts[replicate.start].append(replicate)
    return [min(own)._replace(log=fmean(each.log for each in own)) for own in starts.values()]
