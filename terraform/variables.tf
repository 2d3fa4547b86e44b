variable "prefix" {
  type        = string
  description = "Starts each domain's name, so that labs on one host share none."
}

variable "directory" {
  type        = string
  description = "An absolute path. Each machine's disks and logs go in a folder below it."
}

variable "public_key" {
  type        = string
  description = "The SSH key that may log in as root."
}

variable "private_key" {
  type        = string
  default     = null
  description = "The file with its other half. Only the `ssh` output uses it."
}

variable "state" {
  type        = string
  default     = null
  description = "Where this state is kept. Another state names it when it refuses to replace a machine."
}

variable "libvirt" {
  type        = object({ uri = string, session = string, ssh = optional(list(string), []) })
  description = "The connection, and the short private folder of a qemu:///session daemon. For another host, also the ssh command that reaches it; paths are then that host's."
}

variable "machines" {
  type        = any
  description = "Machines by name. modules/vm/variables.tf describes one."
}
