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

# The tree's own QEMU runs this host too. In QEMU 7.2 one emulated CPU can miss a change that
# another makes to the kernel's code, and Linux then panics or hangs.
libraries=tree/usr/lib/x86_64-linux-gnu
mkdir -p qemu/firmware
cp tree/usr/bin/qemu-system-x86_64 "$libraries/ld-linux-x86-64.so.2" qemu
env -u LD_PRELOAD qemu/ld-linux-x86-64.so.2 --library-path "$libraries" --list qemu/qemu-system-x86_64 |
  awk '$3 ~ /^tree/ { print $3 }' | xargs cp --target-directory qemu
cp tree/usr/share/seabios/bios-256k.bin tree/usr/share/qemu/{kvmvapic,linuxboot_dma}.bin qemu/firmware
rm -r tree.tar supplies
