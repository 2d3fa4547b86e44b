import pytest

from cryptbench_guest.session import conditioning


@pytest.mark.parametrize(
    ("rates", "steady"),
    [
        ([100, 100, 100, 100], False),
        ([900, 400, 100, 104, 97, 101, 99], True),
        ([100, 125, 100, 125, 100], False),  # flat, but scattered
        ([108, 104, 100, 96, 92], False),  # close together, but still falling
    ],
)
def test_steady_state(rates, steady):
    assert conditioning.is_steady(rates) is steady
