"""Reading and writing a results folder."""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from cryptbench import paths
from cryptbench.console import warn
from cryptbench.errors import InputError
from cryptbench.results.manifest import FORMAT_VERSION, Manifest
from cryptbench.results.records import Trial, standing

_FROM_TOOLS = ("reason", "notes", "settings", "options")


@dataclass(frozen=True)
class ResultsFolder:
    path: Path
    # Takes private values out of the free text that is written.
    conceal: Callable[[str], str] = field(default=str, compare=False)

    @staticmethod
    def require_unused(path: Path) -> None:
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise InputError(f"{path} already holds something. Name a new folder with -o.")

    @classmethod
    def create(cls, path: Path) -> "ResultsFolder":
        cls.require_unused(path)
        try:
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot create {path}: {error.strerror}.") from None
        folder = cls(path)
        folder.trials_file.touch()
        return folder

    @property
    def experiment_file(self) -> Path:
        return self.path / "experiment.yaml"

    @property
    def manifest_file(self) -> Path:
        return self.path / "manifest.json"

    @property
    def trials_file(self) -> Path:
        return self.path / "trials.jsonl"

    @property
    def summary_file(self) -> Path:
        return self.path / "summary.csv"

    @property
    def report_file(self) -> Path:
        return self.path / "report.html"

    def write_manifest(self, manifest: Manifest) -> None:
        manifest = manifest.model_copy(update={"notes": self._concealed(manifest.notes)})
        paths.write_whole(self.manifest_file, manifest.model_dump_json(indent=2) + "\n")

    def append(self, trials: Iterable[Trial]) -> None:
        with self.trials_file.open("a", encoding="utf-8") as file:
            for trial in trials:
                texts = {name: self._concealed(getattr(trial, name)) for name in _FROM_TOOLS}
                file.write(trial.model_copy(update=texts).model_dump_json() + "\n")
            file.flush()
            os.fsync(file.fileno())

    def drop_torn_line(self) -> None:
        """A crash may cut off the last record, and the next one must not be glued to it."""
        content = self._read(self.trials_file)
        os.truncate(self.trials_file, content.rfind(b"\n") + 1)

    def write_raw(self, trial_id: str, outputs: Mapping[str, str]) -> None:
        """Keep tools' own output. The names come from a guest, so they never form a path."""
        folder = self.path / "raw" / trial_id
        for name, text in outputs.items():
            folder.mkdir(parents=True, exist_ok=True)
            safe_name = re.sub(r"[^A-Za-z0-9_.-]", "_", name).lstrip(".")[:100] or "output"
            paths.write_whole(folder / safe_name, self.conceal(text).encode(errors="replace"))

    def manifest(self) -> Manifest:
        try:
            fields = json.loads(self._read(self.manifest_file))
            version = fields.get("format") if isinstance(fields, dict) else None
            if isinstance(version, int) and version > FORMAT_VERSION:
                raise InputError(
                    f"{self.path} has results format {version}, and this cryptbench reads up to "
                    f"{FORMAT_VERSION}. Upgrade cryptbench."
                )
            return Manifest.model_validate(fields)
        except ValueError as error:
            raise InputError(f"{self.manifest_file} is damaged: {_cause(error)}.") from None

    def trials(self) -> list[Trial]:
        trials = []
        lines = self._read(self.trials_file).splitlines(keepends=True)
        for number, line in enumerate(lines, start=1):
            if not line.strip():
                continue
            try:
                trials.append(Trial.model_validate_json(line))
            except ValidationError as error:
                if line.endswith(b"\n"):
                    raise InputError(
                        f"{self.trials_file}:{number}: not a trial record ({_cause(error)}). "
                        "Restore or delete that line."
                    ) from None
                warn(f"{self.trials_file}:{number}: left out a line that was cut off.")
        return standing(trials)

    def _concealed(self, part: Any) -> Any:
        if isinstance(part, dict):
            return {key: self._concealed(each) for key, each in part.items()}
        if isinstance(part, list):
            return [self._concealed(each) for each in part]
        return self.conceal(part) if isinstance(part, str) else part

    def _read(self, file: Path) -> bytes:
        try:
            return file.read_bytes()
        except OSError as error:
            raise InputError(
                f"Cannot read {file}: {error.strerror}. "
                "Name a folder that `cryptbench run` or `cryptbench import` wrote."
            ) from None


def _cause(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc']))} {first['msg']}".strip()
