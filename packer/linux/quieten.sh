#!/bin/bash
# Masks whatever would use the CPU or a disk during a trial, or slow down the boot.
set -eu
shopt -s nullglob

timers=(/usr/lib/systemd/system/*.timer)
services=(
  blk-availability.service
  cloud-init-hotplugd.socket
  cryptmount.service
  dm-event.socket
  e2scrub_reap.service
  fio.service
  getty-static.service
  getty@tty1.service
  grub-common.service
  kexec-load.service
  ldconfig.service
  lvm2-lvmpolld.socket
  lvm2-monitor.service
  mdadm-shutdown.service
  modprobe@drm.service
  postgresql.service
  ssl-cert.service
  systemd-binfmt.service
  systemd-journal-catalog-update.service
  systemd-pstore.service
  systemd-timesyncd.service
  zfs.target
  zfs-zed.service
)
systemctl mask --no-reload --quiet "${timers[@]##*/}" "${services[@]}"

# The harness loads the modules that a trial needs.
rm -f /etc/modules-load.d/cryptmount.conf /usr/lib/modules-load.d/ecryptfs.conf

# Logs stay in memory, so that the root disk is idle too.
mkdir -p /etc/systemd/journald.conf.d
printf '[Journal]\nStorage=volatile\nRuntimeMaxUse=8M\n' >/etc/systemd/journald.conf.d/cryptbench.conf
