"""Whether each cell stays within the experiment's budget."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from cryptbench.analysis.estimates import Estimate, significant
from cryptbench.analysis.summary import Row
from cryptbench.results.claims import HEADLINE
from cryptbench.results.records import Cell

Standing = Literal["within", "over", "cannot tell"]

WORST_FIRST: tuple[Standing, ...] = ("over", "cannot tell", "within")
TOO_WIDE = "an interval lies too near the limit"
_LOST = ("failed", "timeout")


class Check(NamedTuple):
    """One limit on one cell."""

    row: Row
    share: float
    standing: Standing
    reason: str = ""  # why it cannot be told

    @property
    def limit(self) -> float:
        """The worst ratio that is allowed."""
        return max(1 - self.share, 1e-300) if self.row.higher_is_better else 1 + self.share

    @property
    def excess(self) -> Estimate | None:
        """The estimate, measured from the limit."""
        found = self.row.estimate
        return found and replace(found, log_ratio=found.log_ratio - math.log(self.limit))


def check_budget(rows: Sequence[Row], budget: Mapping[str, float]) -> list[Check]:
    """`rows` have each cell once. A cell without a baseline has no limit."""
    unknown = unknown_metrics(rows, budget)
    checks = [check for name in budget for check in _limits(rows, name, budget[name], unknown)]
    # One cell of many can break the budget, so "over" is corrected for their number.
    excesses = {n: e for n, each in enumerate(checks) if not each.reason and (e := each.excess)}
    clear = significant(excesses)
    losses = {row.cell for row in rows for each in row.left_out if each.status in _LOST}
    return [
        check if check.reason else _judged(check, n in clear, losses)
        for n, check in enumerate(checks)
    ]


def unknown_metrics(rows: Iterable[Row], budget: Iterable[str]) -> list[str]:
    known = {HEADLINE, *(row.metric.lower() for row in rows)}
    return [name for name in budget if name not in known]


def overall(checks: Iterable[Check]) -> Standing:
    return min((check.standing for check in checks), key=WORST_FIRST.index, default="cannot tell")


def _limits(rows: Sequence[Row], name: str, share: float, unknown: list[str]) -> Iterator[Check]:
    def is_meant(row: Row) -> bool:
        return row.headline if name == HEADLINE else row.metric.lower() == name

    # A workload that gave no figure at all might have had the metric.
    bound = {row.workload for row in rows if is_meant(row) or not row.metric}
    by_cell: dict[Cell, list[Row]] = defaultdict(list)
    for row in rows:
        if row.baseline_cell or not row.workload:
            by_cell[row.cell].append(row)
    for cell, own in by_cell.items():
        if meant := [row for row in own if is_meant(row)]:
            yield from (Check(row, share, "cannot tell") for row in meant)
        elif name in unknown:
            yield Check(own[0], share, "cannot tell", f"no workload has the metric '{name}'")
        elif cell.workload in bound:
            yield Check(own[0], share, "cannot tell", f"a cell has no figure for {name}")


def _judged(check: Check, clear_of_limit: bool, losses: set[Cell]) -> Check:
    row = check.row
    if not row.n:
        return check._replace(reason=f"a cell has no result ({row.status})")
    if not (row.estimate and row.estimate.interval):
        return check._replace(reason=row.remark or "there is no interval")
    low, high = row.estimate.reach()
    inside, outside = high <= check.limit, low > check.limit
    if row.higher_is_better:
        inside, outside = low >= check.limit, high < check.limit
    if outside and clear_of_limit:
        return check._replace(standing="over")
    if losses & {row.cell, row.baseline_cell}:
        return check._replace(reason="trials failed or timed out")
    return check._replace(standing="within") if inside else check._replace(reason=TOO_WIDE)
