"""Runs Packer on one of the templates."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cryptbench import commands
from cryptbench.errors import CryptbenchError
from cryptbench.lab import serial_log, ssh, system_packages, tools
from cryptbench.lab.site import HERE


@dataclass(frozen=True)
class Stage:
    """One boot of an image's build."""

    template: Path
    work: Path  # for its key, variables and logs
    output: Path
    variables: dict[str, Any]

    def validate(self) -> None:
        self._run("validate", "tcg")

    def evaluate(self, expression: str) -> Any:
        """The value of an expression, such as `local.user_data`, as a build would see it."""
        return json.loads(self._run("console", "tcg", f"jsonencode({expression})"))

    def build(self, kvm: bool) -> None:
        try:
            self._run("build", "kvm" if kvm else "tcg")
        except CryptbenchError as error:
            ending = serial_log.ending(self._serial_log, HERE.read(self._serial_log))
            raise CryptbenchError(f"{error}\n{ending}") from None

    @property
    def _serial_log(self) -> Path:
        return self.work / "serial.log"

    def _run(self, action: str, accelerator: str, stdin: str = "") -> str:
        ssh.make_key(self.work / "key")
        variables = self.variables | {
            "output_directory": self.output,
            "ssh_key": self.work / "key",
            "serial_log": self._serial_log,
            "accelerator": accelerator,
            "qemu_binary": system_packages.qemu(),
        }
        variables_file = self.work / f"{self.template.name}.pkrvars.json"
        variables_file.write_text(json.dumps(variables, indent=2, default=str))
        command = [tools.ensure("packer"), action, f"-var-file={variables_file}", self.template]
        # Into a file, where the user can follow a long build.
        log = self.work / "packer.log"
        with log.open("wb") as output:
            done = subprocess.run(
                list(map(str, command)),
                cwd=self.work,  # for the monitor's socket
                env=commands.environment(tools.packer_environment()),
                input=stdin.encode(),
                stdout=output,
                stderr=output,
            )
        said = log.read_text(errors="replace")
        if done.returncode:
            raise CryptbenchError(f"packer {action} failed:\n{commands.tail(said, 30)}")
        return said
