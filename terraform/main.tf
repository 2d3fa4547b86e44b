terraform {
  required_version = ">= 1.6"
  backend "local" {}
}

# Its id marks the machines of this state, so that another state does not replace them.
resource "terraform_data" "owner" {}

module "vm" {
  source   = "./modules/vm"
  for_each = var.machines

  name       = "${var.prefix}-${each.key}"
  directory  = "${var.directory}/${each.key}"
  libvirt    = var.libvirt
  public_key = var.public_key
  machine    = each.value

  private_key = var.private_key
  owner       = "${terraform_data.owner.id} ${coalesce(var.state, "another state of ${abspath(path.root)}")}"
}

locals {
  # Terraform drops them without a word when it converts a machine to the module's type.
  unknown_keys = flatten([for name, given in var.machines : [
    formatlist("${name}.%s", setsubtract(keys(given), keys(module.vm[name].machine))),
    formatlist("${name}.disk.%s", setsubtract(keys(given.disk), keys(module.vm[name].machine.disk))),
  ]])
}

output "domains" {
  description = "The libvirt domain of each machine."
  value       = { for key, vm in module.vm : key => vm.name }

  precondition {
    condition     = length(local.unknown_keys) == 0
    error_message = "Unknown keys: ${join(", ", local.unknown_keys)}. modules/vm/variables.tf lists a machine's keys."
  }
}

output "ssh" {
  description = "The command that logs in to each machine."
  value       = { for key, vm in module.vm : key => vm.ssh }
}

output "virsh" {
  description = "virsh on the connection that has the machines."
  value       = one(distinct([for vm in module.vm : vm.virsh]))
}
