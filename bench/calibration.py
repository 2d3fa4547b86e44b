"""Runs the same cells under the counted clock and on this machine, and compares their CPU ratios.

Run as root on an idle host: make bench-calibration
It rewrites docs/calibration.csv and the figures that reports use, and prints how near the goals
are. A run that is already in the folder is not repeated. Exit status 1 means a goal was missed.
"""

import csv
import itertools
import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from cryptbench.analysis import real_cpu
from cryptbench.analysis.summary import Row, summarise
from cryptbench.images import image_build, recipes
from cryptbench.results.folder import ResultsFolder
from cryptbench.support import commands, paths
from cryptbench_guest.schemes import cryfs
from tests.vm.driver import Driver

SCHEMES = """exposure: false
schemes:
  - fscrypt
  - gocryptfs: {cipher: [aes-256-gcm, aes-256-siv, xchacha20-poly1305]}
  - encfs: {cipher: [aes, blowfish, camellia]}
  - cryfs: {cipher: [xchacha20-poly1305, aes-256-gcm]}
  - securefs
  - rclone
workloads:
  - seq-write: {size: SIZE}
  - seq-read: {size: SIZE}
  - rand-read: {size: 16MiB}
  - small-files: {files: 200}
"""
CIPHERS = f"""exposure: false
schemes: [cryfs: {{cipher: [{", ".join(cryfs.CIPHERS[2:])}]}}]
workloads: [seq-read: {{size: SIZE}}]
"""
# With the size of a sequential file. One that grew to suit `plain` would take others minutes.
# So would a longer min_duration, since every scheme makes as many passes as `plain` needs for it.
CLOCKS = {
    "counted": ("16MiB", "machine: {clock: counted}\nrounds: 1"),
    "native": ("64MiB", "target: here\nmin_duration: 100ms\nrounds: 6"),
}
MATRICES = {"schemes": SCHEMES, "ciphers": CIPHERS}
# The image's programs in place of this machine's, so that only the CPU and the kernel differ.
WITH_THE_IMAGES_PROGRAMS = """set -e
mount -o ro,noload,offset=1048576 "$0/disk.raw" "$0/root"
for part in var/lib/dpkg etc/ld.so.cache etc/alternatives usr; do
  mount --bind "$0/root/$part" "/$part"
done
exec "$@"
"""
GOAL = 1.25
COLUMNS = "workload scheme counted native native_low native_high counted_over_native"


class Cell(NamedTuple):
    scheme: str
    workload: str
    case: str
    counted: float
    native: Row

    @property
    def real(self) -> float:
        return self.native.ratio


def measure(matrix: str, clock: str, output: Path) -> None:
    size, settings = CLOCKS[clock]
    with tempfile.TemporaryDirectory(dir="/var/tmp") as work:
        driver = Driver(Path(work))
        del driver.environment["CRYPTBENCH_COPIES"]  # no other lab needs the cores
        command = driver.command("run", driver.experiment(matrix.replace("SIZE", size) + settings))
        if clock == "native":
            image = image_build.ensure(recipes.recipe("debian-13"))
            commands.run(["qemu-img", "convert", "-O", "raw", image.disk, f"{work}/disk.raw"])
            Path(work, "root").mkdir()
            command = ["unshare", "--mount", "sh", "-c", WITH_THE_IMAGES_PROGRAMS, work, *command]
        try:
            subprocess.run([*command, "-o", output], env=driver.environment, stdout=2, check=True)
        finally:
            driver.close()


def cpu_rows(folder: Path) -> dict[tuple[str, str], Row]:
    manifest, trials = ResultsFolder(folder).results()
    rows = (row for row in summarise(trials, manifest) if row.metric.startswith("cpu_"))
    return {(row.scheme, row.workload): row for row in rows if row.ratio and not row.is_baseline}


def cells(folder: Path, matrix: str) -> list[Cell]:
    for clock in CLOCKS:
        if not (folder / f"{matrix}-{clock}/summary.csv").exists():
            measure(MATRICES[matrix], clock, folder / f"{matrix}-{clock}")
    counted, native = (cpu_rows(folder / f"{matrix}-{clock}") for clock in CLOCKS)
    return [
        Cell(*key, real_cpu.case(row.series), row.ratio, native[key])
        for key, row in counted.items()
        if key in native
    ]


def pairs(found: list[Cell]) -> Iterator[tuple[Cell, Cell]]:
    """Of one workload, the dearer by the counted clock first."""
    for one, other in itertools.permutations(found, 2):
        if one.workload == other.workload and one.counted > other.counted:
            yield one, other


def main(folder: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    found = [cell for matrix in MATRICES for cell in cells(folder, matrix)]

    with (paths.DATA / "docs/calibration.csv").open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(COLUMNS.split())
        for cell in found:
            interval = cell.native.ratio_low, cell.native.ratio_high
            ratios = cell.counted, cell.real, *interval, cell.counted / cell.real
            table.writerow([cell.workload, cell.scheme, *(f"{each:.2f}" for each in ratios)])

    errors = [cell.counted / cell.real for cell in found]
    close = sum(1 / GOAL <= error <= GOAL for error in errors)
    print(
        f"Within 25%: {close} of {len(found)}. Counted over native: {min(errors):.2f} to "
        f"{max(errors):.2f}, median {median(errors):.2f}."
    )
    apart = [(a, b) for a, b in pairs(found) if abs(math.log(a.real / b.real)) > math.log(GOAL)]
    swapped = [(a, b) for a, b in apart if a.real < b.real]
    print(f"Same order: {len(apart) - len(swapped)} of {len(apart)} pairs that differ by over 25%.")
    for a, b in swapped:
        print(
            f"- {a.workload}: {a.scheme} over {b.scheme} is {a.counted / b.counted:.2f} counted "
            f"and {a.real / b.real:.2f} natively"
        )

    gaps = (a.counted / b.counted for a, b in pairs(found) if a.real < b.real)
    widest = math.ceil(100 * max(gaps, default=GOAL)) / 100
    print(f"The widest counted gap that the real CPU reversed is {widest}.")
    figures = {
        "cpu": ResultsFolder(folder / "schemes-native").manifest().host["cpu"],
        # One run without a reversal does not disprove another run's.
        "least_gap": max(widest, real_cpu.calibration().least_gap),
        "paid": {
            case: [round(each, 2) for each in (row.ratio, row.ratio_low, row.ratio_high)]
            for case, row in sorted((cell.case, cell.native) for cell in found)
        },
    }
    real_cpu.FIGURES.write_text(json.dumps(figures, indent=2) + "\n")
    return int(close < len(found) or bool(swapped))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).absolute()))
