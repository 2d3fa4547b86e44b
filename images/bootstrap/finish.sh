#!/bin/sh
# Runs inside the new tree: the boot loader, and what must be in place before the first boot.
set -eu
rm /finish.sh
kernel=$(basename /usr/lib/modules/*)

sh /tmp/pytest/install-pytest.sh
rm -r /tmp/pytest

grub-mkimage --format=i386-pc --output=/boot/grub/core.img --prefix='(hd0,msdos1)/boot/grub' \
  biosdisk part_msdos ext2 iso9660 normal linux search test configfile boot
cp /usr/lib/grub/i386-pc/boot.img /boot/grub/boot.img

# The `boot` workload starts its encrypted root with this initrd, which can ask the TPM.
dracut --quiet --no-hostonly --compress 'zstd -1' --no-early-microcode \
  --modules 'base systemd systemd-initrd dracut-systemd systemd-cryptsetup crypt tpm2-tss rootfs-block shutdown' \
  --drivers 'virtio_pci virtio_blk virtio_scsi sd_mod ahci nvme xhci_pci usb_storage ext4 xfs crc32c_generic dm_crypt xts essiv aesni_intel serpent_generic serpent_avx2 twofish_generic twofish_avx_x86_64 camellia_generic camellia_aesni_avx2' \
  /boot/initrd-unlock.img "$kernel"

systemctl enable systemd-networkd.service
systemctl mask systemd-networkd-wait-online.service
# Not "!": without PAM, sshd takes that for a locked account.
usermod --password '*' root
rm -f /etc/ssh/ssh_host_* /etc/resolv.conf /etc/hostname /etc/ssl/private/*
: >/etc/machine-id
