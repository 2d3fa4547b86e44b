"""One comparison in words: "13% slower (11 to 15%)"."""

from collections.abc import Sequence
from typing import NamedTuple

from cryptbench.analysis.series import CPU_COSTS
from cryptbench.analysis.summary import Row
from cryptbench.analysis.units import format_figure
from cryptbench.report import words

WIDEST_TELLING_INTERVAL = 100  # its upper end over its lower
RATE_FOR_CORES = 100  # MB/s


class Wording(NamedTuple):
    quantity: str
    more: str  # follows "13%"
    less: str
    times: str  # follows "2.8 times"
    best: str


CPU = Wording("CPU cost", "more CPU", "less CPU", "the CPU", "the lowest CPU cost")
INSTRUCTIONS = Wording(
    "instructions",
    "more instructions",
    "fewer instructions",
    "the instructions",
    "the fewest instructions",
)
SPEED = Wording("speed", "faster", "slower", "as fast", "the highest speed")
TIME = Wording("time", "more time", "less time", "the time", "the shortest time")


def wording(row: Row) -> Wording:
    if row.metric.lower() in (*CPU_COSTS, "cpu"):
        return INSTRUCTIONS if row.clock == "counted" else CPU
    if row.headline and row.higher_is_better and row.unit.endswith("/s"):
        return SPEED
    if row.metric in ("elapsed", "time") and not row.higher_is_better:
        return TIME
    name = words.metric_name(row.metric)
    end = "highest" if row.higher_is_better else "lowest"
    return Wording(name, f"higher {name}", f"lower {name}", f"the {name}", f"the {end} {name}")


def verdict_name(row: Row) -> str:
    """The verdict, except that CPU cost is neither slow nor fast."""
    if (said := wording(row)) in (CPU, INSTRUCTIONS) and row.verdict in ("slower", "faster"):
        return said.more if row.verdict == "slower" else said.less
    return row.verdict or ""


def harm(row: Row) -> float:
    """How many times worse than its baseline."""
    if row.ratio is None:
        return 1
    return 1 / max(row.ratio, 1e-300) if row.higher_is_better else row.ratio


def effect(row: Row) -> str:
    """Of a row that has a ratio or a verdict."""
    said = wording(row)
    if row.ratio is None:
        if row.verdict not in ("slower", "faster"):
            return str(row.verdict)
        return said.more if (row.verdict == "faster") == row.higher_is_better else said.less
    ends = [end for end in (row.ratio_low, row.ratio_high) if end is not None]
    if row.verdict == "inconclusive" and ends and ends[1] > ends[0] * WIDEST_TELLING_INTERVAL:
        return "inconclusive (too noisy for a figure)"
    if row.verdict == "equivalent" and all(abs(end - 1) < 0.001 for end in ends):
        return f"equivalent in {said.quantity} (within 0.1%)"
    size = _size(row.ratio, ends, said)
    if row.clock == "counted" and said != INSTRUCTIONS and row.unit != "B":
        size += " in the model"
    if row.estimate and (row.estimate.may_be_lower or row.estimate.may_be_higher):
        size += " without the time-outs"
    if row.verdict in ("slower", "faster"):
        return size
    return f"{row.verdict or 'no verdict'} at {size}"


def span(ratios: Sequence[float]) -> str:
    return f"{' to '.join(f'{each:.1f}' if each < 10 else f'{each:.0f}' for each in ratios)} times"


def amounts(row: Row, baseline: Row | None) -> str:
    """The two values behind a ratio, where they hold for a real machine."""
    if row.clock in ("counted", "emulated") or not (baseline and baseline.value and row.value):
        return ""
    if row.unit == "s/GiB":
        ours, theirs = (v * RATE_FOR_CORES * 1e6 / 2**30 for v in (row.value, baseline.value))
        return f"{ours:.2g} cores against {theirs:.2g} for each {RATE_FOR_CORES} MB/s"
    return f"{words.value_or_status(row)} against {words.value_or_status(baseline)}"


def _size(ratio: float, ends: Sequence[float], said: Wording) -> str:
    if not 0.01 <= ratio < 100:
        centre, *span = map(format_figure, (ratio, *ends))
        size, suffix = f"{centre} times {said.times}", ""
    elif ratio >= 1.95:
        centre, *span = _rounded([ratio, *ends], digits=int(ratio < 10))
        size, suffix = f"{centre} times {said.times}", ""
    else:
        sign = 100 if ratio >= 1 else -100
        centre, *span = _rounded([sign * (ratio - 1), *sorted(sign * (e - 1) for e in ends)], 0)
        size, suffix = f"{centre}% {said.more if sign > 0 else said.less}", "%"
    return f"{size} ({' to '.join(span)}{suffix})" if span else f"{size} (no interval)"


def _rounded(numbers: Sequence[float], digits: int) -> list[str]:
    """With one more digit where the ends would look alike, or a figure would look like none."""
    rough = [round(number, digits) for number in numbers]
    if 0 in rough or (rough[1:] and rough[1] == rough[2]):
        digits += 1
    return [f"{number:z.{digits}f}" for number in numbers]
