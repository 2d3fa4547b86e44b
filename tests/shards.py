"""Splits the whole suite into parts of at most 35 minutes, and keeps each one's result by commit.

python -m tests.shards NAME   runs one
python -m tests.shards        shows which have passed on this commit's code
"""

import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).parents[1]
DEFAULT = "default"  # every test that is not marked `full`, as in `make test`
_AN_IMAGE = "vm/test_images.py::test_an_image_builds_and_passes_its_selftest"
# Where each shard's `full` tests lie, below tests/. The longest match wins.
SHARDS = {
    DEFAULT: [],
    "simulations": ["analysis/", "run/"],
    "programs": ["guest/", "host/", "images/", "report/"],
    "native": ["native/", "inspection/"],
    "wine": ["wine/"],
    "catalogue": ["vm/test_selftest.py"],
    "questions": ["vm/test_questions.py"],
    "kernels": ["vm/test_questions.py::test_two_kernels", "vm/test_tune.py", "vm/test_contract.py"],
    "targets": ["vm/test_questions.py::test_each_cell_runs_on_a_target"],
    "servers": ["vm/test_bystanders.py", "vm/test_server.py", "vm/test_spare_disks.py"],
    "inspect": ["vm/test_inspect.py"],
    "layers": ["vm/test_layers.py", "vm/block/", "vm/test_windows_headers.py"],
    "workloads": ["vm/test_workloads.py", "vm/test_exposure.py", "vm/test_boot.py"],
    "machines": ["vm/test_machine_factors.py", "vm/test_machine_shapes.py"],
    "meters": ["vm/test_meter.py", "vm/test_media.py", "vm/test_passthrough.py"],
    "recovery": ["vm/test_crashes.py", "vm/test_teardown.py", "vm/test_hosts.py", "vm/test_lab.py"],
    "copies": ["vm/test_copies.py"],
    "plug-ins": ["vm/test_released.py", "vm/test_planted_faults.py"],
    "delivery": ["vm/test_vagrant.py", "vm/test_by_hand.py", "vm/test_package.py"],
    "course": ["vm/test_course.py", "course/"],
    "class-server": ["vm/test_class_server.py"],
    "image-debian-12": [f"{_AN_IMAGE}[debian-12"],
    "image-debian-12-i386": [f"{_AN_IMAGE}[debian-12-i386"],
    "image-debian-13-cloud": ["vm/test_images.py"],
    "kvm-clock": ["kvm/"],
    "kvm-cpus": [f"kvm/test_1_real_time.py::test_{name}" for name in ("aes", "vcpus", "down")],
    "kvm-drive": ["kvm/test_2_spare_drive.py"],
}
# `make test` has two labs. These shards' files hold about half of its time in VMs.
IN_SECOND_LAB = ("servers", "inspect", "layers", "plug-ins")
# A host's kernel or clock rules these out, and no package can change that.
EXPECTED_SKIPS = ("needs Btrfs", "in real time the outcome depends on the host's noise")


def shard_of(test_id):
    """The shard that a test has if it is marked `full`, or None."""
    matches = [
        (len(place), name)
        for name, places in SHARDS.items()
        for place in places
        if test_id.startswith(f"tests/{place}")
    ]
    return max(matches)[1] if matches else None


def outcome(record):
    """Passed, failed, skipped or missing, and the details, from a JUnit file."""
    if not record.exists():
        return "missing", ""
    suite = ElementTree.parse(record).find("testsuite")
    tests = suite.findall("testcase")
    failed = [t.get("name") for t in tests if {"failure", "error"} & {part.tag for part in t}]
    skips = [skip.get("message") for skip in suite.iter("skipped")]
    if failed:
        return "failed", ", ".join(failed)
    if unexpected := sorted(set(skips) - set(EXPECTED_SKIPS)):
        return "skipped", f"did not expect to skip: {'; '.join(unexpected)}"
    minutes = float(suite.get("time")) / 60
    return "passed", f"{len(tests) - len(skips)} ran and {len(skips)} skipped in {minutes:.1f} min"


def git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True).strip()


def record_of(name, commit=None):
    return ROOT / ".shards" / (commit or git("rev-parse", "HEAD")) / f"{name}.xml"


def is_doc(path):
    """The teaching labs' pages are not mere docs, because the slow tests run their commands."""
    is_page = path.startswith("docs/") or path.endswith(".md")
    return is_page and not path.startswith(("docs/students/", "docs/instructors/"))


def latest_outcome(name):
    """A pass on an earlier commit stands if only docs have changed since. Otherwise it is stale."""
    commits = git("rev-list", "HEAD").split()
    commit = next((each for each in commits if record_of(name, each).exists()), commits[0])
    word, details = outcome(record_of(name, commit))
    if commit == commits[0]:
        return word, details
    changed = git("diff", "--name-only", "--no-renames", commit, "HEAD").splitlines()
    if word == "passed" and not all(map(is_doc, changed)):
        return "stale", f"passed on {commit[:7]}, but code has changed since: {details}"
    return word, f"on {commit[:7]}: {details}"


def show(names):
    """The exit status is 0 only if all of them have passed."""
    outcomes = {name: latest_outcome(name) for name in names}
    for name, (word, details) in outcomes.items():
        print(f"{name:22} {word:8} {details}".rstrip())
    passed = sum(word == "passed" for word, _ in outcomes.values())
    print(f"{passed} of {len(names)} passed on commit {git('rev-parse', '--short', 'HEAD')}.")
    return int(passed < len(names))


def run(name):
    if name not in SHARDS:
        sys.exit(f"There is no shard '{name}'. SHARD= takes one of: {', '.join(SHARDS)}.")
    if git("status", "--porcelain"):
        sys.exit("A shard's result belongs to a commit. Commit your changes first.")
    record = record_of(name)
    record.unlink(missing_ok=True)
    unfinished = record.with_suffix(".unfinished")
    command = [sys.executable, "-m", "pytest", "-q", "--durations=10", f"--shard={name}"]
    command += ["-n3", "--dist=loadgroup"] if name == DEFAULT else []
    # Options from the environment could leave tests out.
    environment = os.environ | {"PYTEST_ADDOPTS": ""}
    done = subprocess.run([*command, f"--junitxml={unfinished}"], cwd=ROOT, env=environment)
    if done.returncode not in (0, 1):
        sys.exit("pytest did not run the whole shard, so it has no result.")
    if git("status", "--porcelain") or record != record_of(name):
        sys.exit("The checkout changed while the shard ran, so it has no result.")
    unfinished.rename(record)
    return show([name])


if __name__ == "__main__":
    sys.exit(run(sys.argv[1]) if sys.argv[1:] else show(SHARDS))
