summary: Debian 12 with the tools of debian-13
extends: debian-13
bootstrap:
  suite: bookworm
  architecture: amd64
# Each of debian-13's packages that has another name here.
renamed:
  systemd-cryptsetup: systemd
  libtss2-rc0t64: libtss2-rc0
without_modules: [ntfs3]
