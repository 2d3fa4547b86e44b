"""Each scheme's logic against the stand-in, with the failures that its vendor documents."""

import pytest

from cryptbench_guest.contract.record import Record
from cryptbench_guest.errors import TrialError, Unsupported
from cryptbench_guest.measure import proof
from cryptbench_guest.options import MIB
from cryptbench_guest.schemes.windows import truecrypt

ENCRYPTING = ["bitlocker", "efs", "truecrypt", "veracrypt", "diskcryptor", "bestcrypt"]
WINDOWS_7, WINDOWS_8_1, WINDOWS_10 = 7601, 9600, 19045


@pytest.fixture
def opened(opened, tmp_path):
    (tmp_path / "prepared.img").write_bytes(b"\1" * 2 * MIB)

    def with_prepared_partition(name, **options):
        prepared = {"partition": tmp_path / "prepared.img"} if name == "bestcrypt" else {}
        return opened(name, **prepared, **options)

    return with_prepared_partition


def returns(code):
    return 0, f"ReturnValue={code}\n"


@pytest.mark.parametrize("name", ["plain", *ENCRYPTING])
def test_each_scheme_goes_through_the_steps_of_a_proof(opened, name):
    """The stand-in does the scrambling, so this says nothing of the real programs."""
    proof.prove(opened(name), record := Record())
    found = vars(record.proof)
    assert (found["marker_found"], found["searched_bytes"]) == (name == "plain", 2 * MIB)


@pytest.mark.parametrize(
    ("name", "word", "said", "reason"),
    [
        ("plain", "format.com", "", "formatting did not create ntfs"),
        ("efs", "cipher", "Zugriff verweigert", "not encrypted.*Zugriff verweigert"),
        ("bitlocker", "Encrypt", "ReturnValue=0", "is decrypted, not encrypted"),
        ("bitlocker", "Lock", "ReturnValue=0", "did not close"),
        ("veracrypt", "/v", "", "did not open"),
        ("truecrypt", "/d", "", "did not close"),
        ("diskcryptor", "-encrypt", "Invalid device state", "not encrypt.*Invalid device state"),
        ("diskcryptor", "-info", "Cipher: AES\nEncrypted portion: 41.500%", "did not encrypt"),
        ("diskcryptor", "-mount", "Invalid device state", "did not open"),
        ("bestcrypt", "-Mount", "", "did not open"),
        ("bestcrypt", "-Dismount", "", "did not close"),
    ],
)
def test_a_failure_that_is_reported_as_success(windows, opened, name, word, said, reason):
    windows.replies[word] = 0, said
    with pytest.raises(TrialError, match=reason):
        opened(name)


@pytest.mark.parametrize("name", ["truecrypt", "veracrypt", "diskcryptor", "bestcrypt"])
def test_a_program_that_is_not_installed_is_a_skip(opened, monkeypatch, tmp_path, name):
    monkeypatch.setenv("PROGRAMFILES", str(tmp_path))
    with pytest.raises(Unsupported, match="this image has no"):
        opened(name)


@pytest.mark.parametrize(("option", "switch"), [("vfat", "/FS:fat32"), ("exfat", "/FS:exfat")])
def test_the_file_system_is_made_as_windows_names_it(windows, opened, option, switch):
    opened("plain", filesystem=option)
    assert windows.ran(switch)


@pytest.mark.parametrize("name", ["plain", "efs"])
@pytest.mark.parametrize(("conversion", "state"), [(1, "encrypted"), (0, "keyed")])
def test_device_encryption_with_a_clear_key_is_noticed(windows, opened, name, conversion, state):
    volume = opened(name)
    windows.bitlocker.conversion, windows.bitlocker.method = conversion, 6
    with pytest.raises(TrialError, match=f"bitlocker is {state}, not decrypted"):
        volume.verify()


def test_an_edition_without_bitlocker_has_a_baseline_and_skips_the_scheme(windows, opened):
    windows.has_bitlocker = False
    assert opened("plain").verify()["bitlocker"] == "decrypted"
    with pytest.raises(Unsupported, match="has no BitLocker"):
        opened("bitlocker")


