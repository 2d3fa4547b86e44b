summary: Ubuntu 22.04 from Canonical's cloud image, with VeraCrypt and ZFS
cloud:
  disk: ubuntu-22.04-server-cloudimg-amd64.img
  payload:
    - veracrypt-console-1.26.24-Ubuntu-22.04-amd64.deb
    - gocryptfs_v2.7.0_linux-static_amd64.tar.gz  # Ubuntu's own, 1.8, has no XChaCha20
  # One that the system lacks makes its schemes and workloads skips.
  optional_packages:
    [linux-modules-extra-KERNEL, zfsutils-linux, cryptmount, tcplay, fscrypt, ecryptfs-utils,
     encfs, cryfs, ntfs-3g, reiserfsprogs, bonnie++, iozone3, postmark, dbench, blktrace]

packages:
  system: [procps, xxd]
  encryption: [cryptsetup-bin, tpm2-tools, keyutils, fuse3]
  storage: [lvm2, dmsetup, e2fsprogs, xfsprogs, btrfs-progs, dosfstools]
  workloads: [fio, gcc, libc6-dev, make, xz-utils]
checks:
  - cryptsetup --version
  - veracrypt --text --version
  - gocryptfs --version
  - fio --version
  - fio --enghelp=libaio
  - gcc --version
  - pytest --version
modules: [dm-crypt, loop, fuse, xts, serpent_generic, twofish_generic]
