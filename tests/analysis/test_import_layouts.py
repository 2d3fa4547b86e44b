"""One known set of measurements, in any layout, gives the true ratios or a refusal."""

import csv
import errno
import random
import re
import shlex
from itertools import product
from pathlib import Path
from statistics import geometric_mean

import pytest
import typer
from typer.testing import CliRunner

from cryptbench.analysis.summary import summarise
from cryptbench.cli import results
from cryptbench.importer import measurements
from cryptbench.importer.importing import import_files
from cryptbench.importer.measurements import ImportOptions
from cryptbench.support.errors import CryptbenchError, InputError

app = typer.Typer()
app.command()(results.import_)


def ratios_of(folder):
    rows = summarise(folder.trials(), folder.manifest())
    return sorted((round(row.ratio, 6), row.n) for row in rows if not row.is_baseline)


def random_layout(rng):
    """A text, its true ratios, and the --column options that say all there is to say of it."""
    setting = rng.choice(["sector size", "threads", "stripe", "timeout (s)", "level"])
    levels = {
        "disk": ["Fast disk", "Slow disk"][: rng.randint(1, 2)],
        "scheme": ["plain", "luks", rng.choice(["gocryptfs", "vault"])][: rng.randint(2, 3)],
        "test": ["read", rng.choice(["write", "untar"])],
        setting: ["16", "64"][: rng.randint(1, 2)],
        "round": ["1", "2", "3"][: rng.randint(1, 3)],
    }
    points = [dict(zip(levels, each, strict=True)) for each in product(*levels.values())]
    value = {tuple(point.values()): rng.randint(1000, 9999) / 10 for point in points}

    def centre(*cell):
        return geometric_mean(value[*cell, number] for number in levels["round"])

    truth = sorted(
        (round(centre(d, s, t, x) / centre(d, "plain", t, x), 6), len(levels["round"]))
        for d, s, t, x in product(*list(levels.values())[:4])
        if s != "plain"
    )
    across = rng.choice([None, "scheme", "test", "round"])
    headed, numbered = rng.random() < 0.5, across == "round" or rng.random() < 0.5
    down = [name for name in levels if name != across and not (name == "disk" and headed)]
    shown = [name for name in down if name != "round" or numbered]
    rng.shuffle(shown)
    columns = levels.get(across, ["value"])
    unit = rng.choice(["", " (MB/s)"])
    headings = [f"{'run ' if across == 'round' else ''}{each}{unit}" for each in columns]
    derived = rng.choice([[], ["overhead"], ["% of plain"], ["stddev"], ["gap"], ["cost (%)"]])
    delimiter, lines = rng.choice(",;\t|"), []
    for disk in levels["disk"] if headed else [None]:
        lines += [[], [rng.choice(["", "## "]) + disk]] if disk else []
        lines.append([*shown, *headings, *derived])
        for row in product(*(levels[name] for name in down)):
            point = {"disk": disk} | dict(zip(down, row, strict=True))
            cells = [value[tuple((point | {across: c})[n] for n in levels)] for c in columns]
            extra = [rng.randint(1, 99) for _ in derived]
            lines.append([*(point[name] for name in shown), *cells, *extra])
    roles = [f"{name}=setting" for name in ("disk", setting) if name in shown]
    roles += [f"{name}=value" for name in headings] + [f"{name}=ignore" for name in derived]
    return "\n".join(delimiter.join(map(str, line)) for line in lines), truth, roles


@pytest.mark.lengthy
def test_any_layout_gives_the_true_ratios_or_a_refusal_that_options_settle(tmp_path):
    file, unaided = tmp_path / "in.txt", 0
    for seed in range(200):
        text, truth, roles = random_layout(random.Random(seed))
        file.write_text(text)
        try:
            folder = import_files([file], tmp_path / str(seed))
            unaided += 1
        except InputError as error:
            assert "--column" in str(error), text
            folder = import_files([file], tmp_path / str(seed), ImportOptions(columns=roles))
        assert ratios_of(folder) == truth, text
    assert unaided > 50


