"""Time `cryptbench report`'s work on synthetic runs of 500 cells.

Run from the repository's root: .venv/bin/python -m bench.report_scale
Exit status 1 means that the largest run missed the target.
"""

import argparse
import contextlib
import io
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

CELLS = 500
MOST_SECONDS = 30
MOST_MIB = 1024


def make_folder(path: Path, trials: int) -> None:
    from cryptbench.results.folder import ResultsFolder
    from tests.report import runs

    folder = ResultsFolder.create(path)
    folder.write_manifest(runs.manifest())
    folder.append(runs.large_matrix(rounds=trials // CELLS))


def report(path: Path) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak MiB, imports included."""
    start = time.perf_counter()
    from cryptbench.cli.results import finish
    from cryptbench.results.folder import ResultsFolder

    with contextlib.redirect_stdout(io.StringIO()):
        finish(ResultsFolder(path))
    peak_kib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.perf_counter() - start, time.process_time(), peak_kib / 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", type=int, nargs="*", default=[12_500, 25_000, 50_000])
    sizes = sorted(parser.parse_args().trials)
    print("| Trials | Wall (s) | CPU (s) | Peak memory (MiB) | report.html (MiB) |")
    print("|--:|--:|--:|--:|--:|")
    # Each step has a new process, so that none inherits the memory or the caches of another.
    fresh = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as pool:
        for trials in sizes:
            with tempfile.TemporaryDirectory() as name:
                path = Path(name)
                pool.submit(make_folder, path, trials).result()
                wall, cpu, peak = pool.submit(report, path).result()
                page = (path / "report.html").stat().st_size / 2**20
            print(f"| {trials:,} | {wall:.1f} | {cpu:.1f} | {peak:.0f} | {page:.1f} |", flush=True)
    return 0 if wall <= MOST_SECONDS and peak <= MOST_MIB else 1


if __name__ == "__main__":
    sys.exit(main())
