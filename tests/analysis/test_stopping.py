import math

import numpy as np
import pytest
from scipy import stats

from cryptbench.analysis.budget import check_budget
from cryptbench.analysis.stopping import rounds_needed, rounds_to_settle, why_stopped
from cryptbench.analysis.summary import summarise
from cryptbench.results.manifest import Design
from tests.factories import cpu_cost, manifest, rounds, throughput, trial

RUN = manifest(design=Design(min_rounds=4, max_rounds=40, precision=0.03))
PLAIN = rounds("plain", [100] * 4)
CALM, UNEVEN, WILD = [70, 70.1, 70, 69.9], [70, 73, 68, 71], [40, 90, 60, 75]


def test_the_noisiest_cell_sets_the_total_by_steins_formula():
    spread = np.std(np.log(UNEVEN), ddof=1)
    expected = math.ceil((stats.t.ppf(0.975, 3) * spread / math.log(1.03)) ** 2)
    trials = PLAIN + rounds("calm", CALM) + rounds("luks", UNEVEN)
    assert 4 < rounds_needed(trials, RUN) == expected < 40


@pytest.mark.parametrize(("values", "total"), [(CALM, 4), (WILD, 40), ([], 4), ([70], 40)])
def test_the_total_stays_within_the_limits(values, total):
    failed = [trial("luks", number, status="failed") for number in range(len(values) + 1, 5)]
    assert rounds_needed(PLAIN + rounds("luks", values) + failed, RUN) == total


def test_later_rounds_do_not_change_the_answer():
    assert rounds_needed(rounds("plain", [100] * 8) + rounds("luks", CALM + WILD), RUN) == 4


def test_a_fixed_number_of_rounds_is_kept():
    assert (
        rounds_needed(
            PLAIN + rounds("luks", WILD), manifest(design=Design(min_rounds=4, max_rounds=4))
        )
        == 4
    )


@pytest.mark.parametrize(("values", "total"), [([70] * 4, 4), (WILD, 10)])
def test_the_total_is_made_of_whole_starts(values, total):
    trials = PLAIN + rounds("luks", values)
    trials = [each.model_copy(update={"start": (each.round + 1) // 2}) for each in trials]
    design = Design(min_rounds=4, max_rounds=11, precision=0.03, rounds_per_start=2)
    assert rounds_needed(trials, manifest(design=design)) == total


@pytest.mark.parametrize("cost", ["cpu_per_gib", "cpu_time"])
@pytest.mark.parametrize(("clock", "total"), [("kvm", 40), ("counted", 4)])
def test_cpu_cost_decides_under_the_counted_clock(clock, total, cost):
    trials = [
        trial(scheme, number, [throughput(value), cpu_cost(3, cost)], clock=clock)
        for scheme, values in {"plain": [100] * 4, "luks": WILD}.items()
        for number, value in enumerate(values, start=1)
    ]
    assert rounds_needed(trials, RUN) == total


def test_a_withheld_ratio_asks_for_no_more_rounds():
    assert rounds_needed(PLAIN + rounds("luks", WILD, options={"size": 1}), RUN) == 40
    plain = rounds("plain", [100] * 4, options={"size": 2})
    assert rounds_needed(plain + rounds("luks", WILD, options={"size": 1}), RUN) == 4


@pytest.mark.parametrize(
    ("luks", "most", "words"),
    [
        (rounds("luks", CALM), 40, "precise enough"),
        (rounds("luks", CALM), 4, "precise enough"),
        (rounds("luks", WILD), 4, "the most allowed, with 1 of 1 ratios less precise"),
        (rounds("luks", WILD), 40, "as many as the first rounds called for, with 1 of 1"),
        (rounds("luks", [1] * 4, status="failed"), 40, "there is no ratio"),
    ],
)
def test_the_final_intervals_say_why_a_run_stopped(luks, most, words):
    run = manifest(design=Design(min_rounds=4, max_rounds=most, precision=0.03))
    assert why_stopped(PLAIN + luks, run).startswith(words)


def more_rounds(trials, **design):
    conditions = manifest(design=Design(**design))
    rows = summarise(trials, conditions)
    return rounds_to_settle(rows, check_budget(rows, conditions.design.budget), conditions.design)


def test_the_rounds_proposed_settle_most_runs_that_go_on_as_they_began():
    first = [80, 100, 84, 96]
    more = more_rounds(PLAIN + rounds("luks", first))
    chance, logs = np.random.default_rng(1), np.log(first)

    def share_settled(total):
        runs = (np.exp(chance.normal(logs.mean(), logs.std(ddof=1), total)) for _ in range(300))
        plain = rounds("plain", [100] * total)
        rows = [summarise(plain + rounds("luks", values), manifest())[1] for values in runs]
        return np.mean([row.verdict == "slower" for row in rows])

    assert share_settled(4 + more // 2) < 0.75 < share_settled(4 + more) < 0.92


def test_no_rounds_are_proposed_where_none_would_help():
    assert more_rounds(PLAIN + rounds("luks", CALM)) == 0
    assert more_rounds(PLAIN + rounds("luks", [50, 200, 49, 200])) == 0
    timed_out = trial("luks", 5, status="timeout")
    assert more_rounds([*PLAIN, *rounds("luks", [80, 100, 84, 96]), timed_out]) == 0


def test_rounds_are_proposed_for_one_sample_and_for_an_open_budget():
    assert more_rounds(PLAIN[:1] + rounds("luks", [70])) == 5
    assert more_rounds(PLAIN + rounds("luks", UNEVEN), budget={"headline": 0.32}) > 0
