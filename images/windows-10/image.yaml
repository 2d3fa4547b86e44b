summary: Windows 10 Enterprise, from the evaluation ISO or yours
min_memory_mib: 2048
windows:
  version: "10"
  iso: windows-10.iso
  edition: 1  # its position in the ISO's install.wim
  disk_gib: 32
  # Activation is bound to these, so the build and its clones share them.
  hardware:
    uuid: 5f0c1d3e-7b52-4c8a-9e61-2a4d8c90b7f3
    mac: "52:54:00:cb:00:01"
    disk_serial: CRYPTBENCH-SYSTEM
  firmware: uefi
  secure_boot: true
  tpm: "2.0"
  buses: [virtio, scsi, sata, nvme, usb]
  drivers: virtio-win-0.1.271.iso
  drivers_folder: w10
  payload:
    - OpenSSH-Win64.zip
    - python-3.8.10-amd64.exe
    - fio-3.38-x64.msi
    - VeraCrypt_Setup_x64_1.26.24.msi
  optional_payload: [truecrypt.zip, diskcryptor.zip, bestcrypt.zip, iozone.zip]
