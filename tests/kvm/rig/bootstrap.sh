#!/bin/bash
# A Debian 13 server as a user has it: systemd, AppArmor, polkit, sudo and libvirt's system daemon.
# Usage: bootstrap.sh OVERLAY PACKAGE,PACKAGE,... > tree.tar
set -euo pipefail
cd "$(dirname "$0")"

system=linux-image-amd64,initramfs-tools,zstd,systemd-sysv,udev,kmod,dbus,libpam-systemd,apparmor
system+=,polkitd,sudo,openssh-server,procps,e2fsprogs,git,make,python3,python3-venv
# To put the state folder on other kinds of store.
system+=,cryptsetup-bin,btrfs-progs

# shellcheck disable=SC2016 # mmdebstrap's hooks expand $1 themselves
mmdebstrap --variant=apt --format=tar --keyring="$KEYRINGS" --include="$system,$2" \
  --dpkgopt='path-exclude=/usr/share/doc/*' \
  --dpkgopt='path-exclude=/usr/share/locale/*' \
  --dpkgopt='path-exclude=/usr/share/man/*' \
  --essential-hook="sync-in $1 /" \
  --customize-hook='upload finish.sh /finish.sh' \
  --customize-hook='chroot "$1" sh /finish.sh' \
  trixie -
