"""Intervals and verdicts for ratios, worked out on a log scale."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import Literal, TypeVar

# The functions behind scipy.stats.t, without its overhead on each of thousands of calls.
from scipy.special import stdtr, stdtrit

Verdict = Literal["slower", "faster", "equivalent", "inconclusive"]
Key = TypeVar("Key", bound=Hashable)

ALPHA = 0.05
LARGEST_LOG = 700  # exp() overflows soon after
OUTLIER_SCORE = 3.5
MAD_TO_DEVIATION = 1.4826
FEWEST_FOR_OUTLIERS = 5


@dataclass(frozen=True)
class Estimate:
    """A log ratio, with its standard error where there are samples enough."""

    log_ratio: float
    error: float | None = None
    degrees: float = 0
    # A trial that timed out is the worst sample, and has no figure. The truth may then lie any
    # distance from the interval, on that side.
    may_be_lower: bool = False
    may_be_higher: bool = False

    @property
    def ratio(self) -> float:
        return _exp(self.log_ratio)

    @property
    def interval(self) -> tuple[float, float] | None:
        return self.bounds(ALPHA)

    def bounds(self, alpha: float) -> tuple[float, float] | None:
        if self.error is None:
            return None
        half_width = critical_t(self.degrees, alpha) * self.error
        return _exp(self.log_ratio - half_width), _exp(self.log_ratio + half_width)

    def reach(self, alpha: float = ALPHA) -> tuple[float, float]:
        """Where the true ratio may lie, time-outs included."""
        low, high = self.bounds(alpha) or (0, math.inf)
        return 0 if self.may_be_lower else low, math.inf if self.may_be_higher else high

    @property
    def p_value(self) -> float | None:
        if self.error is None:
            return None
        if self.error == 0:
            return 0 if self.log_ratio else 1
        return 2 * float(stdtr(self.degrees, -abs(self.log_ratio) / self.error))


def critical_t(degrees: float, alpha: float = ALPHA) -> float:
    return float(stdtrit(degrees, 1 - alpha / 2))


def variance(values: Sequence[float]) -> float:
    if min(values) == max(values):
        return 0
    mean = fmean(values)
    return math.fsum((value - mean) ** 2 for value in values) / (len(values) - 1)


def paired(log_ratios: Sequence[float], first_stage: Sequence[float] = ()) -> Estimate:
    """A t interval, or Stein's when a first stage decided how many pairs there are."""
    if len(log_ratios) < 2:
        return Estimate(log_ratios[0])
    mean, count = fmean(log_ratios), len(log_ratios)
    candidates = [
        Estimate(mean, math.sqrt(variance(spread) / count), len(spread) - 1)
        for spread in (first_stage, log_ratios)
        if len(spread) > 1
    ]
    # Stein's interval trusts the first rounds alone. Where skewed noise or a busier host makes
    # the later ones belie them, the ordinary interval is the wider, and it is the one to believe.
    return max(candidates, key=lambda each: critical_t(each.degrees) * (each.error or 0))


def quotient(over: Estimate, under: Estimate) -> Estimate:
    """Of independent estimates, with Welch's interval: their spreads need not be equal."""
    error, degrees = None, 0.0
    if over.error is not None and under.error is not None:
        error = math.hypot(over.error, under.error)
        weight = over.error**4 / over.degrees + under.error**4 / under.degrees
        degrees = error**4 / weight if weight else 1
    lower, higher = (
        over.may_be_lower or under.may_be_higher,
        over.may_be_higher or under.may_be_lower,
    )
    return Estimate(over.log_ratio - under.log_ratio, error, degrees, lower, higher)


def family_risk(families: int) -> float:
    """The leading metrics have half of a run's risk, so that many others do not drown them."""
    return ALPHA / families


def significant(family: Mapping[Key, Estimate], alpha: float = ALPHA) -> set[Key]:
    """Holm's method: the differences that stand after correcting for their number."""
    p_values = {key: p for key, estimate in family.items() if (p := estimate.p_value) is not None}
    found = set()
    for rank, key in enumerate(sorted(p_values, key=p_values.__getitem__)):
        if p_values[key] > alpha / (len(p_values) - rank):
            break
        found.add(key)
    return found


def judge(estimate: Estimate, *, differs: bool, higher_is_better: bool, margin: float) -> Verdict:
    low, high = estimate.reach()
    if 1 - margin <= low and high <= 1 + margin:
        return "equivalent"
    if not differs or (estimate.may_be_lower if estimate.log_ratio > 0 else estimate.may_be_higher):
        return "inconclusive"
    return "faster" if (estimate.log_ratio > 0) == higher_is_better else "slower"


def outliers(values: Sequence[float], margin: float) -> list[int]:
    """The positions of values that are far from the rest, and by enough to matter."""
    if len(values) < FEWEST_FOR_OUTLIERS or min(values) <= 0:
        return []
    logs = [math.log(value) for value in values]
    centre = median(logs)
    distances = [abs(log - centre) for log in logs]
    limit = max(OUTLIER_SCORE * MAD_TO_DEVIATION * median(distances), math.log1p(margin))
    return [position for position, distance in enumerate(distances) if distance > limit]


def _exp(log: float) -> float:
    return math.exp(min(log, LARGEST_LOG))
