# Boots a base disk, provisions it, checks it and seals it.

packer {
  required_plugins {
    qemu = {
      source  = "github.com/hashicorp/qemu"
      version = "= 1.0.9"
    }
  }
}

variable "base_disk" {
  type        = string
  description = "A bootable disk with cloud-init."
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
  type        = string
  default     = "tcg"
  description = "kvm or tcg."
}

variable "qemu_binary" {
  type    = string
  default = "qemu-system-x86_64"
}

variable "boot_timeout" {
  type    = string
  default = "10m"
}

variable "packages" {
  type    = list(string)
  default = []
}

variable "modules" {
  type    = list(string)
  default = []
}

variable "checks" {
  type        = list(string)
  default     = []
  description = "Shell commands that must succeed."
}

source "qemu" "linux" {
  iso_url          = var.base_disk
  iso_checksum     = "none"
  disk_image       = true
  skip_resize_disk = true
  skip_compaction  = true
  disk_cache       = "unsafe"
  format           = "qcow2"
  output_directory = var.output_directory
  vm_name          = "disk.qcow2"

  qemu_binary = var.qemu_binary
  accelerator = var.accelerator
  # With two emulated CPUs, Linux now and then panics while it patches its own code at boot.
  cpus      = var.accelerator == "kvm" ? 2 : 1
  memory    = 1024
  headless  = true
  boot_wait = "0s"

  # Any local account can connect to the screen. Packer prints the password, and sets it through
  # this socket, whose default path in the output folder may be too long for one.
  vnc_use_password = true
  qmp_socket_path  = "monitor.socket"

  qemuargs = [
    # Without the features that are slow to emulate.
    ["-cpu", var.accelerator == "kvm" ? "host" : "max,erms=off,fsrm=off,la57=off,mpx=off"],
    # Packer's own forward would listen on every interface.
    ["-netdev", "user,id=user.0,restrict=on,hostfwd=tcp:127.0.0.1:{{ .SSHHostPort }}-:22"],
    ["-serial", "file:${var.serial_log}"],
  ]

  cd_label = "cidata"
  cd_content = {
    "meta-data" = "instance-id: image-build\nlocal-hostname: image-build\n"
    "user-data" = "#cloud-config\n${jsonencode({ ssh_authorized_keys = [trimspace(file("${var.ssh_key}.pub"))] })}\n"
  }

  ssh_username           = "root"
  ssh_private_key_file   = var.ssh_key
  ssh_timeout            = var.boot_timeout
  ssh_handshake_attempts = 1000
  shutdown_command       = "systemctl poweroff --force"
}

build {
  sources = ["source.qemu.linux"]

  provisioner "file" {
    content     = join("\n", concat(var.checks, [""]))
    destination = "/tmp/checks"
  }

  provisioner "shell" {
    scripts = ["${path.root}/check.sh", "${path.root}/quieten.sh"]
    env = {
      PACKAGES = join(" ", var.packages)
      MODULES  = join(" ", var.modules)
    }
  }

  provisioner "file" {
    direction   = "download"
    source      = "/var/lib/cryptbench/packages.txt"
    destination = "${var.output_directory}/packages.txt"
  }

  provisioner "shell" {
    script = "${path.root}/seal.sh"
  }
}
