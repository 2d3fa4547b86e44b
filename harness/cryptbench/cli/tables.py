"""Plain tables for the terminal."""

from collections.abc import Iterable, Sequence

from rich.table import Column, Table

from cryptbench.support.console import out


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    columns = (Column(heading, overflow="fold") for heading in headings)
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    out.print(table)
