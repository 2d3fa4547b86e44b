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
    base      = var.machine.image_base == null ? "" : var.machine.image_base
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

  jump = concat(var.libvirt.ssh, ["-W", "127.0.0.1:${var.machine.ssh_port}"])
  words = {
    ssh = concat(
      ["ssh", "-F", "/dev/null", "-p", var.machine.ssh_port, "-oStrictHostKeyChecking=accept-new"],
      var.private_key == null ? [] : ["-oIdentitiesOnly=yes", "-i", var.private_key],
      # A host's own folder is out of reach, and its machines' keys change with each new one.
      length(var.libvirt.ssh) == 0 ? ["-oUserKnownHostsFile=\"${replace(var.directory, "%", "%%")}/known_hosts\""] :
      ["-oUserKnownHostsFile=/dev/null", "-oProxyCommand=${join(" ", [for word in local.jump : "'${replace(replace(word, "%", "%%"), "'", "'\\''")}'"])}"],
      ["${local.windows ? "cryptbench" : "root"}@127.0.0.1"],
    )
    virsh = concat(
      ["env", "LIBVIRT_URI=${var.libvirt.uri}", "LIBVIRT_SESSION=${var.libvirt.session}"],
      [for name, value in local.route : "${name}=${value}"],
      ["bash", abspath("${path.module}/on-host.sh"), "virsh.sh"],
    )
  }
  commands = { for name, words in local.words : name => join(" ", [
    for word in words : can(regex("^[\\w@=:./-]+$", word)) ? word : "'${replace(word, "'", "'\\''")}'"
  ]) }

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
    environment = merge(self.triggers_replace, { VM_START = var.machine.start, VM_OWNER = var.owner })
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

output "machine" {
  value = var.machine
}

output "ssh" {
  value = local.commands.ssh
}

output "virsh" {
  value = local.commands.virsh
}

output "domain_xml" {
  value = local.domain
}
