import pytest

from cryptbench.analysis import real_cpu


@pytest.fixture(autouse=True)
def fixed_model_error(monkeypatch):
    """A new calibration must not change what these tests of other rules see."""
    fixed = real_cpu.calibration()._replace(least_gap=1.25)
    monkeypatch.setattr(real_cpu, "calibration", lambda: fixed)
