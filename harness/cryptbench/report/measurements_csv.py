"""measurements.csv: one row for each trial and metric."""

import csv
import functools
import io
from pathlib import Path

from cryptbench.analysis.units import display_unit, display_value
from cryptbench.report.factors import factor_columns, levels
from cryptbench.report.run import Run
from cryptbench.report.summary_csv import spreadsheet_cell
from cryptbench.support import own_files

OF_THE_TRIAL = ("kind", "round", "start", "machine", "scheme", "workload", "clock", "host")
COLUMNS = (
    *("trial", *OF_THE_TRIAL, "metric", "unit", "value", "higher_is_better"),
    *("used", "status", "reason", "ended"),
)


def write_measurements(run: Run, path: Path) -> None:
    trials = [trial for trial in run.trials if trial.kind in ("measure", "warmup")]
    factors = factor_columns(trials, run.manifest)
    usable = set(map(id, run.usable))
    content = io.BytesIO()
    content.write(_fields(*COLUMNS, *factors) + b"\r\n")
    for trial in trials:
        before = _fields(trial.id, *(getattr(trial, name) for name in OF_THE_TRIAL))
        settings = map(levels(trial, run.manifest).get, factors)
        after = _fields(trial.status, trial.reason, trial.ended, *settings)
        if not trial.metrics:
            content.write(b"%b,,,,,false,%b\r\n" % (before, after))
        for metric in trial.metrics:
            value, unit = metric.value, metric.unit
            exact = b"" if value is None else b"%r" % float(display_value(value, unit))
            used = _field(id(trial) in usable and value is not None)
            figure = _field(metric.name), _field(display_unit(unit)), exact
            flags = _field(metric.higher_is_better), used
            content.write(b",".join((before, *figure, *flags, after)) + b"\r\n")
    own_files.write(path, content.getvalue())


def _fields(*values: object) -> bytes:
    return b",".join(map(_field, values))


@functools.lru_cache(4096, typed=True)
def _field(value: object) -> bytes:
    """Quoted one by one, since nearly all of them repeat."""
    text = io.StringIO()
    if cell := spreadsheet_cell(value):
        csv.writer(text).writerow([cell])
    return text.getvalue().removesuffix("\r\n").encode(errors="replace")
