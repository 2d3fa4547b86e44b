"""The answer in sentences. The terminal and the report's first page both show this."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cryptbench.analysis.budget import WORST_FIRST, Standing
from cryptbench.analysis.series import CPU_COSTS
from cryptbench.analysis.stopping import rounds_to_settle
from cryptbench.report import claims, conditions, costs, words
from cryptbench.report.cautions import assurance, cautions
from cryptbench.report.costs import Cost
from cryptbench.report.run import Run
from cryptbench.results.claims import HEADLINE
from cryptbench.results.folder import ResultsFolder

STANDINGS: dict[Standing, str] = {
    "within": "within budget",
    "over": "over budget",
    "cannot tell": "cannot tell",
}
# What each clock lets one conclude, in one line of a terminal.
_CONCLUSIONS = {
    "kvm": "Real time in a VM on this host. Other hardware will differ.",
    "native": "Real time on this machine. Other hardware will differ.",
    "counted": "It counts instructions, not time, and predicts no real speed.",
    "emulated": "An emulator misranks ciphers, and predicts no real speed.",
    "imported": "The lab has checked neither the method nor the encryption.",
}


@dataclass(frozen=True)
class Answer:
    question: str
    outline: Sequence[str]  # what was measured
    against: str  # what the costs are relative to
    tallies: Sequence[str]  # of the budget and the claims
    costs: Sequence[Cost]
    best: Sequence[str]
    clock: Sequence[str]
    cautions: Sequence[str]  # what got no verdict and why, the gravest first
    conditions: Mapping[str, str]
    limits: Sequence[str]

    def gravest(self, count: int) -> list[Cost]:
        """All costs in reading order or, if there are more, those that matter most."""
        if len(self.costs) <= count:
            return list(self.costs)
        return sorted(self.costs, key=lambda cost: cost.gravity)[:count]

    def heading(self, shown: int) -> str:
        some = f"the worst {shown} of {len(self.costs)}, " if shown < len(self.costs) else ""
        return f"{self.against}, {some}with 95% intervals"


def answer(run: Run) -> Answer:
    found = costs.costs(run)
    proof = {"Proof": text} if (text := assurance(run)) else {}
    in_memory = "" if run.disk_rows or not run.memory_rows else ", in memory"
    return Answer(
        question=_question(run, found),
        outline=conditions.outline(run),
        against=f"Against {words.shorten(run.baseline_name, 32)}{in_memory}",
        tallies=[text for text in (_budget_tally(run, found), claims.tally(run)) if text],
        costs=found,
        best=costs.best(run),
        clock=list(_about_the_clock(run)),
        cautions=cautions(run),
        conditions=conditions.conditions(run) | proof,
        limits=list(conditions.limits(run)),
    )


def next_commands(run: Run, folder: ResultsFolder) -> Iterator[list[str]]:
    """The most useful first, each as words that are quoted for a shell."""
    if "imported" in run.clocks or not folder.experiment_file.is_file():
        return
    if run.unfinished:
        yield ["cryptbench resume", path_word(folder.path)]
        return
    if "counted" in run.clocks and any(row.n for row in run.rows):
        yield ["cryptbench run", path_word(folder.experiment_file), "--target here"]
    if more := rounds_to_settle(run.answer_rows, run.checks, run.manifest.design):
        yield ["cryptbench extend", path_word(folder.path), f"--rounds {more}"]


def path_word(path: Path) -> str:
    here = Path.cwd()
    text = str(path.relative_to(here) if path.is_relative_to(here) else path)
    return shlex.quote(f"./{text}" if text.startswith("-") else text)


def _about_the_clock(run: Run) -> Iterator[str]:
    for clock in run.clocks:
        yield f"Clock: {clock}. {_CONCLUSIONS[clock]}"


def _question(run: Run, found: Sequence[Cost]) -> str:
    if not found:
        return "What was measured?"
    subjects = words.listing([words.shorten(cost.subject, 44) for cost in found], 3)
    if len(subjects) > 70:
        subjects = f"these {len(found)} set-ups"
    verb, baseline = "do" if found[1:] else "does", words.shorten(run.baseline_name, 44)
    return f"What {verb} {subjects} cost, compared with {baseline}?"


def _limited(run: Run, metric: str) -> str:
    if metric in CPU_COSTS and "counted" in run.clocks:
        return "in instructions"
    return "" if metric == HEADLINE else f"in {words.metric_name(metric)}"


def _budget_tally(run: Run, found: Sequence[Cost]) -> str:
    if not (budget := run.manifest.design.budget):
        return ""
    limits = [
        f"{words.percent(share)} worse" + f" {words.shorten(_limited(run, name), 30)}".rstrip()
        for name, share in budget.items()
    ]
    counts = Counter(cost.standing for cost in found)
    tally = ", ".join(f"{counts[each]} {each}" for each in WORST_FIRST if counts[each])
    tally = tally or "cannot tell, as nothing is compared"
    return f"Budget: {tally}. The limit is {words.listing(limits, 3)}."
