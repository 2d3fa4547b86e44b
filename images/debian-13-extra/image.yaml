summary: debian-13 with ZFS and NWChem; compiling the ZFS module makes it slow to build
extends: debian-13
packages:
  zfs: [linux-headers-amd64, zfs-dkms, zfsutils-linux]
  chemistry: [nwchem-openmpi]
checks:
  - modprobe zfs && zfs version
  - test -x /usr/bin/nwchem.openmpi
modules: [zfs]
