summary: AlmaLinux 9 from its cloud image, with VeraCrypt; its kernel has no eCryptfs or Btrfs
cloud:
  disk: AlmaLinux-9-GenericCloud-latest.x86_64.qcow2
  payload:
    - veracrypt-console-1.26.24-CentOS-8-x86_64.rpm
    - gocryptfs_v2.7.0_linux-static_amd64.tar.gz
  # One that the system and EPEL lack makes its schemes and workloads skips.
  optional_packages:
    [kernel-modules-KERNEL, kernel-modules-extra-KERNEL, cryptmount, tcplay, fscrypt, fuse-encfs,
     cryfs, ntfs-3g, ntfsprogs, bonnie++, iozone, postmark, dbench, blktrace]

packages:
  system: [procps-ng, tar]
  encryption: [cryptsetup, tpm2-tools, keyutils, fuse, fuse3]
  storage: [lvm2, device-mapper, e2fsprogs, xfsprogs, dosfstools]
  workloads: [fio, fio-engine-libaio, gcc, glibc-devel, make, xz]
checks:
  - cryptsetup --version
  - veracrypt --text --version
  - gocryptfs --version
  - fio --version
  - fio --enghelp=libaio
  - gcc --version
  - pytest --version
modules: [dm-crypt, loop, fuse, xts, serpent_generic, twofish_generic]
