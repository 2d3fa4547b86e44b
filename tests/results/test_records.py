import pytest

from cryptbench.results.records import standing
from cryptbench_guest.contract.record import Timing
from tests.factories import trial


def test_a_round_that_ran_again_stands_in_place_of_its_first_attempt():
    proof, whole, cut = trial(round=0, kind="proof"), trial(round=1), trial(round=2)
    again = [trial(scheme, round=2, sitting=2) for scheme in ("luks", "plain")]
    assert standing([proof, whole, cut, *again]) == [proof, whole, *again]


@pytest.mark.parametrize(("seconds", "drag"), [(1, 0.2), (5, 0)])
def test_the_medium_holds_back_only_a_cpu_bound_trial(seconds, drag):
    assert Timing(seconds=seconds, cpu_seconds=0.8, medium_cpu_seconds=0.2).medium_drag == drag