@pytest.mark.parametrize(
    ("build", "options", "method"),
    [
        (WINDOWS_7, {}, 1),
        (WINDOWS_7, {"key_bits": 256}, 2),
        (WINDOWS_7, {"mode": "cbc"}, 3),
        (WINDOWS_8_1, {}, 3),
        (WINDOWS_10, {"mode": "cbc", "key_bits": 256}, 4),
        (WINDOWS_10, {}, 6),
        (WINDOWS_10, {"key_bits": 256}, 7),
    ],
)
def test_bitlocker_asks_for_each_method_by_its_number(windows, opened, build, options, method):
    windows.build = build
    opened("bitlocker", **options)
    # No flags: Windows 7 lacks that parameter.
    assert windows.ran("Encrypt")[0][-2:] == ["Encrypt", f"EncryptionMethod={method}"]


@pytest.mark.parametrize(
    ("build", "options"),
    [
        (WINDOWS_7, {"mode": "xts"}),
        (WINDOWS_7, {"conversion": "used-space"}),
        (WINDOWS_8_1, {"mode": "xts"}),
        (WINDOWS_10, {"mode": "cbc-diffuser"}),
    ],
)
def test_what_a_version_lacks_is_skipped_untouched(windows, opened, build, options):
    windows.build = build
    with pytest.raises(Unsupported):
        opened("bitlocker", **options)
    assert not windows.ran("diskpart")


@pytest.mark.parametrize(
    ("method", "code", "status", "reason"),
    [
        ("Encrypt", 0x80070057, "skipped", "does not allow the method"),
        ("Encrypt", 0x8031002E, "failed", "no key protector"),
        ("Encrypt", 0x8031002C, "failed", "recovery password"),
        ("Encrypt", 0x803100A5, "failed", "conversion: used-space"),
        ("GetConversionStatus", 0x80310000, "failed", "locked"),
        ("UnlockWithPassphrase", 0x80310027, "failed", "not accepted"),
        ("ProtectKeyWithPassphrase", 0x80310FFF, "failed", "returned 0x80310FFF$"),
    ],
)
def test_bitlockers_codes(windows, opened, method, code, status, reason):
    windows.replies[method] = returns(code)
    with pytest.raises(TrialError, match=reason) as error:
        opened("bitlocker")
    assert error.value.status == status


def test_a_paused_conversion_is_not_waited_for(windows, opened):
    windows.replies["GetConversionStatus"] = 0, "ReturnValue=0\nConversionStatus=4"
    with pytest.raises(TrialError, match="paused while encrypting"):
        opened("bitlocker")


def test_bitlockers_settings_come_from_the_live_volume(windows, opened):
    windows.removable = True
    volume = opened("bitlocker", conversion="used-space", filesystem="exfat")
    assert volume.verify() == {
        **{"filesystem": "exfat", "removable": True, "mode": "xts", "key_bits": 128},
        **{"conversion": "used-space", "converted": True, "protected": True},
    }
    windows.bitlocker.method = 5  # the drive's own hardware
    with pytest.raises(TrialError, match="mode is method 5"):
        volume.verify()


@pytest.mark.parametrize(("name", "number"), [("truecrypt", 5), ("veracrypt", 7)])
def test_the_drivers_number_their_cascades_differently(windows, opened, name, number):
    windows.header_cipher = number
    settings = opened(name, cipher="aes-twofish-serpent").verify()
    assert settings["device"] == r"\Device\Harddisk1\Partition1"
    windows.is_mounted = False
    with pytest.raises(TrialError, match="cipher is aes-twofish-serpent, not aes"):
        opened(name)


@pytest.mark.lengthy
@pytest.mark.parametrize(("version", "first"), [(0x125, 7), (0x126, 6)])
def test_veracrypt_renumbered_its_cascades_when_it_dropped_gost(windows, opened, version, first):
    windows.driver_version = version
    for windows.header_cipher, cipher in enumerate(truecrypt.CASCADES, start=first):
        windows.is_mounted = False
        assert opened("veracrypt", cipher=cipher).verify()["cipher"] == cipher


def test_a_taken_drive_letter_is_not_formatted(windows, opened, monkeypatch):
    has_drive = windows.has_drive
    monkeypatch.setattr(truecrypt.win32, "has_drive", lambda d: d == "V:" or has_drive(d))
    with pytest.raises(TrialError, match="V: is taken"):
        opened("veracrypt")
    assert not windows.ran("format.com")


def test_diskcryptor_gets_a_cascade_by_its_initials(windows, opened):
    opened("diskcryptor", cipher="aes-twofish-serpent")
    assert windows.ran("-ats")


def test_bestcrypts_prepared_partition_must_fit_exactly(opened):
    with pytest.raises(TrialError, match="has 2097152 bytes, and the partition has 3145728"):
        opened("bestcrypt", volume_size=3 * MIB)
