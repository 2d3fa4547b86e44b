"""A user's own fio job file, kept inside the volume and timed like any other workload."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Dict

from cryptbench_guest import shell
from cryptbench_guest.contract.platforms import ALL
from cryptbench_guest.errors import Unsupported
from cryptbench_guest.measure import fio
from cryptbench_guest.meter import Meter
from cryptbench_guest.options import KIB, Options, file
from cryptbench_guest.probes import direct_io
from cryptbench_guest.scheme import Scheme
from cryptbench_guest.system import dilation
from cryptbench_guest.workload import Result, Target, Workload

Section = Dict[str, str]  # a job's settings, with the global ones before it
EXAMPLE = Path(__file__).with_suffix(".fio")
_REFUSED = {
    "the lab chooses where the files lie": "directory opendir read_iolog replay_redirect",
    "the lab times each job from its start to its end": "ramp_time startdelay wait_for",
    "the lab uses it to time the jobs": "exec_prerun exec_postrun",
    "the lab reports the jobs between two stonewalls together": (
        "new_group group_reporting=0 unified_rw_reporting stats"
    ),
    "it lets fio destroy a mounted disk": "allow_mounted_write",
    "only the job file itself is copied to the guest": "include",
}


def parse(text: str) -> list[Section]:
    """Raises ValueError, with the line, for what the lab cannot run."""
    shared: Section = {}
    current, jobs = None, []
    for number, whole in enumerate(text.splitlines(), start=1):
        line = re.split("[;#]", whole)[0].strip()
        if not line:
            continue
        heading = re.fullmatch(r"\[(.*)\]", line)
        key, _, value = (part.strip() for part in line.partition("="))
        key, value = ("name", heading[1]) if heading else (key.partition(" ")[0], value)
        if heading:
            current = shared if value == "global" else {**shared, "name": value}
            jobs += [] if current is shared else [current]
        if problem := _problem(key, value):
            raise ValueError(f"line {number}, '{line}': {problem}")
        if current is None:
            raise ValueError(f"line {number}, '{line}': a [section] must come first")
        if not heading:
            current[key] = value or "1"
    if not jobs:
        raise ValueError("it has no job: add a section such as [job]")
    return jobs


def _problem(key: str, value: str) -> str | None:
    for reason, refused in _REFUSED.items():
        if {key, f"{key}={value}"}.intersection(refused.split()):
            return f"delete it, since {reason}"
    # A job's name is the name of its file, too.
    if key in ("name", "filename", "filename_format") and re.search(r"[/\\{]|\.\.|^-$", value):
        return "use a plain name, since the files must lie in the volume"
    if key == "numjobs" and not re.fullmatch("[1-9][0-9]*", value):
        return "use a plain number"
    return None


def stages(jobs: list[Section]) -> list[list[Section]]:
    found: list[list[Section]] = []
    for job in jobs:
        if not found or job.get("stonewall", job.get("wait_for_previous", "0")) != "0":
            found.append([])
        found[-1].append(job)
    return found


def _threads(job: Section) -> int:
    return int(job.get("numjobs", 1))


def _bytes(text: str) -> int:
    """0 for what only fio can work out, such as a percentage."""
    match = re.fullmatch(r"(\d+)([kmgt]?)i?b?", text.lower())
    return (
        int(match[1]) * int(KIB ** ("kmgt".index(match[2]) + 1 if match[2] else 0)) if match else 0
    )


def _text(options: Options) -> str:
    return Path(options["job_file"] or EXAMPLE).read_text(encoding="utf-8-sig", errors="replace")


class FioJob(Workload):
    name = "fio"
    summary = "Your own fio job file, with its files in the volume."
    accepts = (file("job_file", "By default a small example: a random mix, then a scan."),)
    platforms = ALL
    programs = ("fio",)
    cache = "mixed"

    @classmethod
    def target(cls, options: Options) -> Target:
        return "either"

    @classmethod
    def conflict(cls, options: Options) -> str | None:
        try:
            parse(_text(options))
        except ValueError as error:
            return f"in {Path(options['job_file']).name}, {error}"
        return None

    @classmethod
    def space(cls, options: Options) -> int:
        files: dict[str, int] = {}
        for job in [] if cls.conflict(options) else parse(_text(options)):
            name, copies = (
                job.get("filename", job["name"]),
                1 if "filename" in job else _threads(job),
            )
            files[name] = max(files.get(name, 0), _bytes(job.get("size", "")) * copies)
        return sum(files.values())

    def prepare(self, volume: Scheme) -> None:
        text = _text(self.options)
        self.jobs = parse(text)
        paced = (key for job in self.jobs for key in job if key.startswith(("rate", "think")))
        if dilation.factor > 1 and (key := next(paced, None)):
            raise Unsupported(f"a cpu_speed above 1 would also speed up the job's {key}")
        if volume.has_directory(volume.options):
            place = f"directory={fio.escaped(volume.directory)}"
        elif any("filename_format" in job for job in self.jobs):
            raise Unsupported("a job with filename_format needs a file system")
        else:
            place = f"filename={volume.device}"
            text = re.sub(r"(?m)^\s*filename\s*=.*$", "", text)
        self.file = shell.WORK / "job.fio"
        smallest = min(_bytes(job.get("bs", job.get("blocksize", ""))) for job in self.jobs)
        fresh = (f"{key}={value}" for key, value in fio.incompressible(smallest).items())
        self.file.write_text("\n".join(["[global]", place, *fresh, text, ""]), encoding="utf-8")
        is_direct = any(j.get("direct", "0") != "0" or j.get("buffered") == "0" for j in self.jobs)
        self.handling = direct_io.require(volume) if is_direct else None
        # Lay out the files that the jobs read, so that it is neither timed nor left in the cache.
        shell.run(["fio", "--create_only=1", *fio.arguments(fio.COMMON), self.file], cwd=shell.WORK)

    def run(self, volume: Scheme, meter: Meter) -> Result:
        found = stages(self.jobs)
        planned = [fio.Stage(sum(map(_threads, jobs)), flush=True) for jobs in found]
        done = fio.run_stages([str(self.file)], planned, meter)
        metrics = [done.whole.throughput(), done.whole.iops(), *done.whole.all_latencies()]
        if len(found) > 1:
            for number, (jobs, stage) in enumerate(zip(found, done.stages), start=1):
                metrics.append(stage.throughput(f"stage_{number}_{jobs[0]['name']}"))
        return done.result(metrics, self.handling)
