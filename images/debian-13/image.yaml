summary: Debian 13 with every scheme and workload except zfs and out-of-core
bootstrap:
  suite: trixie
  architecture: amd64

# Installed natively by the bootstrap, and checked in the booted image by Packer.
packages:
  system:
    [linux-image-amd64, initramfs-tools, zstd, grub-pc-bin, systemd-sysv, udev, kmod, cloud-init,
     openssh-server, iproute2, procps, less, nano, xxd, python3]
  encryption:
    [cryptsetup-bin, systemd-cryptsetup, tpm2-tools, libtss2-rc0t64, cryptmount, tcplay, fscrypt,
     ecryptfs-utils, keyutils, gocryptfs, encfs, cryfs, securefs, rclone, fuse3]
  storage:
    [lvm2, dmsetup, mdadm, fdisk, e2fsprogs, xfsprogs, btrfs-progs, f2fs-tools, dosfstools, ntfs-3g,
     reiserfsprogs]
  workloads:
    [fio, bonnie++, iozone3, postmark, dbench, blktrace, gcc, libc6-dev, make, xz-utils,
     postgresql, dracut-core, kexec-tools]

# Packer fails the build unless each of these commands succeeds and each module loads.
checks:
  - cryptsetup --version
  - systemd-cryptenroll --version
  - tpm2_pcrread --version
  - cryptmount --version
  - tcplay --version
  - fscrypt --version
  - gocryptfs --version
  - encfs --version
  - CRYFS_NO_UPDATE_CHECK=true cryfs --version
  - ecryptfs-add-passphrase --help 2>&1 | grep Usage
  - securefs version
  - rclone version
  - lvm version
  - mdadm --version
  - integritysetup --version
  - sfdisk --version
  - mke2fs -V
  - mkfs.xfs -V
  - mkfs.btrfs -V
  - mkfs.f2fs -V
  - mkfs.vfat --help
  - mkntfs -V
  - mkreiserfs -V
  - fio --version
  - fio --enghelp=libaio
  - bonnie++ 2>&1 | grep Version
  - iozone -v
  - echo quit | postmark
  - dbench --help | grep dbench
  - /usr/lib/postgresql/*/bin/pgbench --version
  - blktrace -v
  - gcc --version
  - kexec --version
  - pytest --version
modules:
  [dm-crypt, dm-integrity, loop, null_blk, fuse, ecryptfs, xfs, btrfs, vfat, ntfs3, reiserfs,
   xts, essiv, adiantum, serpent_generic, twofish_generic, blowfish_generic, des_generic,
   camellia_generic, algif_skcipher, f2fs, raid0, raid1, raid10, raid456]
