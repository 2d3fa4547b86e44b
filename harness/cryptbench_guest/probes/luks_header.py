"""What a LUKS header says about how its volume is unlocked."""

from __future__ import annotations

import json
import re
from pathlib import Path

from cryptbench_guest import shell
from cryptbench_guest.options import KIB
from cryptbench_guest.scheme import Settings


def read(device: Path) -> Settings:
    dump = shell.attempt(["cryptsetup", "luksDump", "--dump-json-metadata", device])
    if dump.returncode:  # LUKS1 has only the text
        text = shell.run(["cryptsetup", "luksDump", device])
        slot = re.search(r"^Version:\s+1$.*?^\s+Iterations:\s+(\d+)", text, re.M | re.S)
        if not slot:
            raise shell.failure("cryptsetup", dump.returncode, dump.stderr)
        cost = int(slot[1])
        return {"version": 1, "unlock": "passphrase", "kdf": "pbkdf2", "kdf_iterations": cost}

    metadata = json.loads(dump.stdout)
    tokens = [token for token in metadata["tokens"].values() if token["type"] == "systemd-tpm2"]
    sealed = {number for token in tokens for number in token["keyslots"]}
    typed = [slot["kdf"] for number, slot in metadata["keyslots"].items() if number not in sealed]
    if not typed:
        return {"version": 2, "unlock": "tpm"}
    kdf = typed[0]
    found: Settings = {"version": 2, "unlock": "passphrase", "kdf": kdf["type"]}
    if kdf["type"] == "pbkdf2":
        return {**found, "kdf_iterations": kdf["iterations"]}
    return {**found, "kdf_iterations": kdf["time"], "kdf_memory": kdf["memory"] * KIB}
