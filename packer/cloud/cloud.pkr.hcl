# Turns a vendor's cloud image into a base disk for ../linux, which checks and seals it.
# This is the only time that such a guest has a route out.

packer {
  required_plugins {
    qemu = {
      source  = "github.com/hashicorp/qemu"
      version = "= 1.0.9"
    }
  }
}

variable "vendor_disk" {
  type        = string
  description = "A cloud image whose SHA-256 has been verified."
}

variable "output_directory" {
  type        = string
  description = "Receives disk.qcow2. It must not exist."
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
  default = "20m"
}

variable "packages" {
  type        = list(string)
  description = "The build fails without one of these."
}

variable "optional_packages" {
  type        = list(string)
  default     = []
  description = "Installed if the system has them. KERNEL stands for the kernel's release."
}

variable "payload" {
  type        = string
  description = "A folder with pytest's wheels, and any .deb, .rpm and .tar.gz files to install."
}

# From the environment, so that they are in no file; sensitive, so that Packer masks them.
variable "rhel_organization" {
  type      = string
  default   = env("CRYPTBENCH_RHEL_ORG")
  sensitive = true
}

variable "rhel_activation_key" {
  type      = string
  default   = env("CRYPTBENCH_RHEL_ACTIVATION_KEY")
  sensitive = true
}

locals {
  user_data = {
    users               = []
    disable_root        = false
    ssh_authorized_keys = [trimspace(file("${var.ssh_key}.pub"))]
    ssh_genkeytypes     = ["ed25519"]
  }
}

source "qemu" "cloud" {
  iso_url          = var.vendor_disk
  iso_checksum     = "none"
  disk_image       = true
  disk_size        = "12G"
  skip_compaction  = true
  disk_cache       = "unsafe"
  format           = "qcow2"
  output_directory = var.output_directory
  vm_name          = "disk.qcow2"

  qemu_binary = var.qemu_binary
  accelerator = var.accelerator
  # RHEL 9 and its rebuilds panic on QEMU's default CPU.
  cpu_model = var.accelerator == "kvm" ? "host" : "max"
  # See linux.pkr.hcl.
  cpus      = var.accelerator == "kvm" ? 2 : 1
  memory    = 2048
  headless  = true
  boot_wait = "0s"

  # Any local account can connect to the screen. Packer prints the password, and sets it through
  # this socket, whose default path in the output folder may be too long for one.
  vnc_use_password = true
  qmp_socket_path  = "monitor.socket"

  qemuargs = [
    ["-netdev", "user,id=user.0,ipv6=off,hostfwd=tcp:127.0.0.1:{{ .SSHHostPort }}-:22"],
    ["-serial", "file:${var.serial_log}"],
    # Tells cloud-init its data source, so that it asks no metadata address.
    ["-smbios", "type=1,serial=ds=nocloud"],
  ]

  cd_label = "cidata"
  cd_content = {
    "meta-data" = "instance-id: vendor-image\nlocal-hostname: vendor-image\n"
    "user-data" = "#cloud-config\n${jsonencode(local.user_data)}\n"
  }

  ssh_username           = "root"
  ssh_private_key_file   = var.ssh_key
  ssh_timeout            = var.boot_timeout
  ssh_handshake_attempts = 1000
  shutdown_command       = "sync && systemctl poweroff --force"
  shutdown_timeout       = var.boot_timeout
}

build {
  sources = ["source.qemu.cloud"]

  provisioner "shell" {
    # Status 2 means that cloud-init finished with warnings.
    inline = ["cloud-init status --wait >/dev/null || [ $? = 2 ]", "mkdir -m 700 /run/build /tmp/payload"]
  }

  provisioner "file" {
    sources     = ["${path.root}/../../images/bootstrap/overlay"]
    destination = "/run/build/"
  }

  provisioner "file" {
    source      = "${var.payload}/"
    destination = "/tmp/payload"
  }

  # /run is in memory, so these never reach the disk.
  provisioner "file" {
    content     = "${var.rhel_organization}\n${var.rhel_activation_key}\n"
    destination = "/run/build/subscription"
  }

  provisioner "shell" {
    scripts = ["${path.root}/install.sh", "${path.root}/adapt.sh"]
    env = {
      PACKAGES          = join(" ", var.packages)
      OPTIONAL_PACKAGES = join(" ", var.optional_packages)
    }
  }
}
