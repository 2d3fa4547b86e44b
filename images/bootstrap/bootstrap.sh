#!/bin/bash
# Installs Debian natively, which is far quicker than in an emulated guest.
# Usage: bootstrap.sh SUITE ARCHITECTURE PACKAGE,PACKAGE,... > tree.tar
# The folder pytest/ beside it holds that program's wheels and their installer.
# KEYRINGS may name a folder with the keys that sign the suite.
set -euo pipefail
cd "$(dirname "$0")"

# What no storage guest uses would be unpacked, indexed, and probed for at every boot.
unused=(
  '*/modules/*/kernel/'{sound,arch/x86/kvm,net/{bluetooth,mac80211,netfilter,sched,wireless}}'/*'
  '*/modules/*/kernel/drivers/'{bluetooth,comedi,cpufreq,gpu,hwmon,i2c,iio,infiniband,isdn}'/*'
  '*/modules/*/kernel/drivers/'{media,mfd,mtd,platform,staging,video,watchdog}'/*'
  '*/modules/*/kernel/drivers/net/'{can,dsa,ethernet,usb,wireless}'/*'
  '*/lib/udev/hwdb.d/*'
  '*/system-generators/'{postgresql,systemd-ssh}-generator
  '/usr/lib/postgresql/*/lib/bitcode/*'
)

# Storage tools are kept out of the initrd, which only has to find a plain root disk.
# shellcheck disable=SC2016 # mmdebstrap's hooks expand $1 themselves
mmdebstrap --variant=apt --format=tar --architectures="$2" --include="$3" \
  --components=main,contrib,non-free \
  --dpkgopt=force-unsafe-io "${unused[@]/#/--dpkgopt=path-exclude=}" \
  --dpkgopt='path-exclude=/usr/share/doc/*' \
  --dpkgopt='path-include=/usr/share/doc/*/copyright' \
  --dpkgopt='path-exclude=/usr/share/locale/*' \
  --dpkgopt='path-exclude=/usr/share/man/*' \
  --dpkgopt='path-exclude=/usr/share/initramfs-tools/hooks/*' \
  --dpkgopt='path-include=/usr/share/initramfs-tools/hooks/udev' \
  --dpkgopt='path-include=/usr/share/initramfs-tools/hooks/kmod' \
  --dpkgopt='path-include=/usr/share/initramfs-tools/hooks/klibc-utils' \
  --dpkgopt='path-include=/usr/share/initramfs-tools/hooks/fsck' \
  --dpkgopt='path-exclude=/usr/share/initramfs-tools/scripts/local-*/*' \
  ${KEYRINGS:+--keyring="$KEYRINGS"} \
  --essential-hook='sync-in overlay /' \
  --customize-hook='copy-in pytest /tmp' \
  --customize-hook='upload finish.sh /finish.sh' \
  --customize-hook='chroot "$1" sh /finish.sh' \
  "$1" -
