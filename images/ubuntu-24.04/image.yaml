summary: Ubuntu 24.04 from Canonical's cloud image, with VeraCrypt and ZFS
extends: ubuntu-22.04
cloud:
  disk: ubuntu-24.04-server-cloudimg-amd64.img
  payload: [veracrypt-console-1.26.24-Ubuntu-24.04-amd64.deb]
packages:
  encryption: [gocryptfs]
