"""How many rounds a run needs, by Stein's two-stage rule."""

import math
from collections.abc import Iterator, Sequence

from cryptbench.analysis.comparability import why_not_comparable
from cryptbench.analysis.estimates import critical_t, variance
from cryptbench.analysis.pairing import compare, first_stage, paired_replicates
from cryptbench.analysis.series import Series, collect, pooled
from cryptbench.results.manifest import Manifest
from cryptbench.results.records import Trial


def rounds_needed(trials: Sequence[Trial], manifest: Manifest) -> int:
    """The total of rounds at which every leading ratio has the precision asked for.

    Only the first `min_rounds` rounds count, so a resumed run gets the same answer.
    """
    design = manifest.design
    least = design.min_rounds or 1
    most = max(design.max_rounds or least, least)
    if design.precision is None:
        return most
    step = design.rounds_per_start or 1
    half_width = math.log1p(design.precision)
    replicates = max(
        (_replicates_needed(logs, half_width) for logs in _first_stages(trials, manifest)),
        default=0,
    )
    wanted = max(replicates, least / step)
    return max(least, step * math.ceil(min(wanted, most // step)))


def why_stopped(trials: Sequence[Trial], manifest: Manifest) -> str:
    """How the final intervals stand to the precision asked for, to end "Stopped after N rounds"."""
    design = manifest.design
    intervals = [compare(*pair, design).interval for pair in _leading_pairs(trials, manifest)]
    if not intervals:
        return "there is no ratio that more rounds would sharpen"
    widest = (1 + (design.precision or 0)) ** 2
    if not (wide := sum(not ends or ends[1] > ends[0] * widest for ends in intervals)):
        return "precise enough"
    done = max(trial.round for trial in trials)
    at_limit = done + (design.rounds_per_start or 1) > (design.max_rounds or 0)
    cause = "the most allowed" if at_limit else "as many as the first rounds called for"
    return f"{cause}, with {wide} of {len(intervals)} ratios less precise than asked for"


def _leading_pairs(trials: Sequence[Trial], manifest: Manifest) -> Iterator[tuple[Series, Series]]:
    run = collect(pooled(trials), manifest)
    for series in run.values():
        baseline = run.get(key) if (key := series.baseline_key) else None
        if series.leading and baseline:
            usable = all(side.samples and side.positive for side in (series, baseline))
            if usable and not why_not_comparable(series, baseline):
                yield series, baseline


def _first_stages(trials: Sequence[Trial], manifest: Manifest) -> Iterator[list[float]]:
    design = manifest.design
    first = [t for t in trials if t.kind != "measure" or t.round <= (design.min_rounds or 1)]
    for series, baseline in _leading_pairs(first, manifest):
        if logs := first_stage(paired_replicates(series, baseline, design), design):
            yield logs


def _replicates_needed(logs: Sequence[float], half_width: float) -> float:
    if len(logs) < 2 or half_width <= 0:
        return math.inf
    return variance(logs) * (critical_t(len(logs) - 1) / half_width) ** 2
