# shellcheck shell=bash disable=SC2154

prepare() {
    head -c 64 /dev/urandom >volumes.key
    head -c 8M /dev/urandom >/dev/shm/course-data
    volume plain none
    volume a "$a"
    volume b "$b"
    volume c "$c"
    rm /dev/shm/course-data
    echo "Does LUKS with the cipher $cipher slow seq-read? Use seed: $seed" >question.txt
}

intact() { if mountpoint -q "$folder/plain"; then echo intact; fi; }

volume() {
    local name=$1 flaw=$2 device=/dev/mapper/course-disk-$1 loop
    mkdir "$name"
    truncate --size 12M "$name.img"
    # Each read waits 10 ms, so that the disk is slower than memory on every computer.
    loop=$(losetup --find --show "$name.img")
    dmsetup create "course-disk-$name" --table "0 24576 delay $loop 0 10 $loop 0 0"
    if [ "$name" != plain ]; then
        open_plain "$device" aes-xts-plain64 512 volumes.key "course-$name"
        device=/dev/mapper/course-$name
    fi
    blockdev --setra 256 "$device"
    mkfs.ext4 -q -b 4096 -O ^has_journal "$device"
    if [ "$flaw" = unmounted ]; then mount -t tmpfs "course-$name" "$name"; else mount "$device" "$name"; fi
    if [ "$flaw" = holes ]; then
        head -c "${written}K" /dev/shm/course-data >"$name/data"
        truncate --size 8M "$name/data"
    else
        cp /dev/shm/course-data "$name/data"
    fi
    # `race` drops a file from the cache, but the kernel keeps pages that a program has locked.
    if [ "$flaw" = cache ]; then
        systemd-run --quiet --unit course-indexer --property Type=notify --property NotifyAccess=all \
            indexer "$PWD/$name/data"
    fi
    sync -f "$name"
}
