#!/bin/bash
# Makes a user's volume in a lab machine, mounted read-only at /mnt/data, and removes the last one.
# Its disks are loop devices in memory, or a RAM disk, whose speed does not depend on the host.
# Usage: existing_volume.sh LAYOUT [OPTIONS OF luksFormat]. The passphrase is "secret".
set -euo pipefail
layout=$1
shift

! mountpoint -q /mnt/data || umount --recursive /mnt/data
[ ! -e /dev/payroll_vg ] || vgchange -q --activate n payroll_vg
[ ! -e /dev/mapper/payroll ] || cryptsetup close payroll
[ ! -e /dev/md7 ] || mdadm --stop /dev/md7
[ ! -e /dev/ram0 ] || wipefs --all --quiet /dev/ram0
for file in /dev/shm/disk-*; do
  losetup --associated "$file" --noheadings --output NAME | xargs -r losetup --detach
  rm -f "$file"
done
[ "$layout" != none ] || exit 0

disk() {
  truncate --size 80M "/dev/shm/disk-$1"
  losetup --find --show "/dev/shm/disk-$1"
}

if [ "$layout" = ram ]; then
  modprobe brd rd_nr=1 rd_size=81920
  lower=/dev/ram0
  ln -s "$lower" /dev/shm/disk-1 # where the tests look for disks to hash
else
  lower=$(disk 1)
fi
if [ "${BLOCK:-4096}" = 1024 ]; then
  # Such a file system leaves a gap in every 8 MiB, so this disk has been full before.
  { yes old || true; } | head -c 80M | dd of="$lower" bs=1M iflag=fullblock oflag=direct status=none
fi
if [ "$layout" = raid ]; then
  mdadm --create --quiet --run --assume-clean --level 1 --raid-devices 2 /dev/md7 "$lower" "$(disk 2)"
  lower=/dev/md7
fi
printf secret | cryptsetup luksFormat -q --pbkdf pbkdf2 --pbkdf-force-iterations 1000 \
  --offset 8192 --key-file - "$@" "$lower"
# shellcheck disable=SC2086
printf secret | cryptsetup open --key-file - ${OPEN:-} "$lower" payroll
top=/dev/mapper/payroll
if [ "$layout" = lvm ]; then
  vgcreate -q payroll_vg "$top"
  lvcreate -qy --extents 100%FREE --name home payroll_vg
  top=/dev/payroll_vg/home
fi
mkfs.ext4 -q -b "${BLOCK:-4096}" -E lazy_itable_init=0,lazy_journal_init=0 "$top"
mount --mkdir "$top" /mnt/data
{ yes precious || true; } | head -c "${DATA:-48M}" >/mnt/data/file

if [ "$layout" = root ]; then
  # The account `owner` logs in with the volume as its root, which borrows the machine's programs.
  mkdir -p /mnt/data/{var/lib,root,tmp}
  cp -a /bin /sbin /lib /lib64 /mnt/data
  for folder in usr etc dev proc sys run; do
    mount --mkdir --rbind --make-rslave "/$folder" "/mnt/data/$folder"
  done
  id owner || useradd --non-unique --uid 0 --home-dir /root --password '*' owner
  printf 'Match User owner\nChrootDirectory /mnt/data\n' >/etc/ssh/sshd_config.d/owner.conf
  systemctl reload ssh
else
  mount -o remount,ro /mnt/data
fi
sync
