#!/bin/sh
# Writes a file with and without gocryptfs, as someone without the lab would.
# Usage, in a mount namespace of its own: rivals.sh FOLDER hyperfine|fio MIB ROUNDS
set -eu
cd "$1"
dd if=/dev/zero of=disk bs=1M count=1024 conv=fsync status=none
mkdir -p plain upper
loop=$(losetup --find --show --direct-io=on disk)
# Lazily, since gocryptfs outlives its mount by a moment.
trap 'umount --lazy upper plain || true; losetup --detach "$loop"; rm disk' EXIT
mkfs.ext4 -q -E nodiscard "$loop"
mount -o noinit_itable "$loop" plain
mkdir plain/store
echo secret | gocryptfs -init -q -scryptn=10 plain/store
echo secret | gocryptfs -q plain/store upper

if [ "$2" = hyperfine ]; then
  hyperfine --shell=none --runs "$4" --export-json hyperfine.json \
    --prepare 'sh -c "rm -f plain/data upper/data; sync -f plain"' --parameter-list folder plain,upper \
    "dd if=/dev/zero of={folder}/data bs=1M count=$3 conv=fsync"
else
  for round in $(seq "$4"); do
    for folder in plain upper; do
      fio --name=job --filename="$folder/data" --rw=write --bs=1M --size="$3M" --end_fsync=1 \
        --fallocate=none --unlink=1 --output-format=json --output="$folder-$round.json"
    done
  done
fi
