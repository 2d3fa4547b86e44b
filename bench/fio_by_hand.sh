#!/bin/sh
# Runs in a lab guest: seq-write and seq-read on LUKS, as one would type them.
# Prints one line of JSON a job.
set -eu
rounds=$1 size=$2
disk=/dev/$(lsblk -dno NAME,SERIAL | awk -v own="$(cat /etc/cryptbench-scratch-serial)" '$2 == own { print $1 "1" }')
test -b "$disk"
export DM_DISABLE_UDEV=1

job() {
  sleep 0.2
  fio --name=job --filename=/mnt/data --size="$size" --bs=1048576 --ioengine=psync \
    --fallocate=none --thread --output-format=json "$@" | tr -d '\n'
  echo
}

for _ in $(seq "$rounds"); do
  echo secret | cryptsetup luksFormat --batch-mode --cipher=aes-xts-plain64 --key-size=512 \
    --sector-size=512 --pbkdf=pbkdf2 --pbkdf-force-iterations=1000 --offset=2048 "$disk"
  echo secret | cryptsetup open "$disk" by-hand
  mke2fs -qF -T default -t ext4 -E nodiscard,lazy_itable_init=1,lazy_journal_init=1 /dev/mapper/by-hand
  mount -o noinit_itable,no_prefetch_block_bitmaps /dev/mapper/by-hand /mnt
  job --rw=write --end_fsync=1
  umount /mnt
  mount -o noinit_itable,no_prefetch_block_bitmaps /dev/mapper/by-hand /mnt
  job --rw=read
  umount /mnt
  cryptsetup close by-hand
done
