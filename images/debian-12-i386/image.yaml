summary: Debian 12 with a 32-bit kernel and 32-bit programs
extends: debian-12
bootstrap:
  suite: bookworm
  architecture: i386
renamed:
  linux-image-amd64: linux-image-686-pae
