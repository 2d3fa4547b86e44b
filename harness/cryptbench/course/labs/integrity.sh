# shellcheck shell=bash disable=SC2154

order() { printf '%-15s\n' "payment order" "memo: thank you" && printf 'pay to no.%6s%-15s\n' "$1" " 900 EUR"; }
balance() { printf 'balance %-503s\n' "$1 EUR"; }

open_volume() {
    case $1 in
    cbc) open_plain cbc.img aes-cbc-essiv:sha256 256 bank.key "$2" ;;
    xts) open_plain xts.img aes-xts-plain64 512 bank.key "$2" ;;
    aead) cryptsetup open --key-file bank.key aead.img "$2" ;;
    esac
}

prepare() {
    head -c 64 /dev/urandom >bank.key
    echo "$yours" >your-account.txt
    tr ' ' '\n' <<<"$noise" >noise.txt
    truncate --size 4096 cbc.img xts.img
    truncate --size 4M aead.img
    cryptsetup luksFormat -q --pbkdf pbkdf2 --pbkdf-force-iterations 1000 --sector-size 512 \
        --offset 2048 --integrity hmac-sha256 aead.img bank.key >/dev/null
    for mode in cbc xts aead; do
        open_volume $mode course-work
        order "$payee" | dd of=/dev/mapper/course-work iflag=fullblock conv=sync,fsync status=none
        if [ $mode = xts ]; then
            balance 5000 | dd of=/dev/mapper/course-work seek=1 conv=fsync status=none
            cp xts.img xts-last-week.img
            balance 12 | dd of=/dev/mapper/course-work seek=1 conv=fsync status=none
        fi
        data_bytes=$(blockdev --getsize64 /dev/mapper/course-work)
        cryptsetup close course-work
    done
    # On so small a volume, dm-integrity puts all the data after all the tags.
    start=$((4 * 1024 * 1024 - data_bytes))
    echo $start >aead-start.txt
    flip aead.img $((start + damaged * 512 + 100)) 1
}

read_volume() {
    open_volume "$1" course-check
    head -c 1024 /dev/mapper/course-check | tr -d '\0'
    cryptsetup close course-check
}

observe() {
    read_volume cbc | grep -aq "pay to no.$yours 900 EUR" && state forged
    read_volume xts | grep -aq "balance 5000 EUR" && state replayed
}
