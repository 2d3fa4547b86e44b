"""The sentences that open the report: what each choice costs, and which are best."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cryptbench.analysis.series import CPU_COSTS, Place, SeriesKey, collect
from cryptbench.analysis.summary import Row
from cryptbench.analysis.units import display_unit
from cryptbench.report import words
from cryptbench.report.ranking import tied_for_best, why_not_ranked
from cryptbench.report.run import Contest, Run, grouped, has_no_result

MOST_NAMED = 3


class Finding(NamedTuple):
    subject: str
    text: str  # continues the sentence that the subject starts


class Phrases(NamedTuple):
    multiple: str  # follows "2×"
    slower: str
    faster: str
    best: str


CPU = Phrases("as much", "uses more CPU than", "uses less CPU than", "the lowest CPU cost")
SPEED = Phrases("as fast", "is slower than", "is faster than", "the highest speed")
TIME = Phrases("as long", "takes longer than", "takes less time than", "the shortest time")


def costs(run: Run, rows: Sequence[Row]) -> list[Finding]:
    """One finding for each thing that is compared with a baseline."""
    compared = [row for row in rows if row.leading and row.baseline_cell]
    groups = grouped(compared, lambda row: (run.subject(row), row.baseline)).values()
    return [
        Finding(run.subject(own[0]), ". It ".join(_cost_clauses(run, own)) + ".")
        for own in sorted(groups, key=has_no_result)
    ]


def best(run: Run, rows: Sequence[Row]) -> list[Finding]:
    """One finding for each set of winners, and for each reason to name none."""
    rankable = [row for row in rows if row.leading and row.value and not row.withheld]
    contests = [
        Contest(contest.title, field)
        for contest in run.contests(rankable)
        if len(field := [row for row in contest.rows if _competes(run, row)]) > 1
    ]
    series = {
        key._replace(unit=display_unit(key.unit)): each
        for key, each in (collect(run.trials, run.manifest) if contests else {}).items()
    }
    wins = []
    unranked = defaultdict(list)
    for contest in contests:
        by_cell = {row.cell: row for row in contest.rows}
        entrants = [
            series[SeriesKey(Place(row.clock, row.host, row.cell), row.metric, row.unit)]
            for row in contest.rows
        ]
        if reason := why_not_ranked(entrants):
            unranked[reason].append(contest.title)
        elif all(each.positive for each in entrants):
            tied = tied_for_best(entrants, run.manifest.design)
            winners = tuple(run.subject(by_cell[each.key.place.cell]) for each in tied)
            wins.append((winners, _phrases(contest.rows[0]).best, contest.title))

    settings = run.contests(row for row in rows if row.leading)
    findings = []
    for (winners, prize), won in grouped(wins, lambda win: win[:2]).items():
        if winners:
            verb = "has" if len(winners) == 1 else "are tied for"
            where = f"on {words.listing([title for *_, title in won])}"
            if len(won) == len(settings) > 2:
                where = "throughout"
            findings.append(Finding(words.listing(winners), f"{verb} {prize} {where}."))
    return findings + [
        Finding("Nothing", f"is named best on {words.listing(titles)}, as {reason}.")
        for reason, titles in unranked.items()
    ]


def _competes(run: Run, row: Row) -> bool:
    """Among schemes, doing no encryption is not a way to win."""
    if run.manifest.design.compared == "scheme" and row.is_baseline:
        return row.scheme in run.encrypting
    return "scheme" not in run.compared_axes or row.scheme not in run.controls


def _phrases(row: Row) -> Phrases:
    if row.metric in CPU_COSTS:
        return CPU
    if row.higher_is_better:
        return SPEED
    if row.unit.endswith("s") or row.unit in ("min", "h"):
        return TIME
    name = words.metric_name(row.metric)
    return Phrases(f"the {name}", "does worse than", "does better than", f"the lowest {name}")


def _cost_clauses(run: Run, rows: Sequence[Row]) -> Iterator[str]:
    baseline = rows[0].baseline
    by_verdict = grouped(rows, lambda row: row.verdict)

    def where(some: Sequence[Row]) -> str:
        if len(some) == len(rows) > 2:
            return "throughout"
        if len(some) > MOST_NAMED:
            return f"in {len(some)} of {len(rows)} comparisons"
        return f"on {words.listing([run.setting(row) for row in some])}"

    for verdict in ("slower", "faster"):
        for phrases, some in grouped(by_verdict.get(verdict, []), _phrases).items():
            claim = f"{getattr(phrases, verdict)} {baseline}"
            if unsized := [row for row in some if row.withheld]:
                yield f"{claim} {where(unsized)}"
            if not (some := [row for row in some if not row.withheld]):
                continue
            (least, low), (most, high) = _extremes(some)
            start = f"{low} {phrases.multiple} on {run.setting(least)}"
            end = f"{high} on {run.setting(most)}"
            if low == high:
                yield f"{claim} {where(some)}: {low} {phrases.multiple}"
            elif len(some) == 2:
                yield f"{claim}: {start}, and {end}"
            else:
                yield f"{claim} {where(some)}: from {start} to {end}"
    if some := by_verdict.get("equivalent", []):
        yield f"is within {words.percent(run.manifest.design.margin)} of {baseline} {where(some)}"
    for phrases, some in grouped(by_verdict.get("inconclusive", []), _phrases).items():
        clause = f"is inconclusive against {baseline} {where(some)}"
        if not any(row.withheld for row in some):
            seen = " to ".join(dict.fromkeys(text for _, text in _extremes(some)))
            clause += f" ({seen} {phrases.multiple})"
        yield clause
    unjudged = grouped(by_verdict.get(None, []), lambda row: row.withheld)
    for reason, some in grouped(unjudged.get(True, []), lambda row: row.remark).items():
        yield f"is not compared with {baseline} {where(some)}, as {reason.partition(': ')[0]}"
    for status, some in grouped(unjudged.get(False, []), lambda row: row.status).items():
        if status == "ok":
            yield f"has no figure from {baseline} to compare with {where(some)}"
        else:
            yield f"has no result {where(some)} ({status})"


def _extremes(rows: Sequence[Row]) -> list[tuple[Row, str]]:
    ordered = sorted(rows, key=lambda row: row.ratio or 0)
    return [(row, words.times(row.ratio or 0)) for row in (ordered[0], ordered[-1])]
