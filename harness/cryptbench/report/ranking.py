"""Which of the cells that share a baseline are tied for best."""

import math
from collections.abc import Sequence

from cryptbench.analysis import estimates
from cryptbench.analysis.comparability import why_not_comparable
from cryptbench.analysis.pairing import compare
from cryptbench.analysis.series import Series
from cryptbench.results.manifest import Design


def why_not_ranked(field: Sequence[Series]) -> str | None:
    best = _best(field)
    if best.timed_out:
        return "the one with the best value also timed out"
    return next(filter(None, (why_not_comparable(rival, best) for rival in field)), None)


def tied_for_best(field: Sequence[Series], design: Design) -> list[Series]:
    """The best, and all that are not shown to be worse. Empty when that cannot be told."""
    best = _best(field)
    if why_not_ranked(field):
        return []
    # The best is picked after seeing the data, so any pair might have been the one tested.
    alpha = estimates.ALPHA / math.comb(len(field), 2)
    tied = []
    for rival in field:
        if rival.timed_out:
            continue
        if rival is not best:
            estimate = compare(rival, best, design)
            if estimate.p_value is None:
                return []
            verdict = estimates.judge(
                estimate,
                differs=estimate.p_value <= alpha,
                higher_is_better=bool(best.higher_is_better),
                margin=design.margin,
            )
            if verdict == "slower":
                continue
        tied.append(rival)
    return tied


def _best(field: Sequence[Series]) -> Series:
    return (max if field[0].higher_is_better else min)(field, key=lambda series: series.centre)