@pytest.mark.parametrize(
    ("text", "ratios"),
    [
        ("# A\ntest,plain,luks\nw,10,9\n\n# B\ntest,luks,plain\nw,2,10", [(0.2, 1), (0.9, 1)]),
        ("Run 1\ntest,plain,luks\nw,10,5\nRun 2\ntest,plain,luks\nw,20,10", [(0.5, 2)]),
        ("test,plain,luks\nw,10,5\ntest,plain,luks\nw,20,10", [(0.5, 2)]),
        (
            "".join(f"{t}\ntest,plain,luks\nw,10,{n}\n" for n, t in enumerate("AWBW", start=1)),
            [(0.1, 1), (0.2, 1), (0.3, 1), (0.4, 1)],
        ),
        ("scheme,key bits,read\nplain,-,10\nluks,128,9\nluks,256,7", [(0.7, 1), (0.9, 1)]),
        ("scheme,mean (us),max (us),sd\nplain,2,10,1\nluks,3,70,1", [(1.5, 1), (7, 1)]),
        (
            "test,plain,luks\nr,10,9\n\nB\ntest,plain,luks,zfs\nr,10,5,4",
            [(0.4, 1), (0.5, 1), (0.9, 1)],
        ),
        ("key bits,scheme,read\n,plain,10\n128,luks,9\n256,luks,7", [(0.7, 1), (0.9, 1)]),
        ("command;mean;stddev;median;user;system\nplain;2,5;1;2;1;1\nluks;5;1;5;0;0", [(2, 1)]),
        ("test,plain,luks\navg,2,3\np99,5,10\nmax,10,70", [(1.5, 1), (2, 1), (7, 1)]),
        ("threads,plain (qps),luks (qps)\n2,10,9\n4,20,10", [(0.5, 1), (0.9, 1)]),
        (",Get,,Put\nTest,plain,luks,plain,luks\nsmall,10,9,10,4", [(0.4, 1), (0.9, 1)]),
        (",none,,luks\nTest,Get,Put,Get,Put\nsmall,10,10,9,4", [(0.4, 1), (0.9, 1)]),
        ("Test,plain ms,luks ms,plain IOPS,luks IOPS\nw,1,2,80,20", [(0.25, 1), (2, 1)]),
    ],
)
def test_layouts_that_need_no_option(tmp_path, text, ratios):
    (tmp_path / "in.csv").write_text(text)
    assert ratios_of(import_files([tmp_path / "in.csv"], tmp_path / "out")) == ratios


def test_the_tables_in_the_docs_import(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "import.md").read_text()
    examples = re.findall(r"(?s)```csv\n(.*?)```", page)
    assert examples
    for number, text in enumerate(examples):
        (tmp_path / "in.csv").write_text(text)
        assert ratios_of(import_files([tmp_path / "in.csv"], tmp_path / str(number)))


def test_the_advised_command_settles_the_column(tmp_path):
    source, folder = tmp_path / "my table.csv", tmp_path / "out"
    source.write_text("test,stripe width,ext4,luks\nread,16,10,9\nread,64,10,4")
    refusal = CliRunner().invoke(app, [str(source), "-o", str(folder), "--baseline", "ext4"])
    (advised,) = (line for line in str(refusal.exception).splitlines() if "=setting" in line)
    words = shlex.split(advised)
    result = CliRunner().invoke(app, words[words.index("import") + 1 :])
    assert result.output.startswith("Schemes:   ext4 (baseline), luks\n")
    with (folder / "summary.csv").open() as file:
        found = {r["workload"]: r["ratio"] for r in csv.DictReader(file) if r["scheme"] == "luks"}
    assert found == {"read stripe width=16": "0.9", "read stripe width=64": "0.4"}


@pytest.mark.parametrize("writer", ["os.fsync", "cryptbench.cli.results.write_report"])
def test_a_full_disk_is_named_and_leaves_no_folder(tmp_path, monkeypatch, writer):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    source, folder = tmp_path / "in.csv", tmp_path / "out"
    source.write_text("test,plain,luks\nread,10,9")
    monkeypatch.setattr(writer, fail)
    error = CliRunner().invoke(app, [str(source), "-o", str(folder)]).exception
    assert isinstance(error, CryptbenchError)
    assert f"Cannot write {folder}: No space" in str(error)
    assert not folder.exists()


def test_too_many_values_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(measurements, "MOST_VALUES", 10)
    (tmp_path / "in.csv").write_text("test,plain,luks\n" + "read,10,9\n" * 6)
    with pytest.raises(InputError, match="limit of 10 values"):
        import_files([tmp_path / "in.csv"], tmp_path / "out")
