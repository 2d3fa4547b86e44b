"""The statistics keep their promises on experiments whose truth is known."""

import pytest

from cryptbench.results.manifest import Design
from tests.analysis.simulation import Scenario, simulate

pytestmark = pytest.mark.lengthy
SIZES = [60, pytest.param(1000, marks=pytest.mark.full)]


@pytest.mark.parametrize("experiments", SIZES)
@pytest.mark.parametrize(("noise", "drift"), [(0.01, 0), (0.05, 0.02), (0.15, 0.02)])
def test_intervals_cover_and_equal_schemes_raise_few_alarms(noise, drift, experiments):
    rates = simulate(Scenario(noise, drift, comparisons=3, extends=True), experiments)
    assert rates.coverage >= 0.95
    assert rates.alarms <= 0.05


@pytest.mark.parametrize("experiments", [300, pytest.param(3000, marks=pytest.mark.full)])
@pytest.mark.parametrize(("rounds", "noise"), [(6, 0.05), (6, 0.1), (6, 0.15), (4, 0.1)])
def test_following_the_advice_to_extend_keeps_the_risk(rounds, noise, experiments):
    design = Design(rule="sequential", min_rounds=rounds, max_rounds=rounds)
    rates = simulate(Scenario(noise, design=design, extends=True), experiments)
    assert rates.rounds > rounds
    assert rates.coverage >= 0.95
    assert rates.alarms <= 0.05


@pytest.mark.parametrize("comparisons", [3, 12])
def test_a_slowdown_of_a_fifth_is_found_at_the_default_rounds(comparisons):
    rates = simulate(Scenario(0.05, 0.02, 0.8, comparisons), 20)
    assert rates.found >= 0.9
    assert rates.coverage >= 0.95


def test_coverage_holds_where_the_number_of_rounds_varies_most():
    design = Design(rule="sequential", min_rounds=3, max_rounds=30, precision=0.05)
    rates = simulate(Scenario(0.03, design=design), 300)
    assert 8 < rates.rounds < 25
    assert rates.coverage >= 0.95


def test_variation_between_starts_is_counted():
    design = Design(rule="sequential", min_rounds=12, max_rounds=12, rounds_per_start=3)
    assert simulate(Scenario(0.01, start_noise=0.05, design=design), 400).coverage >= 0.95
