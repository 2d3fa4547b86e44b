from pathlib import Path

import pytest

from cryptbench_guest.errors import TrialError
from cryptbench_guest.measure import trace
from cryptbench_guest.measure.trace import Request
from cryptbench_guest.options import KIB, MIB

CAPTURED = Path(__file__).parent / "captured" / "blktrace.bin"


def test_only_reads_and_writes_are_taken_from_blktrace():
    assert [request[1:] for request in trace.parse(CAPTURED)] == [
        (4 * MIB, 64 * KIB, True),
        (4 * MIB + 64 * KIB, 64 * KIB, True),
        (8 * MIB, 4 * KIB, False),
    ]


def test_a_file_that_is_cut_short_is_an_error(tmp_path):
    (tmp_path / "cut").write_bytes(CAPTURED.read_bytes()[:20])
    with pytest.raises(TrialError, match="cut short"):
        list(trace.parse(tmp_path / "cut"))


def test_the_time_between_windows_is_cut_out():
    requests = [Request(seconds, 0, 512, True) for seconds in (9, 10.5, 15, 21, 23)]
    assert [r.seconds for r in trace.within(requests, [(10, 12), (20, 22)])] == [0.5, 3]


def test_totals_cover_every_request_and_the_sample_is_even():
    # Runs of ten adjoining writes, then a jump.
    requests = [Request(n / 10_000, n * 512 + n // 10 * MIB, 512, True) for n in range(20_000)]
    found = trace.summarise(requests, 2)
    assert sum(interval.written_bytes for interval in found.intervals) == 20_000 * 512
    assert sum(interval.read_bytes for interval in found.intervals) == 0
    assert sum(interval.seeks for interval in found.intervals) == 1999
    assert [request.offset for request in found.requests] == [r.offset for r in requests[::8]]
