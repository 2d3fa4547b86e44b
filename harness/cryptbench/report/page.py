"""Putting the report together, and writing it."""

import base64
from collections.abc import Sequence

from cryptbench.analysis.series import ALL_HOSTS
from cryptbench.analysis.summary import Row
from cryptbench.report import answer, words
from cryptbench.report.blocks import Section
from cryptbench.report.cautions import assurance, cautions
from cryptbench.report.claims import tally
from cryptbench.report.export import table_files
from cryptbench.report.run import Run
from cryptbench.report.sections import build_sections
from cryptbench.results.clocks import MEANING
from cryptbench.results.folder import ResultsFolder
from cryptbench.results.manifest import Manifest
from cryptbench.results.records import Trial
from cryptbench.support import own_files, pages
from cryptbench.support.errors import CryptbenchError

MOST_TABLE_LINES = 3000  # a longer table slows the page, and is only linked


def write_report(
    folder: ResultsFolder, manifest: Manifest, trials: Sequence[Trial], rows: Sequence[Row]
) -> None:
    """Write report.html, figures/ and tables/. `rows` are the summary of `trials`."""
    by_host = [row for row in rows if row.host != ALL_HOSTS]
    run = Run(manifest, trials, by_host, [row for row in rows if row.host == ALL_HOSTS])
    sections = build_sections(run)
    figures: dict[str, bytes] = {}
    tables: dict[str, bytes] = {}
    for section in sections:
        for chart in section.charts:
            figures |= {f"{chart.name}.svg": chart.svg, f"{chart.name}.pdf": chart.pdf}
        for table in section.filled_tables:
            tables |= table_files(table)
    page = _render(run, sections, repeatable=folder.experiment_file.is_file())
    try:
        own_files.write_folder(folder.path / "figures", figures)
        own_files.write_folder(folder.path / "tables", tables)
        own_files.write(folder.report_file, page.encode(errors="replace"))
    except OSError as error:
        raise CryptbenchError(
            f"Cannot write {error.filename or folder.path}: {error.strerror}. "
            f"Put that right, then run `cryptbench report {folder.path}`."
        ) from None


def _render(run: Run, sections: Sequence[Section], repeatable: bool) -> str:
    templates = pages.templates("cryptbench.report")
    templates.filters["base64"] = lambda content: base64.b64encode(content).decode()
    templates.filters["counted"] = words.counted
    templates.globals["most_table_lines"] = MOST_TABLE_LINES
    # A run with nothing on disk still has an answer.
    rows = run.disk_rows or run.memory_rows
    return templates.get_template("report.html").render(
        run=run,
        manifest=run.manifest,
        cells=len({row.cell for row in run.rows}),
        rounds=max((trial.round for trial in run.measured), default=0),
        meaning=MEANING,
        cautions=cautions(run),
        assurance=assurance(run),
        tally=tally(run),
        costs=answer.costs(run, [row for row in run.pooled if not row.in_memory] or rows),
        best=answer.best(run, rows),
        sections=sections,
        repeatable=repeatable,
    )
