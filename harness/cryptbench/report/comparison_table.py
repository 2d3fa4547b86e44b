"""Two runs side by side in the terminal."""

from collections import defaultdict
from collections.abc import Sequence

from rich.text import Text

from cryptbench.analysis.comparing import Change
from cryptbench.analysis.differences import Difference
from cryptbench.analysis.units import format_figure
from cryptbench.report.terminal import new_table, print_cause, ratio_cells
from cryptbench.report.words import printable
from cryptbench.support.console import out


def print_differences(differences: Sequence[Difference]) -> None:
    if not differences:
        out.print("\nThe two runs record the same conditions.")
        return
    out.print("\nWhat differed:", style="bold")
    for key, before, after in differences:
        out.print(printable(f"  {key}: {before} -> {after}"), soft_wrap=True)


def print_changes(changes: Sequence[Change]) -> None:
    blocks = defaultdict(list)
    for change in changes:
        where, workload, metric, _ = change.subject
        heading = ": ".join(part for part in (where, workload or "proof", metric) if part)
        blocks[heading].append(change)

    table = new_table("", "before", "after", "ratio", "95% interval")
    for heading, block in blocks.items():
        unit = block[0].unit or block[-1].unit
        table.add_row(Text(printable(f"{heading} ({unit})" if unit else heading), "bold"))
        for change in block:
            estimate = change.estimate
            low, high = (estimate.interval if estimate else None) or (None, None)
            ratio = estimate.ratio if estimate else None
            *figures, verdict = ratio_cells(ratio, low, high, change.verdict)
            if change.withheld:
                verdict = Text("withheld", "yellow")
            elif change.is_reference:
                verdict = Text("baseline", "dim")
            label = f"  {printable(change.subject.scheme)}"
            table.add_row(label, _figure(change.before), _figure(change.after), *figures, verdict)
    out.print()
    out.print(table)

    if any(change.of_ratios for change in changes):
        out.print(
            "\nA ratio is after over before. Where a cell has a baseline, each value is first "
            "divided by the baseline's, so that a faster or slower host cancels."
        )
    elif any(change.estimate for change in changes):
        out.print("\nA ratio is after over before.")
    struck = defaultdict(list)
    for change in changes:
        if change.withheld:
            struck[f"withheld: {change.withheld}"].append(change.subject.name)
        elif change.estimate and (change.estimate.may_be_lower or change.estimate.may_be_higher):
            struck["note: the ratio leaves out time-outs"].append(change.subject.name)
    for cause, names in struck.items():
        print_cause(cause, names)


def _figure(value: float | str | None) -> str:
    if value is None:
        return "absent"
    return value if isinstance(value, str) else format_figure(value)
