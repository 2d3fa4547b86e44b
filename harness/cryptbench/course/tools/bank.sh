#!/bin/sh
# bank cbc|xts|aead [SECTOR]: reads a volume with its key, and shows a block on each line.
set -e
cd /root/course/integrity
case $1 in
cbc) kind="--type plain --cipher aes-cbc-essiv:sha256 --key-size 256" ;;
xts) kind="--type plain --cipher aes-xts-plain64 --key-size 512" ;;
aead) kind="--type luks2" ;;
*)
    echo "Usage: bank cbc|xts|aead [SECTOR]" >&2
    exit 2
    ;;
esac
# shellcheck disable=SC2086
cryptsetup open -q $kind --key-file bank.key "$1.img" course-bank
trap 'cryptsetup close course-bank' EXIT
dd if=/dev/mapper/course-bank of=/run/course-sector skip="${2:-0}" count=1 iflag=direct status=none
head -c 64 /run/course-sector | tr '\n\0' '  ' | LC_ALL=C tr -c ' -~' '?' | fold -w16
echo
