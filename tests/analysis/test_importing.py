import pytest

from cryptbench.analysis.importing import import_table
from cryptbench.analysis.summary import summarise
from cryptbench.errors import InputError

HEADER = "scheme,workload,value"


@pytest.fixture
def load(tmp_path):
    def import_lines(*lines, **options):
        (tmp_path / "in.csv").write_text("\n".join(lines), encoding="utf-8")
        return import_table(tmp_path / "in.csv", tmp_path / "out", **options)

    return import_lines


def rows_of(folder):
    return summarise(folder.trials(), folder.manifest())


@pytest.mark.parametrize(
    ("delimiter", "written", "values"),
    [
        (",", ["1.234", "987"], [1.234, 987]),
        (";", ["1,234", "987"], [1.234, 987]),
        (";", ["1.234", "987,5"], [1234, 987.5]),
        (",", ['"1,234"', "987.5"], [1234, 987.5]),
        (";", ["1.234,5", "1 234,5", "1.234.567"], [1234.5, 1234.5, 1234567]),
        ("\t", ["1'234.5", "1.2e3", ".5", "0.125"], [1234.5, 1200, 0.5, 0.125]),
        (",", ["1", "", "n/a", "0"], [1, None, None, 0]),
    ],
)
def test_numbers_as_people_write_them(load, delimiter, written, values):
    lines = [delimiter.join(["plain", "read", number]) for number in written]
    trials = load(HEADER.replace(",", delimiter), *lines).trials()
    assert [each.metrics[0].value for each in trials] == values


@pytest.mark.parametrize(("decimal", "value"), [(".", 1234), (",", 1.234)])
def test_the_decimal_mark_can_be_named(load, decimal, value):
    assert rows_of(load(HEADER, 'plain,read,"1,234"', decimal=decimal))[0].value == value


@pytest.mark.parametrize(
    ("plain", "luks", "ratio", "higher_is_better"),
    [
        ("1,GB/s", "500,MB/s", 0.5, True),
        ("1,MiB/s", "512,kib/s", 0.5, True),
        ("100,MB/s", "400,Mbps", 0.5, True),
        ("2,kIOPS", "1000,IOPS", 0.5, True),
        ("500,µs", "1,MS", 2, False),
        ("30 seconds,", "1 min,", 2, False),
        ("2,s/GiB", "4,", 2, False),
    ],
)
def test_units_convert_and_give_the_direction(load, plain, luks, ratio, higher_is_better):
    row = rows_of(load(f"{HEADER},unit", f"plain,w,{plain}", f"luks,w,{luks}"))[1]
    assert (row.ratio, row.higher_is_better) == (pytest.approx(ratio), higher_is_better)


def test_the_heading_may_hold_the_unit(load):
    (row,) = rows_of(load("Scheme,Workload,Value (ms)", "plain,fsync,3"))
    assert (row.metric, row.unit, row.value, row.clock) == ("time", "ms", 3, "imported")


@pytest.mark.parametrize(("column", "verdict"), [("round", "slower"), ("day", "inconclusive")])
def test_only_rounds_pair_measurements(load, column, verdict):
    lines = [
        f"{scheme},read,{speed * share},{number}"
        for number, speed in enumerate([100, 200, 400])
        for scheme, share in [("plain", 1), ("luks", 0.8 + number / 100)]
    ]
    assert rows_of(load(f"{HEADER},{column}", *lines))[1].verdict == verdict


def test_machines_and_metrics_stay_apart(load):
    lines = ["plain,w,10,a,iops", "plain,w,20,b,iops", "plain,w,1,b,depth", "plain,w,,b,depth"]
    rows = rows_of(load(f"{HEADER},machine,metric", *lines, "luks,w,5,b,iops"))
    assert [(row.machine, row.metric, row.value, len(row.left_out)) for row in rows] == [
        ("a", "iops", 10, 0),
        ("b", "iops", 20, 0),
        ("b", "depth", 1, 1),
        ("b", "iops", 5, 0),
    ]
    assert rows[-1].ratio == pytest.approx(0.25)


def test_spellings_of_one_name_are_one_scheme(load):
    (row,) = rows_of(load(HEADER, "PLAIN,read,1", "plain,Read,1", "plain,read,1", "plain.,read,1"))
    assert (row.scheme, row.workload, row.n) == ("plain", "read", 4)


@pytest.mark.parametrize(
    ("name", "baseline"), [("None", None), ("no encryption", None), ("ext4", "EXT4")]
)
def test_the_baseline_is_evident_or_named(load, name, baseline):
    rows = rows_of(load(HEADER, "aes,read,1", f"{name},read,2", baseline=baseline))
    assert (rows[1].baseline, rows[1].ratio) == (name, 0.5)


def test_what_was_left_out_is_noted(load):
    notes = load(f"{HEADER},size", "plain,read,1,4K", "Total,,1", "Source: us").manifest().notes
    assert [note[:6] for note in notes[:2]] == ["Line 3", "Line 4"]
    assert "not read: size" in notes[2]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([HEADER, "ext4,read,1", "luks,read,1"], "--baseline: ext4, luks"),
        ([HEADER, "none,read,1", "unencrypted,read,1"], "--baseline"),
        ([HEADER, "plain,read,fast"], ":2: the value 'fast' is not a number"),
        ([HEADER, "plain,read,1.2.3"], "not a number"),
        ([HEADER, "plain,read,10 ± 2"], "not a number"),
        ([HEADER, "plain,read,1e999"], "not a number"),
        ([HEADER, "plain,read,1e308"], "out of range"),
        ([HEADER, "plain,read,-3"], "negative"),
        ([HEADER, "plain,read,"], "no number"),
        ([HEADER, 'plain,read,"1,234"'], "--decimal"),
        ([HEADER, "plain,read,1", ",read,2"], ":3: the scheme is empty"),
        ([HEADER, "plain,read,1 MB/s", "luks,read,2 ms"], "'metric' column"),
        ([HEADER, "plain,read,1 MB/s", "plain,read,1 GB/s", "luks,read,2"], ":4: the unit"),
        ([f"{HEADER},unit", "plain,read,1 MB/s,ms"], "Keep one"),
        ([f"{HEADER},round", "plain,read,1,1", "plain,read,2,1.0"], ":3: line 2 already has"),
        ([f"{HEADER},round", "plain,read,1,1", "plain,read,2,"], ":3: the round is empty"),
    ],
)
def test_bad_input_is_explained_and_creates_nothing(load, tmp_path, lines, message):
    with pytest.raises(InputError, match=message):
        load(*lines)
    assert not (tmp_path / "out").exists()


def test_a_mistyped_baseline_gets_a_suggestion(load):
    with pytest.raises(InputError, match="Did you mean 'plain'"):
        load(HEADER, "plain,read,1", baseline="plian")
