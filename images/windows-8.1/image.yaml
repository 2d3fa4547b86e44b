summary: Windows 8.1 Enterprise, from the evaluation ISO or yours
extends: windows-10
windows:
  version: "8.1"
  iso: windows-8.1.iso
  # Fedora's and RHEL's firmware revokes its boot managers, and BitLocker needs only the TPM.
  secure_boot: false
  drivers: virtio-win-0.1.173.iso
  drivers_folder: w8.1
  payload:
    - OpenSSH-Win64.zip
    - python-3.8.10-amd64.exe
    - fio-3.38-x64.msi
    - VeraCrypt_Setup_x64_1.25.9.msi
