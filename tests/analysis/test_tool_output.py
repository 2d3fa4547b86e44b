"""`import` of what fio and cryptsetup print."""

import json
from pathlib import Path

import pytest

from cryptbench.analysis.summary import summarise
from cryptbench.importer.importing import import_files
from cryptbench.support.errors import InputError

CAPTURED = Path(__file__).parents[1] / "guest" / "workloads" / "captured"
CIPHERS = """\
# Tests are approximate using memory only (no storage IO).
PBKDF2-sha256    2000000 iterations per second for 256-bit key
#     Algorithm |       Key |      Encryption |      Decryption
        aes-cbc        128b       900,0 MiB/s      3000,0 MiB/s
        aes-xts        512b      1800,0 MiB/s      2000,0 MiB/s
    serpent-xts        512b               N/A               N/A
"""


@pytest.fixture
def rows_of(tmp_path):
    def import_texts(texts):
        for name, text in texts.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        folder = import_files([tmp_path / name for name in texts], tmp_path / "out")
        rows = summarise(folder.trials(), folder.manifest())
        return {(row.scheme, row.workload, row.metric): row for row in rows}

    return import_texts


def fio(megabytes, clones=1, error=0, **options):
    read = {"bw_bytes": megabytes * 10**6, "iops": megabytes, "lat_ns": {"mean": 1e9 / megabytes}}
    job = {"jobname": "scan", "error": error, "job options": options, "read": read}
    return json.dumps({"fio version": "fio-3.39", "jobs": [job] * clones})


@pytest.mark.parametrize(
    "texts",
    [
        {"plain.json": fio(80) + fio(81), "luks.json": f"note: a warning\n{fio(40)}\n{fio(40.5)}"},
        {"plain-1": fio(80), "plain-2": fio(81), "luks-1": fio(40), "luks-2": fio(40.5)},
        {"plain/fio.json": fio(80) + fio(81), "luks/fio.json": fio(20, 2) + fio(20.25, 2)},
    ],
)
def test_fio_reports_are_named_by_their_files(rows_of, texts):
    rows = rows_of(texts)
    speed, latency = (rows["luks", "scan", name] for name in ("throughput", "read_latency_mean"))
    assert (speed.n, speed.ratio, speed.verdict) == (2, pytest.approx(0.5), "slower")
    assert latency.verdict == "slower"


def test_a_real_report_keeps_reads_and_writes_apart(rows_of):
    text = (CAPTURED / "fio.txt").read_text()
    job, rows = json.loads(text)["jobs"][0], rows_of({"disk.json": text})
    for side in ("read", "write"):
        expected = job[side]["lat_ns"]["percentile"]["99.000000"] / 1e9
        assert rows["disk", "job", f"{side}_latency_p99"].value == expected


def test_other_work_and_failed_jobs_are_not_judged(rows_of):
    rows = rows_of({"plain": fio(80, bs="1M"), "luks": fio(40), "zfs": fio(9, error=28)})
    assert "different work (bs: 1m -> 4k)" in rows["luks", "scan", "throughput"].reason
    assert rows["zfs", "scan", "throughput"].status == "failed"


def test_the_cipher_benchmark_is_a_test_in_memory(rows_of):
    rows = rows_of({"ciphers.txt": CIPHERS})
    assert all(row.in_memory for row in rows.values())
    assert rows["aes-cbc 128b", "encryption", "throughput"].ratio == pytest.approx(0.5)
    assert rows["aes-cbc 128b", "decryption", "throughput"].ratio == pytest.approx(1.5)
    assert rows["serpent-xts 512b", "encryption", "throughput"].status == "skipped"


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({"a": fio(1)[:-9]}, "cut off or damaged"),
        ({"a": '{"fio version":' + "[" * 50_000}, "cut off or damaged"),
        ({"a": f"{CIPHERS}twofish-xts 512b 400,0 Mi"}, ":7: this line lacks"),
        ({"a": fio(1), "b": CIPHERS}, "Several files"),
    ],
)
def test_damaged_output_is_refused(rows_of, texts, message):
    with pytest.raises(InputError, match=message):
        rows_of(texts)
