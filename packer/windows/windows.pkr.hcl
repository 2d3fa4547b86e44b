# Installs Windows unattended from an ISO, provisions it over SSH, checks it and seals it.
# The guest has a route out during the build alone, for activation.

packer {
  required_plugins {
    qemu = {
      source  = "github.com/hashicorp/qemu"
      version = "= 1.0.9"
    }
  }
}

variable "windows_version" {
  type = string

  validation {
    condition     = contains(["7", "8.1", "10", "11"], var.windows_version)
    error_message = "The version is 7, 8.1, 10 or 11."
  }
}

variable "iso" {
  type        = string
  description = "Install media whose SHA-256 has been verified."
}

variable "edition" {
  type        = number
  default     = 1
  description = "Its position in the ISO's install.wim."
}

variable "disk_gib" {
  type = number
}

variable "hardware" {
  type        = object({ uuid = string, mac = string, disk_serial = string })
  description = "What Windows binds its activation to. Every clone must have the same."
}

variable "uefi_code" {
  type        = string
  default     = ""
  description = "OVMF, built for Secure Boot. Without it the machine has a BIOS."
}

variable "uefi_variables" {
  type    = string
  default = ""
}

variable "tpm" {
  type        = string
  description = "1.2 or 2.0. Its state is discarded, so nothing may be sealed to it in the build."
}

variable "payload" {
  type        = string
  description = "A folder named payload, with drivers, installers and wheels."
}

variable "updates" {
  type        = list(string)
  default     = []
  description = "The payload's .msu files, in the order to install them."
}

variable "product_key" {
  type        = string
  default     = env("CRYPTBENCH_WINDOWS_KEY")
  sensitive   = true
  description = "An evaluation copy needs none."
}

variable "output_directory" {
  type        = string
  description = "Receives disk.qcow2 and packages.txt. It must not exist."
}

variable "ssh_key" {
  type        = string
  description = "A throwaway private key, with its .pub beside it."
}

variable "serial_log" {
  type = string
}

variable "accelerator" {
  type    = string
  default = "tcg"
}

variable "qemu_binary" {
  type    = string
  default = "qemu-system-x86_64"
}

variable "boot_timeout" {
  type    = string
  default = "24h"
}

locals {
  uefi = var.uefi_code != ""
  kvm  = var.accelerator == "kvm"
  # SSH takes keys only. EFS needs a logon with a password, so the guest keeps this one.
  password = uuidv4()
  run      = "powershell -NoProfile -InputFormat None -ExecutionPolicy Bypass -File C:\\ProgramData\\cryptbench\\run.ps1 {{.Path}}"
}

locals {
  answer_file = templatefile("${path.root}/autounattend.xml.pkrtpl", {
    version  = var.windows_version
    edition  = var.edition
    key      = var.product_key
    uefi     = local.uefi
    password = local.password
    identity = "processorArchitecture=\"amd64\" publicKeyToken=\"31bf3856ad364e35\" language=\"neutral\" versionScope=\"nonSxS\""
  })
}

source "qemu" "windows" {
  iso_url          = var.iso
  iso_checksum     = "none"
  disk_size        = "${var.disk_gib}G"
  skip_compaction  = true # it would write a second copy of the disk
  disk_cache       = "unsafe"
  disk_discard     = "unmap"
  format           = "qcow2"
  output_directory = var.output_directory
  vm_name          = "disk.qcow2"
  # On q35 this is SATA, which every Windows boots from without a driver.
  disk_interface = "ide"

  qemu_binary  = var.qemu_binary
  accelerator  = var.accelerator
  machine_type = local.uefi ? "q35,smm=on" : "q35"
  # Windows 11 does not start on QEMU's default CPU, and a desktop edition uses few sockets.
  # With vmx or svm, it may put itself inside a hypervisor of its own.
  cpu_model         = "${local.kvm ? "host" : "max"},vmx=off,svm=off"
  sockets           = 1
  cores             = 2
  memory            = 4096
  efi_boot          = local.uefi
  efi_firmware_code = var.uefi_code
  efi_firmware_vars = var.uefi_variables
  vtpm              = true
  use_tpm1          = var.tpm == "1.2"
  headless          = true
  net_device        = "virtio-net-pci,mac=${var.hardware.mac}"

  # Any local account can connect to the screen. Packer prints the password, and sets it through
  # this socket, whose default path in the output folder may be too long for one.
  vnc_use_password = true
  qmp_socket_path  = "monitor.socket"

  qemuargs = concat(
    [
      # Packer's own forward would listen on every interface.
      ["-netdev", "user,id=user.0,ipv6=off,hostfwd=tcp:127.0.0.1:{{ .SSHHostPort }}-:22"],
      ["-serial", "file:${var.serial_log}"],
      # For screenshots, since Packer keeps its own monitor busy.
      ["-monitor", "unix:screen.socket,server=on,wait=off"],
      ["-smbios", "type=1,uuid=${var.hardware.uuid}"],
      ["-global", "ide-hd.serial=${var.hardware.disk_serial}"],
    ],
    local.uefi ? [["-global", "driver=cfi.pflash01,property=secure,value=on"]] : [],
  )

  # Under UEFI the ISO waits a few seconds for a key. A busy host opens VNC late.
  boot_wait    = local.uefi && local.kvm ? "1s" : "10s"
  boot_command = local.uefi ? [for _ in range(local.kvm ? 15 : 90) : "<up><wait>"] : []

  cd_label = "build"
  cd_files = [var.payload, "${path.root}/scripts"]
  cd_content = {
    "autounattend.xml" = local.answer_file
    "authorized_keys"  = file("${var.ssh_key}.pub")
    "password"         = local.password
    "updates"          = join("\r\n", var.updates)
  }

  ssh_username             = "cryptbench"
  ssh_private_key_file     = var.ssh_key
  ssh_file_transfer_method = "sftp"
  ssh_timeout              = var.boot_timeout
  ssh_handshake_attempts   = 1000
  shutdown_command         = "shutdown /s /f /t 0"
  shutdown_timeout         = var.boot_timeout
}

build {
  sources = ["source.qemu.windows"]

  # Completes the updates of the first logon, and then the installers' drivers and PATH.
  provisioner "windows-restart" {
    restart_timeout = var.boot_timeout
  }

  provisioner "powershell" {
    execute_command = local.run
    timeout         = var.boot_timeout
    scripts         = [for step in ["activate", "quieten", "install"] : "${path.root}/scripts/${step}.ps1"]
  }

  provisioner "windows-restart" {
    restart_timeout = var.boot_timeout
  }

  provisioner "powershell" {
    execute_command = local.run
    timeout         = var.boot_timeout
    script          = "${path.root}/scripts/check.ps1"
  }

  provisioner "file" {
    direction   = "download"
    source      = "C:/ProgramData/cryptbench/packages.txt"
    destination = "${var.output_directory}/packages.txt"
  }

  provisioner "powershell" {
    execute_command = local.run
    timeout         = var.boot_timeout
    script          = "${path.root}/scripts/seal.ps1"
  }
}
