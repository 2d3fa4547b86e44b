"""`import` of what benchmark tools print."""

import json
import os
import shutil
import subprocess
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


def ratios(rows, metric="throughput"):
    """With the count of samples, by workload."""
    compared = (row for row in rows.values() if row.metric == metric and not row.is_baseline)
    return {row.workload: (row.ratio and round(row.ratio, 3), row.n) for row in compared}


def output_of(folder, line, *words):
    program = line.split()[0]
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    done = subprocess.run(
        [*line.split(), *words],
        cwd=folder,
        check=True,
        text=True,
        capture_output=True,
        env=os.environ | {"LC_ALL": "C"},
    )
    return done.stdout + done.stderr


def dd(seconds, records=100):
    total = f"{records * 10**6} bytes (100 MB, 95 MiB) copied, {seconds} s, 1 MB/s"
    return f"{records}+0 records in\n{records}+0 records out\n{total}\n"


def fio(megabytes, clones=1, error=0, name="scan", **options):
    read = {"bw_bytes": megabytes * 10**6, "iops": megabytes, "lat_ns": {"mean": 1e9 / megabytes}}
    job = {"jobname": name, "error": error, "job options": options, "read": read}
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
        ({"a": fio(1), "b": CIPHERS}, "Import its output alone"),
        ({"a": fio(1), "b": "test,plain\nread,1"}, "is not the output of fio"),
        ({"plain.json": fio(1), "plain.txt": fio(1)}, "may be one run"),
        ({"a": dd(1) + "dd: error writing 'x': No space left on device"}, ":4: this run of dd"),
    ],
)
def test_damaged_output_is_refused(rows_of, texts, message):
    with pytest.raises(InputError, match=message):
        rows_of(texts)


@pytest.mark.parametrize("name", ["{}-{}.json", "{1}_{0}.json", "{}/{}.json", "{1}/{0}.json"])
@pytest.mark.parametrize("job", ["{1}", "{0}", "{0}-{1}"])
def test_a_files_name_may_hold_the_workload_too(rows_of, name, job):
    speeds = {("plain", "get"): 90, ("luks", "get"): 63, ("plain", "put"): 50, ("luks", "put"): 10}
    texts = {name.format(*key): fio(speed, name=job.format(*key)) for key, speed in speeds.items()}
    assert ratios(rows_of(texts)) == {"get": (0.7, 1), "put": (0.2, 1)}


def test_numbers_that_do_not_count_up_are_no_repeats(rows_of):
    texts = {"plain-1": dd(1), "plain-32": dd(1), "luks-1": dd(2), "luks-32": dd(4)}
    assert ratios(rows_of(texts)) == {"1 dd": (0.5, 1), "32 dd": (0.25, 1)}


@pytest.mark.parametrize(
    ("plain", "luks", "ratio"),
    [
        ({"bs": "64k"}, {"bs": "65536"}, 0.5),
        ({"direct": "1", "runtime": "60"}, {"buffered": "0", "runtime": "1m"}, 0.5),
        ({"filename": "/a"}, {"filename": "/b", "fsync": "0"}, 0.5),
        ({}, {"sync": "1"}, None),
        ({}, {"buffered": "0"}, None),
        ({"rate_iops": "9"}, {}, None),
    ],
)
def test_only_equal_work_has_a_ratio(rows_of, plain, luks, ratio):
    rows = rows_of({"plain": fio(80, **plain), "luks": fio(40, **luks)})
    assert ratios(rows) == {"scan": (ratio, 1)}


def test_an_option_tells_runs_in_one_file_apart(rows_of):
    texts = {"plain": fio(10) + fio(80, bs="1M"), "luks": fio(9) + fio(40, bs="1M")}
    assert ratios(rows_of(texts)) == {"scan bs=4k": (0.9, 1), "scan bs=1m": (0.5, 1)}


def test_a_heading_tells_runs_in_one_file_apart(rows_of):
    texts = {
        "plain": f"Put\n{dd(1)}{dd(1)}Get\n{dd(1)}",
        "luks": f"Put\n{dd(4)}{dd(4)}Get\n50 bytes (50 B) copied, 1 s, 50 B/s\r{dd(2)}",
    }
    assert ratios(rows_of(texts)) == {"Put: dd": (0.25, 2), "Get: dd": (0.5, 1)}


def test_two_cipher_benchmarks_keep_their_headings(rows_of):
    rows = rows_of({"a": f"Mains\n{CIPHERS}Battery\n{CIPHERS.replace('1800', '1000')}"})
    for title, ratio in (("Mains", 0.5), ("Battery", 0.9)):
        row = rows["aes-cbc 128b", f"{title}: encryption", "throughput"]
        assert row.ratio == pytest.approx(ratio)


FIO = "fio --name=a --filename=data --size=256k --rw=randrw --output-format="


