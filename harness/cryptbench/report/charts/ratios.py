"""Ratios to the baseline, with their intervals and verdicts."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cryptbench.analysis.estimates import Verdict
from cryptbench.analysis.summary import Row
from cryptbench.report import effects, words
from cryptbench.report.charts import canvas, strips
from cryptbench.report.run import Contest, Run, grouped

MARKS: dict[Verdict, tuple[str, str, str]] = {  # shape, edge, fill
    "slower": ("o", canvas.VERMILION, canvas.VERMILION),
    "faster": ("^", canvas.BLUE, canvas.BLUE),
    "equivalent": ("s", canvas.INK, canvas.INK),
    "inconclusive": ("o", canvas.MUTED, "white"),
}
FURTHEST_WHISKER = 4  # times the outermost ratio; a wider interval runs off the edge


def is_drawable(row: Row) -> bool:
    return canvas.fits_log_axis(row.ratio)


def draw_ratios(run: Run, contests: Sequence[Contest]) -> Figure:
    frame = strips.draw_frame(contests, run.subject, _ratio_text, legend=True)
    axes, margin = frame.axes, run.manifest.design.margin
    points = [(y, row, row.ratio or 1) for y, row in frame.placed if is_drawable(row)]

    low, high = set_ratio_axis(axes, [row for _, row, _ in points], margin)

    keys, names = [], []
    by_verdict = grouped(points, lambda point: point[1].verdict or "inconclusive")
    for verdict, (shape, edge, fill) in MARKS.items():
        if not (group := by_verdict.get(verdict)):
            continue
        heights = [y for y, *_ in group]
        lows = [max(row.ratio_low or ratio, low) for _, row, ratio in group]
        highs = [min(row.ratio_high or ratio, high) for _, row, ratio in group]
        axes.hlines(heights, lows, highs, color=edge)
        centres = [ratio for *_, ratio in group]
        keys += axes.plot(centres, heights, shape, color=edge, markerfacecolor=fill, zorder=3)
        said = {effects.verdict_name(row) for _, row, _ in group}
        names.append(said.pop() if len(said) == 1 else verdict)
    if keys:
        canvas.add_legend(frame.figure, keys, names, columns=len(keys))

    metrics = {words.metric_name(contest.rows[0].metric) for contest in contests}
    ratio = f"{metrics.pop()}, ratio" if len(metrics) == 1 else "ratio"
    better = words.direction(contests[0].rows[0])
    strips.label_axis(frame, f"{ratio} to {run.baseline_name}; {better}")
    return frame.figure


def set_ratio_axis(
    axes: Axes, rows: Sequence[Row], margin: float, *also: float
) -> tuple[float, float]:
    """A logarithmic axis with the band of the margin. Returns its ends."""
    ratios = [1 / (1 + margin), 1 + margin, *also, *(row.ratio or 1 for row in rows)]
    ends = [end for row in rows for end in (row.ratio_low, row.ratio_high) if end]
    low, high = canvas.padded(
        max(min(ratios + ends), min(ratios) / FURTHEST_WHISKER),
        min(max(ratios + ends), max(ratios) * FURTHEST_WHISKER),
    )
    axes.set_xscale("log")
    axes.set_xlim(low, high)
    canvas.round_log_ticks(axes.xaxis, low, high, most=5, suffix="×")
    axes.axvspan(max(1 - margin, low), 1 + margin, color=canvas.RULE, linewidth=0)
    axes.axvline(1, color=canvas.MUTED, linewidth=0.7)
    return low, high


def _ratio_text(row: Row) -> str:
    if not row.n:
        return row.status
    return "no ratio" if row.ratio is None else words.times(row.ratio)
