variable "name" {
  type = string

  validation {
    condition     = can(regex("^[A-Za-z0-9][A-Za-z0-9.-]*$", var.name))
    error_message = "A domain's name holds letters, digits, dots and hyphens only."
  }
}

variable "directory" {
  type = string
}

variable "public_key" {
  type = string
}

variable "private_key" {
  type    = string
  default = null
}

variable "owner" {
  type        = string
  default     = ""
  description = "A word that is unique to the state, and then its description."
}

variable "libvirt" {
  type = object({ uri = string, session = string, ssh = optional(list(string), []) })
}

variable "machine" {
  type = object({
    image            = string           # the golden qcow2 disk
    image_base       = optional(string) # the disk below it, if it holds only another kernel
    root_disk        = optional(string) # a clone of it that Vagrant made
    label            = optional(string) # what `cryptbench status` calls it
    ssh_port         = number
    clock            = string # kvm, counted or emulated
    start            = optional(bool, true)
    vcpus            = optional(number, 1)
    memory_mib       = optional(number, 1024)
    pinned_cpus      = optional(list(number), []) # the host CPU of each vCPU
    masked_cpu_flags = optional(list(string), [])
    icount_shift     = optional(number, 0) # an instruction counts as 2^shift nanoseconds
    kernel_args      = optional(string, "")
    platform         = optional(string, "linux") # windows: a SATA system disk, and the seed on a CD
    firmware         = optional(string, "bios")
    secure_boot      = optional(bool, true)                                                    # under uefi
    hardware         = optional(object({ uuid = string, mac = string, disk_serial = string })) # that Windows was activated on
    tpm              = optional(string, "2.0")
    disk = object({
      serial      = string
      size_mib    = optional(number, 1024)
      count       = optional(number, 1)   # from the second on, a disk's serial ends in -2, -3 and so on
      discard     = optional(bool, false) # lets discards free the blocks of a scratch file
      bus         = optional(string, "virtio")
      sector_size = optional(number, 512)
      io_mode     = optional(string, "native")
      io_thread   = optional(bool, true)
      queues      = optional(number, 1)
      host_device = optional(string) # a host disk in place of the scratch file
      pci_address = optional(string) # a host PCI device in place of the scratch file
    })
  })

  validation {
    condition     = contains(["kvm", "counted", "emulated"], var.machine.clock)
    error_message = "The clock is kvm, counted or emulated."
  }

  validation {
    condition = alltrue([
      contains(["linux", "windows"], var.machine.platform),
      contains(["bios", "uefi"], var.machine.firmware),
      contains(["1.2", "2.0"], var.machine.tpm),
    ])
    error_message = "The platform is linux or windows, the firmware bios or uefi, and the TPM 1.2 or 2.0."
  }

  validation {
    condition     = var.machine.clock != "counted" || var.machine.vcpus == 1
    error_message = "The counted clock models one vCPU."
  }

  validation {
    condition     = contains(["virtio", "scsi", "sata", "nvme", "usb"], var.machine.disk.bus)
    error_message = "The disk's bus is virtio, scsi, sata, nvme or usb."
  }

  validation {
    condition     = contains(range(1, 9), var.machine.disk.count)
    error_message = "A machine has 1 to 8 scratch disks."
  }

  validation {
    condition = var.machine.disk.count == 1 || alltrue([
      var.machine.platform == "linux", var.machine.disk.host_device == null, var.machine.disk.pci_address == null,
      length(var.machine.disk.serial) <= 18,
    ])
    error_message = "Several scratch disks need Linux, no host disk, and a serial of at most 18 characters."
  }

  validation {
    condition     = !can(regex("['\n]", var.machine.kernel_args))
    error_message = "Kernel arguments cannot hold a single quote or a line break."
  }
}
