# Plans only: tests/vm applies the module for real.

variables {
  name       = "lab-a"
  directory  = "/labs/Tom's <a>, b & c"
  public_key = "ssh-ed25519 AAAA test"
  libvirt    = { uri = "qemu:///session", session = "/tmp/session" }
}

run "each_machine_gets_a_domain" {
  command = plan
  variables {
    prefix = "lab"
    machines = {
      a = { image = "/i.qcow2", ssh_port = 2201, clock = "kvm", disk = { serial = "a" } }
      b = { image = "/i.qcow2", ssh_port = 2202, clock = "kvm", disk = { serial = "b" } }
    }
  }

  assert {
    condition     = output.domains == { a = "lab-a", b = "lab-b" }
    error_message = "Domains are named by the prefix and the machine."
  }
}

run "unknown_keys_are_refused" {
  command = plan
  variables {
    prefix   = "lab"
    machines = { a = { image = "/i.qcow2", ssh_port = 2201, clock = "kvm", vcpu = 2, disk = { serial = "a" } } }
  }

  expect_failures = [output.domains]
}

run "kvm" {
  command = plan
  module {
    source = "./modules/vm"
  }
  variables {
    machine = {
      image = "/i.qcow2", ssh_port = 2201, clock = "kvm", vcpus = 2, pinned_cpus = [3, 5]
      disk  = { serial = "a", queues = 2 }
    }
  }

  assert {
    condition = alltrue([for part in [
      "<domain type='kvm'", "host-passthrough", "<vcpupin vcpu='1' cpuset='5'/>",
      "cache='none' io='native'", "queues='2' iothread='1'", "<backend type='emulator' version='2.0'",
    ] : strcontains(output.domain_xml, part)])
    error_message = "A KVM machine has the host's CPU, pinned, an uncached disk and a TPM."
  }

  assert {
    condition     = strcontains(output.domain_xml, "restrict=on,hostfwd=tcp:127.0.0.1:2201-") && !strcontains(output.domain_xml, "<interface")
    error_message = "The only network is SSH on loopback."
  }

  assert {
    condition     = strcontains(output.domain_xml, "'/labs/Tom&apos;s &lt;a>, b &amp; c/scratch.raw'")
    error_message = "A path stays text in XML."
  }

  assert {
    condition     = !strcontains(output.domain_xml, "-icount")
    error_message = "KVM runs in real time."
  }
}

run "counted_with_nvme" {
  command = plan
  module {
    source = "./modules/vm"
  }
  variables {
    machine = {
      image = "/i.qcow2", ssh_port = 2201, clock = "counted", icount_shift = 1, masked_cpu_flags = ["aes"]
      disk  = { serial = "a", bus = "nvme" }
    }
  }

  assert {
    condition = alltrue([for part in [
      "shift=1,sleep=on", "<feature policy='disable' name='aes'/>", "nvme,drive=scratch,serial=a", "&lt;a>,, b",
    ] : strcontains(output.domain_xml, part)])
    error_message = "The clock, the masked flag and the NVMe disk reach QEMU, with commas doubled."
  }
}

run "several_disks_that_take_discards" {
  command = plan
  module {
    source = "./modules/vm"
  }
  variables {
    machine = { image = "/i.qcow2", ssh_port = 2201, clock = "kvm", disk = { serial = "a", count = 3, discard = true } }
  }

  assert {
    condition = (
      flatten(regexall("<serial>(.*)</serial>", output.domain_xml)) == ["a", "a-2", "a-3"] &&
      flatten(regexall("(scratch.*)\\.raw", output.domain_xml)) == ["scratch", "scratch-2", "scratch-3"] &&
      length(regexall("discard='unmap'", output.domain_xml)) == 3
    )
    error_message = "Each disk has a serial and a file of its own."
  }
}

run "a_host_disk_comes_alone" {
  command = plan
  module {
    source = "./modules/vm"
  }
  variables {
    machine = { image = "/i.qcow2", ssh_port = 2201, clock = "kvm", disk = { serial = "a", count = 2, host_device = "/d" } }
  }

  expect_failures = [var.machine]
}

run "pci_replaces_the_scratch_file" {
  command = plan
  module {
    source = "./modules/vm"
  }
  variables {
    machine = { image = "/i.qcow2", ssh_port = 2201, clock = "kvm", disk = { serial = "a", pci_address = "0000:3b:00.1" } }
  }

  assert {
    condition     = strcontains(output.domain_xml, "bus='0x3b' slot='0x00' function='0x1'") && !strcontains(output.domain_xml, "scratch.raw")
    error_message = "The guest gets the drive, and no scratch file."
  }
}

run "counted_refuses_two_vcpus" {
  command = plan
  module {
    source = "./modules/vm"
  }
  variables {
    machine = { image = "/i.qcow2", ssh_port = 2201, clock = "counted", vcpus = 2, disk = { serial = "a" } }
  }

  expect_failures = [var.machine]
}
