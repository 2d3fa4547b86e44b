# shellcheck shell=bash disable=SC2154

prepare() {
    echo "$loader" >loader
    echo "$kernel" >kernel
    echo "$update" >kernel-update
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

tpm_opens_after() {
    measured-boot <(echo "$loader") <(echo "$1") >/dev/null &&
        cryptsetup open --test-passphrase --token-only laptop.img
}

observe() {
    cryptsetup luksDump laptop.img | grep -Eq 'tpm2-hash-pcrs:.*\b16\b' || return
    state enrolled
    ! tpm_opens_after "$kernel" && tpm_opens_after "$update" && state resealed
}
