"""Runs a lesson's script in its VM."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from cryptbench import commands
from cryptbench.course.assignment import Assignment
from cryptbench.course.lesson import Answer, Lesson, Work
from cryptbench.errors import CryptbenchError
from cryptbench.lab.ssh import SshTarget

_HERE = Path(__file__).parent
_WINDOWS_ACTIONS = {"owner": "Get-LabOwner", "reset": "Reset-Lab", "work": "Get-LabWork"}
_LONGEST_NOTES = 30_000  # a spreadsheet's cell holds 32,767 characters


@dataclass(frozen=True)
class Desk:
    """One student's place for one lesson."""

    ssh: SshTarget
    lesson: Lesson
    assignment: Assignment

    @property
    def folder(self) -> str:
        home = "C:\\course\\" if self.ssh.platform == "windows" else "/root/course/"
        return home + self.lesson.name

    def owner(self) -> str:
        """The fingerprint of the assignment that it was prepared for, or nothing."""
        return self._call("owner").strip()

    def reset(self) -> None:
        self._call("reset")

    def work(self) -> Work:
        said: dict[str, list[str]] = {"answer": [], "note": [], "state": []}
        for line in self._call("work").splitlines():
            kind, _, text = line.partition(" ")
            said.get(kind, []).append(text)
        pairs = (line.partition(":") for line in said["answer"])
        return Work(
            answers={name.strip().lower(): value.strip() for name, found, value in pairs if found},
            states=said["state"],
            notes="\n".join(said["note"]).strip()[:_LONGEST_NOTES],
        )

    def _call(self, action: str) -> str:
        if self.ssh.platform == "windows":
            shell = 'powershell -NoProfile -Command "[Console]::In.ReadToEnd() | Invoke-Expression"'
            lines = [f"${name} = '{value}'" for name, value in self._variables().items()]
            lines += [*self._scripts(".ps1"), _WINDOWS_ACTIONS[action]]
        else:
            shell = 'bash -c "$(cat)"'
            lines = [f"{name}={shlex.quote(value)}" for name, value in self._variables().items()]
            lines += _install_tools() if action == "reset" else []
            lines += [*self._scripts(".sh"), action]
        script = "\n".join(lines).encode()
        done = commands.attempt(self.ssh.command(shell), stdin=script, timeout=600)
        if done.returncode:
            raise CryptbenchError(
                f"The lab's script failed in the VM:\n{commands.tail(done.stderr, 5)}\n"
                "`cryptbench reset` makes the whole VM fresh. What was checked stays recorded."
            )
        return done.stdout

    def _variables(self) -> dict[str, str]:
        values = self.lesson.values(self.assignment.seed)
        asked = [check.name for check in self.lesson.checks if isinstance(check, Answer)]
        return {
            **{name.replace("-", "_"): str(value) for name, value in values.items()},
            "folder": self.folder,
            "owner": self.assignment.fingerprint,
            "answers": " ".join([*asked, *self.lesson.reviewed_answers]),
        }

    def _scripts(self, suffix: str) -> list[str]:
        names = ("common", self.lesson.name.replace("-", "_"))
        return [(_HERE / "labs" / f"{name}{suffix}").read_text() for name in names]


def _install_tools() -> list[str]:
    tools = sorted((_HERE / "tools").glob("*.sh"))
    return [
        *(f"printf %s {shlex.quote(t.read_text())} >/usr/local/bin/{t.stem}" for t in tools),
        "chmod +x " + " ".join(f"/usr/local/bin/{tool.stem}" for tool in tools),
    ]
