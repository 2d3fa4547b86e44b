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
    cell = functools.lru_cache(4096, typed=True)(spreadsheet_cell)
    content = io.BytesIO()
    text = io.TextIOWrapper(content, "utf-8", "replace", newline="")
    writer = csv.writer(text)
    writer.writerow(map(cell, (*COLUMNS, *factors)))
    for trial in trials:
        before = [cell(trial.id), *(cell(getattr(trial, name)) for name in OF_THE_TRIAL)]
        settings = map(levels(trial, run.manifest).get, factors)
        after = list(map(cell, (trial.status, trial.reason, trial.ended, *settings)))
        if not trial.metrics:
            writer.writerow([*before, "", "", "", "", cell(False), *after])
        for metric in trial.metrics:
            value = metric.value
            exact = "" if value is None else repr(float(display_value(value, metric.unit)))
            figure = [cell(metric.name), cell(display_unit(metric.unit)), exact]
            flags = [cell(metric.higher_is_better), cell(id(trial) in usable and bool(exact))]
            writer.writerow(before + figure + flags + after)
    text.flush()
    own_files.write(path, content.getvalue())
