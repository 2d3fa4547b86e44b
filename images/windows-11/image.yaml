summary: Windows 11 Enterprise, from the evaluation ISO or yours
extends: windows-10
min_memory_mib: 4096
windows:
  version: "11"
  iso: windows-11.iso
  disk_gib: 64
  drivers_folder: w11
