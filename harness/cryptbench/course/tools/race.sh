#!/bin/sh
# race FOLDER...: a careless benchmark. It drops FOLDER/data from the cache, and times a read.
for folder; do
    dd if="$folder/data" iflag=nocache count=0 status=none || exit
    printf '%-6s' "$folder"
    dd if="$folder/data" of=/dev/null bs=1M 2>&1 | sed -n 's/.*, //;$p'
done
