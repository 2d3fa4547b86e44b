"""What each scheme costs, and which are best."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cryptbench.analysis.budget import WORST_FIRST, Check, Standing, overall
from cryptbench.analysis.series import CPU_COSTS
from cryptbench.analysis.summary import Row
from cryptbench.report import effects, words
from cryptbench.report.ranking import tied_for_best, why_not_ranked
from cryptbench.report.run import Contest, Run, grouped, has_no_result

MOST_SIDE_COSTS = 3
LONGEST_SETTING = 44
_TELLING_FIRST = ("slower", "inconclusive", "equivalent", "faster", None)


class Clause(NamedTuple):
    text: str
    amounts: str = ""


class Cost(NamedTuple):
    """One scheme, or whatever else is compared, against its baseline."""

    subject: str
    standing: Standing | None  # None without a budget
    clauses: Sequence[Clause]  # the most telling first
    rows: Sequence[Row]  # its leading ones

    @property
    def wordings(self) -> list[str]:
        """What follows the subject, a clause a line, from the shortest wording to the fullest."""
        texts = [words.printable(clause.text) for clause in self.clauses]
        full = [words.printable(", ".join(filter(None, clause))) for clause in self.clauses]
        return ["\n".join(texts[: n + 1]) for n in range(len(texts))] + ["\n".join(full)]

    @property
    def gravity(self) -> tuple[int, float]:
        """As a sort key, it puts first what must not be left out."""
        standing = WORST_FIRST.index(self.standing or "within")
        return standing, -max((effects.harm(row) for row in self.rows if row.n), default=0)


def costs(run: Run) -> list[Cost]:
    checks = grouped(run.checks, lambda check: run.subject(check.row))
    checked = {check.row.cell for check in run.checks}
    compared = [row for row in run.answer_rows if row.baseline_cell or not row.workload]
    # A budget also binds what ran in memory, which is otherwise left to its own section.
    named = {run.subject(row) for row in compared}
    compared += [r for r in run.overall_rows if r.cell in checked and run.subject(r) not in named]
    found = []
    for subject, rows in grouped(compared, run.subject).items():
        own = checks.get(subject, [])
        leading = [row for row in rows if row.leading]
        clauses = list(_clauses(run, rows, own))
        found.append(Cost(subject, overall(own) if own else None, clauses, leading))
    return sorted(found, key=lambda cost: has_no_result(cost.rows))


def best(run: Run) -> list[str]:
    """One sentence for each set of winners, and for each reason to name none."""
    leading = [row for row in run.disk_rows or run.memory_rows if row.leading]
    contests = [
        Contest(contest.title, field)
        for contest in run.contests(row for row in leading if row.value and not row.withheld)
        if len(field := [row for row in contest.rows if _competes(run, row)]) > 1
    ]
    wins = []
    unranked = defaultdict(list)
    for contest in contests:
        by_cell = {row.cell: row for row in contest.rows}
        entrants = [row.series for row in contest.rows]
        if reason := why_not_ranked(entrants):
            unranked[reason].append(contest.title)
        elif all(each.positive for each in entrants):
            tied = tied_for_best(entrants, run.manifest.design)
            winners = tuple(run.subject(by_cell[each.key.place.cell]) for each in tied)
            wins.append((winners, effects.wording(contest.rows[0]).best, contest.title))

    settings = run.contests(leading)
    sentences = []
    for (winners, prize), won in grouped(wins, lambda win: win[:2]).items():
        if winners:
            verb = "has" if len(winners) == 1 else "are tied for"
            where = f"on {words.listing([title for *_, title in won])}"
            if len(won) == len(settings) > 2:
                where = "throughout"
            sentences.append(f"{words.listing(winners)} {verb} {prize} {where}.")
    return sentences + [
        f"Nothing is named best on {words.listing(titles)}, as {reason}."
        for reason, titles in unranked.items()
    ]


def _competes(run: Run, row: Row) -> bool:
    """Among schemes, doing no encryption is not a way to win."""
    if run.manifest.design.compared == "scheme" and row.is_baseline:
        return row.scheme in run.encrypting
    return "scheme" not in run.compared_axes or row.scheme not in run.controls


def _clauses(run: Run, rows: Sequence[Row], checks: Sequence[Check]) -> Iterator[Clause]:
    """What decides the budget, the worst case, the costs beside it, and the best case."""
    leading = [row for row in rows if row.leading]
    told = sorted(filter(_has_effect, leading), key=_telling)
    picks: list[tuple[Row, str]] = []
    if deciding := [c for c in checks if c.standing == overall(checks) and _has_effect(c.row)]:
        nearest = max(deciding, key=lambda c: effects.harm(c.row) * _room(c))
        picks.append((nearest.row, ""))
    if told:
        is_peak = len(told) > 1 and told[0].ratio and told[0] is max(told, key=effects.harm)
        if not (picks and picks[0][0] is not told[0] and _says_as_much(picks[0][0], told[0])):
            picks.append((told[0], "up to " if is_peak and told[0].verdict == "slower" else ""))
    elif not picks:
        yield Clause(_absence(leading))
    picks += [(row, "") for row in _side_costs(rows)]
    least = min(told, key=effects.harm, default=None)
    if least and not _says_as_much(least, told[0]):
        picks.append((least, "at best " if least.verdict == "slower" and least.ratio else ""))
    for same in grouped(picks, lambda pick: id(pick[0])).values():
        row, lead = same[0][0], max(lead for _, lead in same)
        text = lead + effects.effect(row)
        if run.has_several_settings:
            text += f" on {words.shorten(run.setting(row), LONGEST_SETTING)}"
        if len({each.baseline for each in rows if each.baseline}) > 1:
            text += f" against {row.baseline}"
        if expected := row.on_a_real_cpu:
            text += f"; expect {effects.span(expected)} on a real CPU"
        yield Clause(text, effects.amounts(row, run.baseline_of(row)) if row.ratio else "")


def _says_as_much(one: Row, other: Row) -> bool:
    return effects.effect(one) == effects.effect(other)


def _room(check: Check) -> float:
    return check.limit if check.row.higher_is_better else 1 / check.limit


def _has_effect(row: Row) -> bool:
    return row.verdict is not None or row.ratio is not None


def _telling(row: Row) -> tuple[int, float]:
    return _TELLING_FIRST.index(row.verdict), -effects.harm(row)


def _side_costs(rows: Sequence[Row]) -> list[Row]:
    """The worst case of the other metrics that are shown to be worse: p99 and CPU first."""
    leading = {row.metric for row in rows if row.leading}
    worse = [row for row in rows if row.verdict == "slower" and not row.leading]
    # Beside a rate of operations, the rate of bytes says the same again.
    worse = [row for row in worse if row.headline or row.metric != "throughput"]
    worse = [row for row in worse if not (row.metric in CPU_COSTS and leading & {*CPU_COSTS})]
    if any(map(_is_p99, worse)):
        worse = [row for row in worse if not row.metric.endswith(("_p50", "_p999"))]
    peaks = [max(same, key=effects.harm) for same in grouped(worse, effects.wording).values()]
    peaks.sort(key=lambda row: (not _is_p99(row), row.metric not in CPU_COSTS, -effects.harm(row)))
    return peaks[:MOST_SIDE_COSTS]


def _is_p99(row: Row) -> bool:
    return bool(re.search(r"p99(?!\.?\d)", row.metric.lower()))


def _absence(rows: Sequence[Row]) -> str:
    if any(row.withheld for row in rows):
        return "no verdict"
    if any(row.n for row in rows):
        return "no figure from its baseline to compare with"
    return f"no result ({words.listing(list(dict.fromkeys(row.status for row in rows)))})"
