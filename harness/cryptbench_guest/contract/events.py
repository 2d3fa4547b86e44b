"""What the guest tells the host while a session runs, one line of JSON each."""

from __future__ import annotations

import json
from contextlib import contextmanager
from typing import Any, Iterator

PREFIX = "@cryptbench "
HARNESS = "harness"  # the stage outside all others

_stages = [HARNESS]
host_listens = False


def send(event: str, **fields: Any) -> None:
    if host_listens:
        print(f"\n{PREFIX}{json.dumps({'event': event, **fields})}", flush=True)


@contextmanager
def stage(name: str) -> Iterator[None]:
    """The host times it, since the guest's clock may not be real time."""
    _stages.append(name)
    send("stage", name=name)
    try:
        yield
    finally:
        _stages.pop()
        send("stage", name=_stages[-1])
