summary: A small Debian 13, built by the route that Ubuntu and RHEL take
# With no `disk`, a stock Debian is bootstrapped in place of a vendor's image.
bootstrap:
  suite: trixie
  architecture: amd64
cloud:
  optional_packages: [gocryptfs]

packages:
  all: [procps, cryptsetup-bin, dmsetup, fuse3, fio]
checks:
  - cryptsetup --version
  - fio --version
  - fio --enghelp=libaio
  - pytest --version
modules: [dm-crypt, loop, fuse, xts]
