"""Putting the report together, and writing it."""

import base64
from collections.abc import Sequence

from cryptbench.report import words
from cryptbench.report.answer import STANDINGS, Answer
from cryptbench.report.blocks import MOST_TABLE_LINES, Section
from cryptbench.report.export import table_files
from cryptbench.report.first_page import FirstPage, first_page
from cryptbench.report.run import Run
from cryptbench.report.sections import build_sections
from cryptbench.results.folder import ResultsFolder
from cryptbench.support import own_files, pages


def write_report(folder: ResultsFolder, run: Run, answer: Answer) -> None:
    """Write report.html, figures/ and tables/."""
    first, sections = first_page(run, answer), build_sections(run)
    figures: dict[str, bytes] = {}
    tables: dict[str, bytes] = {}
    for chart in filter(None, [first.picture, *(c for each in sections for c in each.charts)]):
        figures |= {f"{chart.name}.svg": chart.svg, f"{chart.name}.pdf": chart.pdf}
    for table in (table for section in sections for table in section.filled_tables):
        tables |= table_files(table)
    page = _render(run, answer, first, sections, repeatable=folder.experiment_file.is_file())
    own_files.write_folder(folder.path / "figures", figures)
    own_files.write_folder(folder.path / "tables", tables)
    own_files.write(folder.report_file, page.encode(errors="replace"))


def _render(
    run: Run, answer: Answer, first: FirstPage, sections: Sequence[Section], repeatable: bool
) -> str:
    templates = pages.templates("cryptbench.report")
    templates.filters["base64"] = lambda content: base64.b64encode(content).decode()
    templates.filters["counted"] = words.counted
    templates.globals["most_table_lines"] = MOST_TABLE_LINES
    return templates.get_template("report.html").render(
        run=run,
        manifest=run.manifest,
        cells=len({row.cell for row in run.rows}),
        answer=answer,
        first=first,
        standings=STANDINGS,
        sections=sections,
        repeatable=repeatable,
    )
