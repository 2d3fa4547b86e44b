#!/bin/bash
# A stock Debian with cloud-init and none of the lab's settings, as a vendor's cloud image is.
# Usage: bootstrap.sh SUITE ARCHITECTURE > tree.tar
# KEYRINGS may name a folder with the keys that sign the suite.
set -euo pipefail
cd "$(dirname "$0")"

packages=linux-image-$2,initramfs-tools,zstd,systemd-sysv,systemd-resolved,udev,kmod,dbus,iproute2
packages+=,cloud-init,cloud-guest-utils,e2fsprogs,openssh-server
packages+=,grub-pc-bin,grub-efi-$2-signed,shim-signed,dosfstools,mtools
# Its many libraries would take long to install in an emulated guest.
packages+=,fio

# shellcheck disable=SC2016 # mmdebstrap's hooks expand $1 themselves
mmdebstrap --variant=apt --format=tar --architectures="$2" --include="$packages" \
  ${KEYRINGS:+--keyring="$KEYRINGS"} \
  --essential-hook='sync-in overlay /' \
  --customize-hook='upload finish.sh /finish.sh' \
  --customize-hook='chroot "$1" sh /finish.sh' \
  "$1" -
