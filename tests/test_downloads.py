import functools
import hashlib
import re
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from cryptbench.images import downloads
from cryptbench.images.downloads import Download
from cryptbench.support.errors import CryptbenchError

CONTENT = b"a disk"
SHA256 = hashlib.sha256(CONTENT).hexdigest()
OTHER = "0" * 64


class Vendor(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path != "/cut-short":
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Length", "1000")
        self.end_headers()
        return self.wfile.write(CONTENT)


@pytest.fixture
def vendor(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "*")
    (tmp_path / "disk.img").write_bytes(CONTENT)
    with HTTPServer(("127.0.0.1", 0), functools.partial(Vendor, directory=tmp_path)) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def declare(vendor, monkeypatch):
    known = {}
    monkeypatch.setattr(downloads, "declared", lambda: known)

    def add(name="disk.img", path="disk.img", **fields):
        known[name] = Download(name, url=path and f"{vendor.url}/{path}", **fields)
        return known[name]

    return add


def refusal(*names):
    with pytest.raises(CryptbenchError) as raised:
        downloads.ensure(names)
    return str(raised.value)


def test_a_pinned_file_is_fetched_once(declare, vendor):
    disk = declare(sha256=SHA256)
    downloads.ensure(["disk.img"])
    downloads.ensure(["disk.img"])
    assert (disk.file.read_bytes(), vendor.asked) == (CONTENT, ["/disk.img"])


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"sha256": OTHER}, f"its SHA-256 is {SHA256}, not {OTHER}"),
        ({"path": "gone"}, "404"),
        ({"path": "cut-short"}, "994 bytes early"),
    ],
)
def test_a_bad_download_is_not_kept(declare, fields, reason):
    disk = declare(**fields)
    message = refusal("disk.img")
    assert reason in message
    assert f"Put it at {disk.file}" in message
    assert [file.name for file in disk.file.parent.glob("*") if file.suffix != ".lock"] == []


def test_a_damaged_cache_is_noticed(declare):
    disk = declare(sha256=SHA256)
    downloads.ensure(["disk.img"])
    disk.file.write_bytes(b"a dis")
    assert f"not {SHA256}" in refusal("disk.img")


@pytest.mark.parametrize("line", ["{} *{}", "{}  {}", "SHA256 ({1}) = {0}"])
def test_the_vendors_list_vouches_for_a_file(declare, vendor, tmp_path, line):
    lines = [
        "# disk.img: 6 bytes",
        line.format(OTHER, "disk.img.old"),
        line.format(SHA256, "disk.img"),
    ]
    (tmp_path / "SUMS").write_text("\n".join(lines))
    declare(checksums=f"{vendor.url}/SUMS")
    downloads.ensure(["disk.img"])
    assert SHA256 in downloads.identity("disk.img")


@pytest.mark.parametrize(("listed", "reason"), [("disk.img", OTHER), ("other", "lists no SHA-256")])
def test_a_file_that_the_list_does_not_vouch_for_is_refused(
    declare, vendor, tmp_path, listed, reason
):
    (tmp_path / "SUMS").write_text(f"{OTHER}  {listed}")
    declare(checksums=f"{vendor.url}/SUMS")
    assert reason in refusal("disk.img")


def test_an_unknown_hash_is_confirmed_once_by_the_command_that_is_shown(declare, vendor, command):
    declare()
    assert "No SHA-256 is known" in refusal("disk.img")
    [shown] = re.findall(r"cryptbench (image supply .*)", refusal("disk.img"))
    assert command(*shown.split()).status == 0
    downloads.ensure(["disk.img"])
    assert vendor.asked == ["/disk.img"]


def test_missing_media_are_all_named_before_anything_is_fetched(declare, vendor):
    declare(sha256=SHA256)
    iso, _ = declare("a.iso", path="", advice="Ask the vendor."), declare("b.iso", path="")
    message = refusal("disk.img", "a.iso", "b.iso")
    assert f"a.iso is missing. Ask the vendor.\nPut it at {iso.file}" in message
    assert "b.iso is missing" in message
    assert vendor.asked == []


def test_a_local_file_replaces_a_pinned_download_until_it_is_gone(
    declare, vendor, command, tmp_path
):
    disk = declare(sha256=OTHER)
    own = tmp_path / "my disk, 1.img"
    own.write_bytes(CONTENT)
    assert SHA256 in command("image", "supply", "disk.img", own).out
    downloads.ensure(["disk.img"])
    assert disk.file.read_bytes() == CONTENT
    own.unlink()
    assert "disk.img is missing" in refusal("disk.img")
    assert vendor.asked == []


def test_supply_replaces_a_fetched_file_or_a_link(declare, command, tmp_path):
    disk = declare(sha256=SHA256)
    downloads.ensure(["disk.img"])
    for own in (tmp_path / "first.img", tmp_path / "second.img"):
        own.write_text(own.name)
        assert command("image", "supply", "disk.img", own).status == 0
        assert disk.file.read_text() == own.name
    assert (tmp_path / "first.img").read_text() == "first.img"


@pytest.mark.parametrize("was_fetched", [False, True])
def test_supply_keeps_what_the_user_put_in_the_cache(declare, command, tmp_path, was_fetched):
    disk = declare(sha256=SHA256)
    if was_fetched:
        downloads.ensure(["disk.img"])
    disk.file.parent.mkdir(parents=True, exist_ok=True)
    disk.file.write_text("the only copy")
    refused = command("image", "supply", "disk.img", tmp_path / "disk.img")
    assert (refused.status, str(disk.file) in refused.err) == (2, True)
    assert (disk.file.read_text(), disk.hash_file.exists()) == ("the only copy", False)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["disc.img", "disk.img"], "Did you mean 'disk.img'?"),
        (["disk.img"], "Give the file"),
        (["disk.img", "."], "is not a file"),
        (["disk.img", "--sha256", SHA256], "is not a file"),
        (["disk.img", "disk.img", "--sha256", OTHER], f"is {SHA256}, not"),
    ],
)
def test_supply_refuses_bad_input(declare, command, tmp_path, monkeypatch, arguments, reason):
    disk = declare()
    monkeypatch.chdir(tmp_path)
    refused = command("image", "supply", *arguments)
    assert (refused.status, reason in refused.err) == (2, True)
    assert not disk.hash_file.exists()


def test_declarations_use_https_and_whole_hashes():
    for download in downloads.declared().values():
        assert re.fullmatch("([0-9a-f]{64})?", download.sha256)
        assert all(url.startswith("https://") for url in (download.url, download.checksums) if url)
        assert download.sha256 or download.checksums or download.advice
