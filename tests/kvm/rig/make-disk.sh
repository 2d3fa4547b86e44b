#!/bin/bash
# Run under fakeroot in a folder that holds tree.tar, and supplies/ to lay over it.
set -euo pipefail
rm -rf tree
mkdir tree
trap 'chmod -R u+rwX tree; rm -rf tree' EXIT
tar --extract --numeric-owner --file tree.tar --directory tree --exclude './dev/*'
cp --recursive --link supplies/. tree
chown --recursive 1000:1000 tree/home/tester

truncate --size 32G disk.raw
mke2fs -q -F -t ext4 -d tree disk.raw
cp tree/boot/vmlinuz-* vmlinuz
cp tree/boot/initrd.img-* initrd.img
rm -r tree.tar supplies
