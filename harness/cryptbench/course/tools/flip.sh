#!/bin/sh
# flip FILE OFFSET MASK: XORs one byte of a file with the mask.
set -e
byte=$([ $# = 3 ] && od -An -tu1 -j "$(($2))" -N1 "$1") || true
if [ -z "$byte" ]; then
    echo "Usage: flip FILE OFFSET MASK, with an offset inside the file" >&2
    exit 2
fi
printf %b "\\0$(printf %o $(((byte ^ $3) & 255)))" |
    dd of="$1" bs=1 seek="$(($2))" conv=notrunc status=none
