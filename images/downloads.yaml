# Everything that an image takes from outside a package manager, by its name in the cache.
#   url        where the host fetches it. Without one, the user supplies the file
#   sha256     only where one is published; the comment above it says by whom
#   checksums  the vendor's list of hashes, for a file that changes under one name
#   advice     what to get, or how to check it
# With neither sha256 nor checksums, the user confirms the hash once.
# No address or hash here has been tried against its file: a wrong one fails before any boot.

ubuntu-22.04-server-cloudimg-amd64.img:
  url: https://cloud-images.ubuntu.com/releases/jammy/release/ubuntu-22.04-server-cloudimg-amd64.img
  checksums: https://cloud-images.ubuntu.com/releases/jammy/release/SHA256SUMS
ubuntu-24.04-server-cloudimg-amd64.img:
  url: https://cloud-images.ubuntu.com/releases/noble/release/ubuntu-24.04-server-cloudimg-amd64.img
  checksums: https://cloud-images.ubuntu.com/releases/noble/release/SHA256SUMS
AlmaLinux-9-GenericCloud-latest.x86_64.qcow2:
  url: https://repo.almalinux.org/almalinux/9/cloud/x86_64/images/AlmaLinux-9-GenericCloud-latest.x86_64.qcow2
  checksums: https://repo.almalinux.org/almalinux/9/cloud/x86_64/images/CHECKSUM
Rocky-9-GenericCloud-Base.latest.x86_64.qcow2:
  url: https://dl.rockylinux.org/pub/rocky/9/images/x86_64/Rocky-9-GenericCloud-Base.latest.x86_64.qcow2
  checksums: https://dl.rockylinux.org/pub/rocky/9/images/x86_64/Rocky-9-GenericCloud-Base.latest.x86_64.qcow2.CHECKSUM
rhel-9-x86_64-kvm.qcow2:
  advice: Get the RHEL 9 "KVM Guest Image" from Red Hat's customer portal.
epel-release-latest-9.noarch.rpm:
  url: https://dl.fedoraproject.org/pub/epel/epel-release-latest-9.noarch.rpm
  advice: "`rpm --checksig` checks it against EPEL's key."

veracrypt-console-1.26.24-Ubuntu-22.04-amd64.deb:
  url: https://launchpad.net/veracrypt/trunk/1.26.24/+download/veracrypt-console-1.26.24-Ubuntu-22.04-amd64.deb
  advice: &veracrypt VeraCrypt's download page has its signature.
veracrypt-console-1.26.24-Ubuntu-24.04-amd64.deb:
  url: https://launchpad.net/veracrypt/trunk/1.26.24/+download/veracrypt-console-1.26.24-Ubuntu-24.04-amd64.deb
  advice: *veracrypt
veracrypt-console-1.26.24-CentOS-8-x86_64.rpm:
  url: https://launchpad.net/veracrypt/trunk/1.26.24/+download/veracrypt-console-1.26.24-CentOS-8-x86_64.rpm
  advice: *veracrypt
gocryptfs_v2.7.0_linux-static_amd64.tar.gz:
  url: https://github.com/rfjakob/gocryptfs/releases/download/v2.7.0/gocryptfs_v2.7.0_linux-static_amd64.tar.gz
  # From a third party's build file.
  sha256: 3e2e2a5270921e01bfbb46ebc39b614d0146d6961a28de4ba9cc5d43534b8dcf

windows-7.iso:
  advice: Get a 64-bit English ISO of Windows 7 Enterprise with SP1. Microsoft no longer offers one.
# The next three are Enterprise evaluation copies. Their hashes are from third parties' build files.
windows-8.1.iso:
  url: https://download.microsoft.com/download/B/9/9/B999286E-0A47-406D-8B3D-5B5AD7373A4A/9600.17050.WINBLUE_REFRESH.140317-1640_X64FRE_ENTERPRISE_EVAL_EN-US-IR3_CENA_X64FREE_EN-US_DV9.ISO
  sha256: 2dedd44c45646c74efc5a028f65336027e14a56f76686a4631cf94ffe37c72f2
  advice: &enterprise Any 64-bit English Enterprise ISO of this version will do.
windows-10.iso:
  url: https://software-static.download.prss.microsoft.com/dbazure/988969d5-f34g-4e03-ac9d-1f9786c66750/19045.2006.220908-0225.22h2_release_svc_refresh_CLIENTENTERPRISEEVAL_OEMRET_x64FRE_en-us.iso
  sha256: ef7312733a9f5d7d51cfa04ac497671995674ca5e1058d5164d6028f0938d668
  advice: *enterprise