@pytest.mark.tools
@pytest.mark.parametrize(
    "form", ["normal", "terse", *(f"terse --terse-version={n}" for n in (4, 5))]
)
def test_real_fio_says_the_same_in_each_format(rows_of, tmp_path, form):
    both = output_of(tmp_path, f"{FIO}json,{form}")
    start = both.index("{")
    report, end = json.JSONDecoder().raw_decode(both, start)
    rows = rows_of({"disk": both[:start] + both[end:]})
    for side in ("read", "write"):
        exact = report["jobs"][0][side]
        speed, latency = (rows["disk", "a", f"{side}_{m}"] for m in ("throughput", "latency_mean"))
        assert speed.value == pytest.approx(exact["bw_bytes"] / 1e6, rel=0.01)
        assert latency.value == pytest.approx(exact["lat_ns"]["mean"] / 1e9, rel=0.01)


@pytest.mark.tools
@pytest.mark.parametrize("form", ["json", "normal", "terse"])
def test_real_fios_running_totals_are_no_repeats(rows_of, tmp_path, form):
    line = f"{FIO}{form} --time_based --runtime=1200ms --rate_iops=50 --status-interval=500ms"
    texts = {"disk": output_of(tmp_path, line) + output_of(tmp_path, line)}
    if form == "terse":
        with pytest.raises(InputError, match="--sections repeats"):
            rows_of(texts)
    else:
        assert texts["disk"].count("groupid") > 2
        assert rows_of(texts)["disk", "a", "throughput"].n == 2


def test_real_dd(rows_of, tmp_path):
    text = output_of(tmp_path, "dd if=/dev/zero of=data bs=1M count=2")
    seconds = float(text.split("copied, ")[1].split()[0])
    row = rows_of({"disk": text})["disk", "dd", "throughput"]
    assert (row.value, row.unit) == (pytest.approx(2 * 2**20 / 1e6 / seconds), "MB/s")


@pytest.mark.tools
@pytest.mark.parametrize(("form", "n"), [("json", 3), ("csv", 1), ("markdown", 1)])
def test_real_hyperfine(rows_of, tmp_path, form, n):
    export = "" if form == "json" else f"--export-{form} {form}"
    output_of(
        tmp_path,
        f"hyperfine -N -r 3 --export-json json {export} -n plain -n luks",
        "sleep .02",
        "sleep .05",
    )
    exact = json.loads((tmp_path / "json").read_text())["results"][1]
    rows = rows_of({form: (tmp_path / form).read_text()})
    (luks,) = (row for row in rows.values() if row.scheme == "luks")
    assert (luks.n, luks.higher_is_better) == (n, False)
    assert luks.samples == pytest.approx(exact["times"] if n > 1 else [exact["mean"]], rel=0.01)


def test_hyperfines_failed_runs_are_no_samples(rows_of):
    def export(times, codes):
        result = {"command": "tar", "mean": 1, "times": times, "exit_codes": codes}
        return json.dumps({"results": [result]})

    texts = {"plain": export([2, 2], [0, 0]), "luks": export([3, 0.1, 3], [0, 1, 0])}
    assert ratios(rows_of(texts), "time") == {"measurement": (1.5, 2)}


def test_hdparm(rows_of):
    def timing(device, speed):
        return (
            f"\n{device}:\n Timing cached reads:   9000 MB in  2.00 seconds = 4500.00 MB/sec\n"
            f" Timing buffered disk reads: 600 MB in  3.00 seconds = {speed}B/sec\n"
        )

    texts = {"plain": timing("/dev/a", "2.00 M") * 2, "luks": timing("/dev/b", "512.00 k") * 2}
    assert ratios(rows_of(texts)) == {"buffered disk reads": (0.25, 2)}


@pytest.mark.parametrize(
    "report",
    [
        "[Read]\r\n  SEQ    1MiB (Q=  8, T= 1):  {}.000 MB/s [  9.5 IOPS] <  1.25 us>\r\n"
        "[Write]\r\n  RND    4KiB (Q= 32, T=16):  {}.000 MB/s [  9.5 IOPS] <199.25 us>\r\n",
        "[Read]\nSequential   1 MiB (Q=  8, T= 1):  {}.000 MB/s [  9.5 IOPS] <  1.25 us>\n"
        "[Write]\n    Random   4 KiB (Q=  1, T= 1):  {}.000 MB/s [  9.5 IOPS] <  1.25 us>\n",
        "   Sequential Read (Q= 32,T= 1) :   {}.000 MB/s\n"
        " Random Write 4KiB (Q=  8,T= 8) :   {}.000 MB/s [  9.5 IOPS]\n",
    ],
)
def test_the_diskmarks(rows_of, report):
    def run(read, write, day):
        return (
            f"{report.format(read, write)}\n  Test: 1 GiB (x5) [D: 9% (9/99GiB)]\n  Date: {day}\n"
        )

    texts = {"plain": run(800, 50, 1) + run(800, 50, 2), "bitlocker": run(600, 45, 3)}
    assert sorted(ratios(rows_of(texts)).values()) == [(0.75, 1), (0.9, 1)]


def test_phoronix_says_which_way_is_better(rows_of):
    systems = ' ,,"none","luks",\n'
    results = '"Tar - Unpack (sec)",LIB,8,10,\n"Mail - Small (Score)",HIB,50,45\n'
    rows = rows_of({"a.csv": f",Desk,\n\n{systems}Memory,,8GB,8GB\n\n{systems}{results}"})
    found = {(round(r.ratio, 2), r.higher_is_better) for r in rows.values() if r.scheme == "luks"}
    assert found == {(1.25, False), (0.9, True)}
