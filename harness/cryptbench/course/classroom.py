"""The VM in which a lesson takes place. Call these only while holding the lab's lock."""

import tempfile
from pathlib import Path

from cryptbench import paths
from cryptbench.course.lesson import Lesson
from cryptbench.experiment import load, plan
from cryptbench.lab import labs, machine
from cryptbench.lab.machine import Machine
from cryptbench.lab.site import HERE


def _name_file() -> Path:
    return paths.state() / "course-machine"


def bring_up(lesson: Lesson) -> Machine:
    """The image's default machine, which is also the one that `make lab` and `make box` give."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "course.yaml")
        matrix = "schemes: [plain], workloads: [seq-read]"
        file.write_text(f"{{machine: {{image: {lesson.image}}}, {matrix}}}")
        planned = plan.make(load.load(file))
    [lab] = labs.prepare(planned)
    labs.up([lab])
    [label] = lab.specs
    lab.guest_facts(label)  # this stops udev, which would race with the students' commands
    _name_file().write_text(lab.machines[label].name)
    return lab.machines[label]


def running(lesson: Lesson) -> Machine | None:
    """The machine of the last `bring_up`, if it still exists and suits the lesson."""
    name = _name_file().read_text() if _name_file().exists() else ""
    if name.rpartition("-")[0] != lesson.image:
        return None
    for each in machine.existing(HERE):
        if each.name == name and (state := each.state) != "missing":
            if state != "running":
                each.wake()
                each.wait_for_ssh()
            return each
    return None
