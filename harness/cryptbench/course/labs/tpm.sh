# shellcheck shell=bash disable=SC2154

prepare() {
    echo "$loader" >loader
    echo "$kernel" >kernel
    echo "$update" >kernel-update
    echo "$next" | sha256sum | cut -c-64 >next-kernel.sha256
    printf %s "$recovery" >recovery.txt
    chmod 600 recovery.txt
    luks_volume laptop.img "$recovery" "Thesis draft: $secret"

    mkdir old-kernels
    for number in 1 2 3 4 5; do random_word >old-kernels/$number; done
    passphrase=$(random_word)
    luks_volume found.img "$passphrase" "Signing key: $inherited"
    measured-boot loader "old-kernels/$old_kernel" >/dev/null
    PASSWORD=$passphrase systemd-cryptenroll --tpm2-device=auto --tpm2-pcrs=16 found.img
    tpm2_pcrreset 16
}

# The policy that a seal to this value of PCR 16 has. Booting a kernel to try it would move the PCR.
policy() {
    xxd -r -p <<<"$1" >/run/course-pcr
    tpm2_createpolicy --policy-pcr --pcr-list sha256:16 --pcr /run/course-pcr --policy /dev/null
}

observe() {
    cryptsetup luksDump laptop.img | grep -Eq 'tpm2-hash-pcrs:.*\b16\b' || return
    state enrolled
    seals=$(cryptsetup luksDump --dump-json-metadata laptop.img | python3 -c '
import json, sys
tokens = json.load(sys.stdin)["tokens"].values()
print(*{token.get("tpm2-policy-hash") for token in tokens if token["keyslots"]})')
    [ "$seals" = "$(policy "$pcr")" ] && state resealed
}
