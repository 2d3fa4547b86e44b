# shellcheck shell=bash disable=SC2154

add_key() {
    cryptsetup luksAddKey -q --key-file admin.txt --new-key-slot "$2" "${@:4}" "$1" <(printf %s "$3")
}

prepare() {
    printf %s "$admin" >admin.txt
    printf %s "$contractor" >contractor.txt
    tr ' ' '\n' <<<"$candidates" >wordlist.txt

    luks_volume vault.img "$admin" "Old client list: $secret"
    add_key vault.img "$slot" "$contractor" "${CHEAP[@]}"
    cryptsetup luksHeaderBackup vault.img --header-backup-file contractor-copy.hdr
    cp vault.img retired.img
    cryptsetup luksErase -q retired.img
    cryptsetup open --key-file admin.txt vault.img course-work
    echo "Client list: $client" | dd of=/dev/mapper/course-work conv=sync,fsync status=none
    cryptsetup close course-work

    truncate --size 4M old-laptop.img new-laptop.img
    luks_format old-laptop.img "$passphrase" --key-slot "$weak_slot"
    luks_format new-laptop.img "$passphrase" --key-slot "$argon_slot" \
        --pbkdf argon2id --pbkdf-force-iterations 4 --pbkdf-memory "$memory" --pbkdf-parallel 1

    luks_volume wrecked.img "$admin" "Last backup: $rescued"
    cryptsetup luksHeaderBackup wrecked.img --header-backup-file wrecked.hdr
    dd if=/dev/zero of=wrecked.img bs=1M count=1 conv=notrunc status=none
}

observe() {
    opens vault.img "$admin" || return
    opens vault.img "$contractor" && return
    state revoked
    first_line vault.img "$admin" | grep -q "$client" || return
    [ -e contractor-copy.hdr ] || return
    first_line vault.img "$contractor" --header contractor-copy.hdr | grep -aq "$client" ||
        state rekeyed
}
