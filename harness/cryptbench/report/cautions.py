"""What a reader must know before trusting the answer."""

from collections import Counter
from collections.abc import Iterator

from cryptbench.analysis.circumstances import OLD_METER, Circumstances
from cryptbench.analysis.series import unfinished_cells
from cryptbench.report import words
from cryptbench.report.run import Run, grouped, has_no_result

LOSSES = {"invalid": "invalid", "failed": "failed", "timeout": "timed out"}


def cautions(run: Run) -> list[str]:
    return [
        *_about_encryption(run),
        *_about_trials(run),
        *_about_withheld(run),
        *_about_rounds(run),
    ]


def assurance(run: Run) -> str:
    """What was verified, when nothing stands against it."""
    if not run.encrypting or any(_about_encryption(run)):
        return ""
    searched = [each.proof for each in run.proofs if each.proof]
    for_patterns = all(proof.pattern_found is not None for proof in searched)
    absent = "no plaintext and no repeating pattern" if for_patterns else "no plaintext"
    schemes = words.counted(len(run.encrypting), "scheme")
    return f"Under {schemes}, the disk showed {absent}. That says nothing of a cipher's strength."


def _about_encryption(run: Run) -> Iterator[str]:
    if any(row.clock == "imported" for row in run.rows):
        yield "These results were imported, and were not verified by the lab."
    failed = [proof.scheme for proof in run.proofs if proof.status not in ("ok", "skipped")]
    if failed:
        yield f"The proof of encryption failed for {words.listing(list(dict.fromkeys(failed)))}."
    attempted = {(proof.host, proof.machine, proof.scheme) for proof in run.proofs}
    unproven = [
        row.scheme
        for row in run.disk_rows
        if row.n and row.clock != "imported" and (row.host, *row.cell[:2]) not in attempted
    ]
    if unproven:
        names = words.listing(list(dict.fromkeys(unproven)))
        yield f"No proof of encryption was recorded for {names}."


def _about_trials(run: Run) -> Iterator[str]:
    if has_no_result(run.rows):
        yield "No trial gave a usable result, so there is nothing to compare."
    elif not any(row.baseline_cell for row in run.rows):
        yield "No cell was compared with a baseline, so there are values and no ratios."
    statuses = Counter(trial.status for trial in run.measured)
    if lost := [f"{n:,} {LOSSES[status]}" for status, n in statuses.items() if status in LOSSES]:
        total = words.counted(len(run.measured), "trial")
        yield f"Left out of {total}: {words.listing(lost)}. The reasons are under Evidence."


def _about_withheld(run: Run) -> Iterator[str]:
    withheld = [row for row in run.rows if row.withheld]
    for reason, rows in grouped(withheld, lambda row: row.remark).items():
        metrics = words.listing(list(dict.fromkeys(words.metric_name(r.metric) for r in rows)), 2)
        cells = words.counted(len({row.cell for row in rows}), "cell")
        given = {"ratio": rows[0].ratio, "verdict": rows[0].verdict}
        lacks = " or ".join(name for name, part in given.items() if part is None)
        yield f"There is no {lacks} for {metrics} in {cells}, as {reason}."
    meters = {Circumstances.of(run.manifest, name).cpu_meter for name in run.manifest.machines}
    if OLD_METER in meters:
        yield (
            "This run's CPU meter missed interrupts on an idle CPU, so every CPU cost lacks the "
            "work of completing requests. Run the experiment again for the full cost."
        )


def _about_rounds(run: Run) -> Iterator[str]:
    planned = run.manifest.design.min_rounds
    if done := unfinished_cells(run.trials, run.manifest).values():
        yield (
            f"The run is unfinished: some cells have {min(done)} of {planned} planned rounds. "
            "“cryptbench resume” completes it."
        )
    compared = [row for row in run.rows if row.leading and row.verdict and not row.withheld]
    if compared and all(row.ratio_low is None for row in compared):
        yield "There are too few samples for an interval, so every comparison is inconclusive."
