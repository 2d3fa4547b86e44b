# One VM, driven through virsh: that needs no provider download and reaches all of libvirt's XML.
# Terraform cannot see a domain vanish this way, so `cryptbench up` checks and replaces it.

locals {
  windows     = var.machine.platform == "windows"
  disk        = var.machine.disk
  own_scratch = local.disk.host_device == null && local.disk.pci_address == null
  suffixes    = [for index in range(local.disk.count) : index == 0 ? "" : "-${index + 1}"]
  scratch     = [for suffix in local.suffixes : coalesce(local.disk.host_device, "${var.directory}/scratch${suffix}.raw")]

  texts = merge({
    directory = var.directory
    image     = var.machine.image
    root      = coalesce(var.machine.root_disk, "${var.directory}/root.qcow2")
    serial    = local.disk.serial
  }, zipmap(formatlist("scratch%s", local.suffixes), local.scratch))
  xml = { for key, text in local.texts : key =>
    replace(replace(replace(text, "&", "&amp;"), "<", "&lt;"), "'", "&apos;")
  }

  domain = templatefile("${path.module}/domain.xml.tftpl", {
    name     = var.name
    machine  = var.machine
    windows  = local.windows
    uefi     = var.machine.firmware == "uefi"
    hardware = var.machine.hardware
    disk     = local.disk
    suffixes = local.suffixes
    # A discard punches a hole in a scratch file, which a later write must pay to fill.
    discard = local.disk.discard || local.disk.host_device != null ? "unmap" : "ignore"
    xml     = local.xml
    pci     = local.disk.pci_address == null ? [] : regex("^(\\w{4}):(\\w{2}):(\\w{2})\\.(\\d)$", local.disk.pci_address)
  })

  user_data = jsonencode({
    ssh_authorized_keys = [var.public_key]
    write_files = [
      # The guest harness touches no disk without this marker, and only the disk it names.
      { path = "/etc/cryptbench-scratch-serial", content = local.disk.serial },
      # The identity is set once, so later boots can skip cloud-init.
      { path = "/etc/cloud/cloud-init.disabled", content = "" },
    ]
  })

  route = length(var.libvirt.ssh) > 0 ? { LIBVIRT_SSH = join("\n", var.libvirt.ssh) } : {}

  # Windows has no cloud-init: packer/windows/scripts/identity.ps1 reads these from the seed.
  windows_seed = {
    VM_COMPUTER_NAME  = "cb-${substr(sha1(var.name), 0, 12)}" # 15 characters are the most
    VM_PUBLIC_KEY     = var.public_key
    VM_SCRATCH_SERIAL = local.disk.serial
  }

  root_disk = var.machine.root_disk == null ? {} : { VM_ROOT_DISK = var.machine.root_disk }

  # What create.sh and destroy.sh are told, by Terraform or by Vagrant.
  script = merge(local.windows ? local.windows_seed : {}, local.route, local.root_disk, {
    VM_NAME          = var.name
    VM_DIRECTORY     = var.directory
    VM_IMAGE         = var.machine.image
    VM_SCRATCH_MIB   = tostring(local.own_scratch ? local.disk.size_mib : 0)
    VM_SCRATCH_FILES = join(" ", formatlist("scratch%s.raw", local.suffixes))
    VM_DOMAIN        = local.domain
    VM_USER_DATA     = "#cloud-config\n${local.user_data}"
    VM_KERNEL_ARGS   = var.machine.kernel_args
    LIBVIRT_URI      = var.libvirt.uri
    LIBVIRT_SESSION  = var.libvirt.session
  })
}

resource "terraform_data" "vm" {
  # Disks, firmware variables and TPM state belong together, so any change replaces the whole machine.
  triggers_replace = local.script

  provisioner "local-exec" {
    working_dir = path.module
    interpreter = ["bash", "on-host.sh"]
    command     = "create.sh"
    environment = merge(self.triggers_replace, { VM_START = var.machine.start })
  }

  provisioner "local-exec" {
    when        = destroy
    working_dir = path.module
    interpreter = ["bash", "on-host.sh"]
    command     = "destroy.sh"
    environment = self.triggers_replace
  }
}

output "name" {
  value = var.name
}

output "domain_xml" {
  value = local.domain
}
