"""What `plan` refuses, before any machine starts."""

import pytest

from cryptbench.support.errors import InputError
from cryptbench_guest.options import GIB, MIB
from cryptbench_guest.session.registry import Registry
from cryptbench_guest.workloads import fio_job


@pytest.mark.parametrize("workload", Registry().workloads.values(), ids=lambda w: w.name)
def test_the_defaults_and_each_variant_can_run(workload):
    for given in ({}, workload.tiny, *(workload.tiny | variant for variant in workload.variants)):
        assert given.keys() <= {*workload.defaults(), "trace"}
        assert workload.conflict(workload.defaults() | given) is None


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ("dd: {size: 512B}", "less than one block"),
        ("dd: {direction: read, sync: true}", "writes only"),
        ("bonnie: {files: 1000}", "multiples of 1024"),
        ("iozone: {max_file_size: 3MiB}", "power of two"),
        ("iozone: {min_file_size: 4MiB}", "not be above max_file_size"),
        ("postmark: {processes: 32, transactions: 100}", "at least 10"),
        ("postmark: {min_file_size: 1MiB}", "below max_file_size"),
        ("fileserver: {jobs: 16, requests: 8}", "at least one request"),
        ("dbench: {clients: 256}", "Raise the machine's disk.size"),
        ("out-of-core: {molecules: 27}", "Raise the machine's disk.size"),
    ],
)
def test_impossible_options_are_refused(planned, entry, reason):
    with pytest.raises(InputError, match=reason):
        planned(f"workloads:\n  - {entry}")


@pytest.mark.parametrize(
    ("job", "reason"),
    [
        ("[job]\nfilename=/elsewhere/data", "line 2.*must lie in the volume"),
        ("[job]\nfilename = a:../b", "line 2.*must lie in the volume"),
        ("[job]\nfilename=${TARGET}", "line 2.*must lie in the volume"),
        ("[/elsewhere/data]", "line 1.*must lie in the volume"),
        ("[global]\ndirectory=.\n[job]", "line 2.*delete it"),
        ("[job]\n\nramp_time=5 ; settle", "line 3.*times each job"),
        ("[job]\ninclude other.fio", "line 2.*only the job file"),
        ("[job]\nnumjobs=$ncpus", "line 2.*plain number"),
        ("rw=read", "line 1.*must come first"),
        ("[global]\nrw=read", "no job"),
        ("[job]\nsize=2g", "Raise the machine's disk.size"),
    ],
)
def test_a_job_file_that_cannot_be_measured_is_refused(planned, tmp_path, job, reason):
    (tmp_path / "my.fio").write_text(job)
    with pytest.raises(InputError, match=reason):
        planned("workloads:\n  - fio: {job_file: my.fio}")


def test_stonewalls_divide_a_job_file_into_stages():
    text = "[a]\n[b]\n[c]\nstonewall\n[d]\n[global]\nwait_for_previous=1\n[e]\n[f]\nstonewall=0"
    stages = fio_job.stages(fio_job.parse(text))
    assert ["".join(job["name"] for job in jobs) for jobs in stages] == ["ab", "cd", "ef"]


def test_a_job_files_space_counts_a_shared_file_once(tmp_path):
    file = tmp_path / "my.fio"
    text = "[global]\nnumjobs=3\nsize=1G\n[a]\nfilename=x\n[b]\nfilename=x\n[c]\nsize=2m\n"
    file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert fio_job.FioJob.space({"job_file": str(file)}) == GIB + 6 * MIB
