name: zhan-2010
description: >-
  Zhan (2010), "Comparison of automated, user-transparent encryption facilities under Linux and
  Windows operating systems". Debian stands in for RHEL and Ubuntu, and NWChem for Gaussian.
machine:
  - name: internal
    memory: &memory {reduced: 512MiB, full: 2GiB}
    aes_ni: false
    disk: &disk {media: hdd-7200, size: &size {reduced: 512MiB, full: 10GiB}}
  - {name: usb, memory: *memory, aes_ni: false, disk: {media: [usb-disk, usb-stick], size: *size}}
  - name: other
    optional: true
    image: [rhel-9, ubuntu-22.04, debian-13-extra] # only the last has NWChem
    memory: 2GiB
    aes_ni: false
    disk: *disk
  - {name: windows, optional: true, image: windows-7, memory: 2GiB, aes_ni: false, disk: {size: *size}}
schemes:
  - plain: {filesystem: [ext3, ntfs]}
  - dm-crypt: {mode: cbc-essiv, filesystem: ext3}
  - luks: {version: 1, mode: cbc-essiv, filesystem: ext3, backing: [device, lvm]}
  - ecryptfs: {key_bits: 128, filesystem: ext3}
  - truecrypt: {filesystem: [ext3, ntfs]}
  - bitlocker
  - efs
workloads:
  - setup
  - dd: {direction: [write, read], size: {reduced: 72MiB, full: 3GiB}}
  - tree-copy: {files: {reduced: 300, full: 40000}, file_size: 60KiB, trace: [true, false]} # Windows has no trace
  - bonnie: {size: {reduced: 64MiB, full: 3536MiB}, seeks: 8192, files: 16384}
  - iozone:
      min_file_size: {reduced: 2MiB, full: 64KiB}
      max_file_size: {reduced: 4MiB, full: 1GiB}
      min_block_size: {reduced: 256KiB, full: 32KiB}
      max_block_size: 1MiB
  - out-of-core
cells: {reduced: claimed, full: all}
rounds: {reduced: 4, full: 6}
timeout: {reduced: 10min, full: 6h}
exposure: false
claims:
  - says: LUKS and LVM change nothing about dm-crypt's speed.
    of: {machine: internal, scheme: luks, backing: lvm, workload: dd, direction: write}
    against: {scheme: dm-crypt}
    ratio: {min: 0.95, max: 1.05}
    published: no difference
    source: &source Zhan (2010)
  - says: On the internal disk, block schemes lose at most 29%.
    of: {machine: internal, scheme: [dm-crypt, truecrypt], filesystem: ext3, workload: dd}
    ratio: {min: 0.71}
    published: at most 29%
    source: *source
  - says: eCryptfs about doubles the time for a tree of files.
    of: {machine: internal, scheme: ecryptfs, workload: tree-copy, trace: true}
    ratio: {min: 1.5, max: 3}
    published: twice the time
    source: *source
  - says: On writes, eCryptfs takes several times the CPU of dm-crypt.
    of: {machine: internal, scheme: ecryptfs, workload: dd, direction: write}
    against: {scheme: dm-crypt}
    metric: cpu_per_gib
    ratio: {min: 3}
    published: 92% against 12 to 13%, without the kernel's workers
    source: *source
  # Bonnie++ needs a file of twice the memory. The reduced scale reads from a cold cache instead.
  - says: Reading through dm-crypt is faster than reading plain data.
    of:
      reduced: {machine: internal, scheme: dm-crypt, workload: dd, direction: read}
      full: {machine: internal, scheme: dm-crypt, workload: bonnie}
    metric: {reduced: throughput, full: read}
    ratio: {min: 1}
    published: seen in Bonnie++, and not explained
    source: *source
  - says: IOzone reads faster from eCryptfs than from plain.
    of: {machine: internal, scheme: ecryptfs, workload: iozone}
    metric: read
    ratio: {min: 1}
    published: seen, and not explained
    source: *source
  - says: On a tree of files, EFS is slower than BitLocker.
    of: {machine: windows, scheme: efs, workload: tree-copy, trace: false}
    against: {scheme: bitlocker}
    ratio: {min: 1.05}
    published: the slowest of all
    source: *source
