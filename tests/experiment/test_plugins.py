import pytest

from cryptbench.support.errors import InputError

PLUGIN = """from cryptbench_guest.options import count
from cryptbench_guest.workload import Workload


class Mine(Workload):
    name = "mine"
    summary = "Mine."
    accepts = (count("commits", 1, "How many."),)
    # more

    def run(self, volume, meter):
        pass
"""


@pytest.fixture
def plugged(planned, tmp_path):
    def plugged(old="", new="", text="workloads: [mine]"):
        (tmp_path / "mine.py").write_text(PLUGIN.replace(old, new))
        return planned(f"plugins: [mine.py]\n{text}")

    return plugged


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            'many."),)',
            'many."))',
            "mine.py:8: `accepts` of Mine must be a tuple. One item needs a comma",
        ),
        ("# more", 'programs = ("pgbench")', "mine.py:9: `programs`"),
        ("# more", 'packages = ("postgresql")', "mine.py:9: `packages`"),
        ("# more", 'cache = "hot"', "mine.py:9: `cache` of Mine is one of cold"),
        ("# more", 'grows = ("comits",)', "mine.py:9: `grows` of Mine names comits"),
        ("# more", 'tiny = {"comits": 1}', "mine.py:9: `tiny`"),
        (
            "# more",
            "def space(self, options): return 0",
            "mine.py:9: `space` of Mine must be a @class",
        ),
        ("def run", "def rn", "mine.py:5: `run` of Mine is missing"),
        ('"mine"', '"plain"', "mine.py:6: `name`"),
    ],
)
def test_a_mistake_is_named_by_file_and_line(plugged, old, new, message):
    with pytest.raises(InputError, match=message):
        plugged(old, new)


@pytest.mark.parametrize("name", ["pgbench", "securefs"])
def test_its_name_wins_over_a_shipped_one(plugged, name):
    made = plugged('"mine"', f'"{name}"', f"workloads: [{name}: {{commits: 2}}]")
    assert made.workloads[0].options["commits"] == 2
    assert f"A plug-in took the place of the shipped '{name}'." in made.notes


@pytest.mark.parametrize(
    ("declaration", "allow", "skip"),
    [
        ("", "", "declare `disturbs = ()`"),
        ("disturbs = ()", "", None),
        ('disturbs = ("swap",)', "", "needs `allow: [swap]`"),
        ('disturbs = ("swap",)', "allow: [swap]", None),
    ],
)
def test_on_a_target_it_must_say_what_it_disturbs(plugged, declaration, allow, skip):
    found = (
        plugged("# more", declaration, f"target: here\n{allow}\nworkloads: [mine]").cells[0].skip
    )
    assert skip in found if skip else found is None
