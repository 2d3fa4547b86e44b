"""Over made-up runs with every kind of trouble, a pass means that all was checked."""

import math
import random
from statistics import geometric_mean

import pytest

from cryptbench.report import effects
from cryptbench.report.answer.comparison import Comparison, comparison_answer
from cryptbench.report.run import Run
from cryptbench.results.manifest import Design
from tests.factories import cpu_cost, manifest, results_folder, throughput, trial
from tests.report.runs import answer_of

BUDGETS = [{"headline": 0.3}, {"cpu_per_gib": 0.4}, {"cpu_time": 0.4, "throughput": 0.3}]
TROUBLES = ["failed", "timeout", "invalid", "skipped", "no baseline", "other work", "cut"]
MARGIN = 0.1


def made_up(chance, schemes, workloads, host=1):
    """The trials, and the troubles that struck them."""
    trials, struck = [], set()
    # Calm runs with one trouble come closest to passing.
    is_calm, rate = chance.random() < 0.6, chance.choice([0, 0.1, 0.4])
    for scheme, workload in ((s, w) for s in ["plain", *schemes] for w in workloads):
        cost = 1 if scheme == "plain" else chance.choice([1.1] * 8 + [0.9, 1.3, 3])
        noise = chance.choice([0.002] * 8 + [0.05, 0.6])
        trouble = chance.choice(TROUBLES) if chance.random() < rate else None
        if is_calm:
            cost, noise, trouble = 1 + 0.1 * (scheme != "plain"), 0.002, None if struck else trouble
        trouble = None if (scheme, trouble) == ("plain", "no baseline") else trouble
        first_struck = 1 if trouble == "skipped" else chance.choice([1, 3, 5])
        struck |= {trouble} - {None}
        for number in range(1, 5 if trouble == "cut" else 6):
            time = cost * chance.lognormvariate(0, noise) / host
            name = "cpu_time" if workload == "w1" else "cpu_per_gib"
            metrics = [throughput(100 / time), cpu_cost(time, name)]
            fields = {"options": {"size": 1 + (trouble == "other work") * len(trials)}}
            fields |= {"baseline": None} if trouble == "no baseline" else {}
            if trouble in TROUBLES[:4] and number >= first_struck:
                fields["status"], metrics = trouble, metrics * (trouble == "invalid")
            trials.append(trial(scheme, number, metrics, workload=workload, **fields))
    return trials, struck


def shape(chance, most_workloads):
    counts = chance.randint(1, 6), chance.choice([1, 2, most_workloads])
    return [
        [f"{letter}{n}" for n in range(count)] for letter, count in zip("sw", counts, strict=True)
    ]


def speeds(trials):
    cells = {(each.scheme, each.workload) for each in trials}
    return {
        cell: geometric_mean(t.metrics[0].value for t in trials if t.cell[1:] == cell)
        for cell in cells
    }


@pytest.mark.lengthy
def test_a_budget_passes_only_what_it_checked_and_the_worst_case_is_shown():
    statuses = []
    for seed in range(200):
        chance = random.Random(seed)
        trials, struck = made_up(chance, *shape(chance, 14))
        budget = chance.choice(BUDGETS)
        run = Run.of(manifest(design=Design(min_rounds=5, budget=budget)), trials)
        said = answer_of(run)
        statuses.append(said.exit_status)
        if said.exit_status == 0:
            assert not struck, seed
            found = speeds(trials)
            least = 0.7 if "headline" in budget else 1 / 1.4
            assert all(v >= least * found["plain", w] for (_, w), v in found.items()), seed
            assert {c.row.cell[1:] for c in run.checks} == {c for c in found if c[0] != "plain"}

        shown = [
            {text.partition(",")[0] for text in (line[0], column.heading, str(entry).split(" ")[0])}
            for table in said.tables
            for line in table.rows
            for column, entry in zip(table.columns, line, strict=True)
        ]
        compared = [row for row in run.rows if row.leading and row.baseline_cell]
        if rated := [row for row in compared if row.ratio]:
            worst = max(rated, key=effects.harm)
            figure = effects.in_short(worst.ratio, None, None)
            assert {worst.scheme, worst.workload, figure} in shown, seed
        if any(e.status in ("failed", "timeout") for row in compared for e in row.left_out):
            first_clause = said.summary.split(", ")[2]
            assert "failed" in first_clause or "timed out" in first_clause, seed
    assert min(map(statuses.count, (0, 1, 2))) >= 10


@pytest.mark.parametrize("first_seed", [0, 100])
def test_the_gate_passes_only_what_it_checked(tmp_path, first_seed):
    statuses = []
    for seed in range(first_seed, first_seed + 100):
        chance = random.Random(seed)
        cells = [names[:2] for names in shape(chance, 1)]
        (before, earlier), (after, struck) = (
            made_up(chance, *cells, host) for host in (1, chance.choice([1, 1, 0.5, 1.5]))
        )
        paths = [
            results_folder(tmp_path / f"{seed}-{n}", trials, design=Design(min_rounds=5)).path
            for n, trials in enumerate((before, after))
        ]
        said = comparison_answer(Comparison.of(paths, MARGIN, None), is_gate=True, page=None)
        statuses.append(said.exit_status)
        if said.exit_status == 0 and not earlier:
            assert not struck, seed
            old, new = speeds(before), speeds(after)
            assert len(said.checks) == len(old), seed
            # The baseline and the ratio to it may each use up the margin.
            assert all(new[c] >= old[c] * math.pow(1 - MARGIN, 1 + (c[0] != "plain")) for c in old)
    assert min(map(statuses.count, (0, 1, 2))) >= 5
