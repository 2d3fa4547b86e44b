"""Two labs on one host, with the real flock on a folder that stands for its CPUs."""

import threading

import pytest

from cryptbench.host import turns
from cryptbench.host.site import HERE
from cryptbench.support.errors import CryptbenchError


@pytest.mark.parametrize(
    ("first_alone", "second_alone", "overlap"),
    [(False, False, True), (True, False, False), (False, True, False), (True, True, False)],
)
def test_real_time_is_measured_alone(monkeypatch, tmp_path, first_alone, second_alone, overlap):
    monkeypatch.setattr(turns, "LOCKED", str(tmp_path))
    events, noticed = [], threading.Event()

    def note(event):
        events.append(event)
        noticed.set()

    def second():
        with turns.take(HERE, "measuring", alone=second_alone):
            note("second")

    monkeypatch.setattr(turns, "say", note)
    thread = threading.Thread(target=second)
    with turns.take(HERE, "building pears", alone=first_alone):
        thread.start()
        noticed.wait()
        events.append("first ends")
    thread.join()
    assert events[-2:] == (["second", "first ends"] if overlap else ["first ends", "second"])
    assert overlap or "cryptbench, building pears (process" in events[0]


def test_a_lock_that_cannot_be_taken_is_an_error(monkeypatch):
    monkeypatch.setattr(turns, "LOCKED", "/no/such/folder")
    with pytest.raises(CryptbenchError, match="No such file"), turns.take(HERE, "measuring"):
        pytest.fail("it went on")
