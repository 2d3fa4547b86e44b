"""Judges a run's claims from its trials."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from cryptbench.analysis.comparability import why_not_comparable
from cryptbench.analysis.estimates import ALPHA, Estimate
from cryptbench.analysis.pairing import compare
from cryptbench.analysis.series import Series, collect, pooled
from cryptbench.analysis.units import format_figure
from cryptbench.claims import Claim, Labels, Pair
from cryptbench.errors import suggest
from cryptbench.results.manifest import Manifest
from cryptbench.results.records import Trial

Outcome = Literal["holds", "does not hold", "inconclusive", "not tested"]
_Cells = Mapping[Labels, Sequence[Series]]


class Finding(NamedTuple):
    pair: Pair
    metric: str
    estimate: Estimate


@dataclass(frozen=True)
class Judgement:
    claim: Claim
    outcome: Outcome
    findings: Sequence[Finding] = ()
    reason: str = ""

    @property
    def expected(self) -> str:
        low, high = self.claim.low, self.claim.high
        if low is None:
            return "" if high is None else f"at most {high:g}"
        return f"at least {low:g}" if high is None else f"{low:g} to {high:g}"

    @property
    def measured(self) -> str:
        """One ratio with its interval, or the span of several."""
        ratios = sorted(finding.estimate.ratio for finding in self.findings)
        if len(ratios) != 1:
            span = " to ".join(map(format_figure, ratios[:1] + ratios[-1:]))
            return span and f"{span} in {len(ratios)} comparisons"
        interval = "–".join(map(format_figure, self.findings[0].estimate.interval or ()))
        return format_figure(ratios[0]) + (interval and f" ({interval})")


class _Untestable(Exception):
    pass


def judge(manifest: Manifest, trials: Sequence[Trial]) -> list[Judgement]:
    cells: dict[Labels, list[Series]] = {}
    for series in collect(pooled(trials), manifest).values() if manifest.claims else ():
        cells.setdefault(series.key.place.cell, []).append(series)
    return [_judge(claim, cells, manifest) for claim in manifest.claims]


def _judge(claim: Claim, cells: _Cells, manifest: Manifest) -> Judgement:
    if claim.not_tested:
        return Judgement(claim, "not tested", reason=claim.not_tested)
    if claim.clocks and manifest.clock not in claim.clocks:
        needed = " or ".join(claim.clocks)
        return Judgement(claim, "not tested", reason=f"it needs the {needed} clock")
    findings, gaps = [], []
    for pair in claim.pairs:
        try:
            findings.append(_measure(pair, claim.metric, cells, manifest))
        except _Untestable as gap:
            gaps.append(str(gap))
    if not findings:
        return Judgement(claim, "not tested", reason=next(iter(gaps), ""))

    low, high = claim.low or 0, math.inf if claim.high is None else claim.high
    # One comparison of many can refute the claim, so each gets only a share of the risk.
    strict = [finding.estimate.reach(ALPHA / len(findings)) for finding in findings]
    if any(most < low or least > high for least, most in strict):
        return Judgement(claim, "does not hold", findings)
    if gaps:
        reason = f"{len(gaps)} of {len(claim.pairs)} comparisons are missing: {gaps[0]}"
        return Judgement(claim, "inconclusive", findings, reason)
    estimates = [finding.estimate for finding in findings]
    if all(e.interval and low <= e.reach()[0] and e.reach()[1] <= high for e in estimates):
        return Judgement(claim, "holds", findings)
    timed_out = any(each.may_be_lower or each.may_be_higher for each in estimates)
    return Judgement(claim, "inconclusive", findings, "trials timed out" * timed_out)


def _measure(pair: Pair, metric: str, cells: _Cells, manifest: Manifest) -> Finding:
    ours = _series(pair.cell, metric, cells)
    theirs = _series(pair.against, ours.key.metric, cells)
    if reason := why_not_comparable(ours, theirs):
        raise _Untestable(reason)
    if not (ours.positive and theirs.positive):
        raise _Untestable("a sample is zero")
    return Finding(pair, ours.key.metric, compare(ours, theirs, manifest.design))


def _series(labels: Labels, metric: str, cells: _Cells) -> Series:
    name, known = " / ".join(labels[1:]), cells.get(labels, ())
    if not known:
        raise _Untestable(f"{name} has not run")
    if not any(series.samples for series in known):
        status, reason = known[0].chief_problem
        raise _Untestable(f"{name}: {status}: {reason}")
    for series in known:
        if series.key.metric == metric or (not metric and series.headline):
            if not series.samples:
                raise _Untestable(f"{name}: {series.chief_problem.reason}")
            return series
    advice = suggest(metric, (series.key.metric for series in known))
    raise _Untestable(f"{name} has no metric '{metric}'. {advice}")
