import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from cryptbench_guest.session.registry import Registry


@pytest.fixture
def captured():
    return lambda name: (Path(__file__).parent / "captured" / f"{name}.txt").read_text()


class Folder:
    """Stands in for a volume and its meter, and notes the order in which they are used."""

    def __init__(self, directory):
        self.directory, self.steps = directory, []

    def flush(self):
        self.steps.append("flush")

    def drop_caches(self):
        self.steps.append("drop")

    @contextmanager
    def window(self, flush=True):
        window, start = SimpleNamespace(), time.perf_counter()
        yield window
        window.seconds = time.perf_counter() - start
        self.steps.append("timed and flushed" if flush else "timed")

    def run(self, name, **options):
        workload = Registry().workloads[name](options)
        workload.prepare(self)
        return workload.run(self, self)

    def files(self, pattern="*"):
        return [path for path in self.directory.rglob(pattern) if path.is_file()]


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
