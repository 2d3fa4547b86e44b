"""How many rounds a run needs, by Stein's two-stage rule."""

import math
from collections.abc import Iterator, Sequence

from cryptbench.analysis.estimates import critical_t, variance
from cryptbench.analysis.pairing import first_stage, paired_replicates
from cryptbench.analysis.series import collect, pooled
from cryptbench.results.manifest import Design
from cryptbench.results.records import Trial


def rounds_needed(trials: Sequence[Trial], design: Design) -> int:
    """The total of rounds at which every leading ratio has the precision asked for.

    Only the first `min_rounds` rounds count, so a resumed run gets the same answer.
    """
    least = design.min_rounds or 1
    most = max(design.max_rounds or least, least)
    if design.precision is None:
        return most
    step = design.rounds_per_start or 1
    half_width = math.log1p(design.precision)
    replicates = max(
        (_replicates_needed(logs, half_width) for logs in _first_stages(trials, design)), default=0
    )
    wanted = max(replicates, least / step)
    return max(least, step * math.ceil(min(wanted, most // step)))


def _first_stages(trials: Sequence[Trial], design: Design) -> Iterator[list[float]]:
    first = [t for t in trials if t.kind != "measure" or t.round <= (design.min_rounds or 1)]
    run = collect(pooled(first))
    for series in run.values():
        baseline = run.get(key) if (key := series.baseline_key) else None
        if not (series.leading and baseline and series.positive and baseline.positive):
            continue
        if logs := first_stage(paired_replicates(series, baseline, design), design):
            yield logs


def _replicates_needed(logs: Sequence[float], half_width: float) -> float:
    if len(logs) < 2 or half_width <= 0:
        return math.inf
    return variance(logs) * (critical_t(len(logs) - 1) / half_width) ** 2