windows-11.iso:
  url: https://software-static.download.prss.microsoft.com/dbazure/888969d5-f34g-4e03-ac9d-1f9786c66749/26100.1742.240906-0331.ge_release_svc_refresh_CLIENTENTERPRISEEVAL_OEMRET_x64FRE_en-us.iso
  sha256: 755a90d43e826a74b9e1932a34788b898e028272439b777e5593dee8d53622ae
  advice: *enterprise

# Windows 7 rejects the signatures of later drivers.
virtio-win-0.1.173.iso:
  url: https://fedorapeople.org/groups/virt/virtio-win/direct-downloads/archive-virtio/virtio-win-0.1.173-4/virtio-win-0.1.173.iso
  advice: &virtio It holds the virtio-win project's drivers, whose signatures Windows checks.
virtio-win-0.1.271.iso:
  url: https://fedorapeople.org/groups/virt/virtio-win/direct-downloads/archive-virtio/virtio-win-0.1.271-1/virtio-win-0.1.271.iso
  advice: *virtio

windows6.1-kb4490628-x64.msu:
  url: https://catalog.s.download.windowsupdate.com/c/msdownload/update/software/secu/2019/03/windows6.1-kb4490628-x64_d3de52d6987f7c8bdc2c015dca69eac96047c76e.msu
  advice: &update It is an update from Microsoft, whose signature Windows checks.
windows6.1-kb4474419-v3-x64.msu:
  url: https://catalog.s.download.windowsupdate.com/c/msdownload/update/software/secu/2019/09/windows6.1-kb4474419-v3-x64_b5614c6cea5cb4e198717789633dca16308ef79c.msu
  advice: *update
windows6.1-kb2999226-x64.msu:
  url: https://download.microsoft.com/download/1/1/5/11565a9a-ea09-4f0a-a57e-520d5d138140/Windows6.1-KB2999226-x64.msu
  advice: *update
windows6.1-kb3063858-x64.msu:
  url: https://download.microsoft.com/download/0/8/E/08E0386B-F6AF-4651-8D1B-C0A95D2731F0/Windows6.1-KB3063858-x64.msu
  # From a third party's build file.
  sha256: 6fec4e38cdcbdaa334937a2ef38bad6800e9c80cb513183451b4049e84479a85

# Not the MSI, which is reported to fail on Windows 7.
OpenSSH-Win64.zip:
  url: https://github.com/PowerShell/Win32-OpenSSH/releases/download/v9.4.0.0p1-Beta/OpenSSH-Win64.zip
  # From rgl/windows-vagrant.
  sha256: 580231dc77c96acdbc84f3c99e5c780cd0d8a06a6edfe6fecfe3d07664159a78
# The next four hashes are from the manifests in microsoft/winget-pkgs.
python-3.8.10-amd64.exe:
  url: https://www.python.org/ftp/python/3.8.10/python-3.8.10-amd64.exe
  sha256: 7628244cb53408b50639d2c1287c659f4e29d3dfdb9084b11aed5870c0c6a48a
fio-3.38-x64.msi:
  url: https://github.com/axboe/fio/releases/download/fio-3.38/fio-3.38-x64.msi
  sha256: 1d450fd538e5ef90a05aaf5bd88e457970cb009832b344ad069d3b3c48bf2c1c
VeraCrypt_Setup_x64_1.25.9.msi:
  url: https://launchpad.net/veracrypt/trunk/1.25.9/+download/VeraCrypt_Setup_x64_1.25.9.msi
  sha256: 206d31c2ed1a2b0390d4dfa12e74a9b9dae88658d1f9bfa1bb433b23e2b24fd8
VeraCrypt_Setup_x64_1.26.24.msi:
  url: https://launchpad.net/veracrypt/trunk/1.26.24/+download/VeraCrypt_Setup_x64_1.26.24.msi
  sha256: 48184a29db24a88acef0a0ab079230676cfdf1a8f2c87cbd42188952496b54da

# These go into the Windows images only if the user supplies them.
truecrypt.zip:
  advice: Zip the files that TrueCrypt 7.1a's installer writes in its "Extract" mode.
diskcryptor.zip:
  advice: Zip an installed DiskCryptor's folder. On Windows 10 and 11, one before 1.3.0 can stop the boot.
bestcrypt.zip:
  advice: Zip your licensed installer with an install.cmd that runs it unattended.
iozone.zip:
  advice: Zip iozone.exe with the DLLs that it needs.
