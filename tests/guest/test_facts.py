import pytest

from cryptbench_guest.session import facts


@pytest.mark.parametrize(
    "names", [("cryptsetup-bin", "encfs", "iozone3"), ("cryptsetup", "fuse-encfs", "iozone")]
)
def test_tools_are_found_under_each_familys_package_names(tmp_path, names):
    file = tmp_path / "packages.txt"
    file.write_text("".join(f"{name}\t1.0-2\n" for name in ("bash", *names)))
    assert facts.tools(file) == dict.fromkeys(names, "1.0-2")
