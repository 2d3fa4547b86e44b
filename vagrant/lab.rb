# Gives vagrant-libvirt the domain that the Terraform module renders. Its own template has no
# NVMe disk, I/O thread or Secure Boot, and a second description would drift from the first.
require "json"
require "open3"
require "vagrant-libvirt/action"
require "vagrant-libvirt/driver"
require "vagrant-libvirt/util/storage_util"

module Lab
  file = File.join(__dir__, "machines.json")
  abort "No machine is described yet. Run `make box`, or `cryptbench box`." unless File.exist?(file)
  DESCRIBED = JSON.parse(File.read(file, encoding: "UTF-8"))

  # One of the Terraform module's scripts, on the lab's own libvirt session.
  def self.script(*words, machine: nil)
    own = machine ? DESCRIBED["machines"][machine.name.to_s]["environment"] : {}
    variables = DESCRIBED["environment"].merge(own, "VM_START" => "false")
    output, errors, status = Open3.capture3(variables, "bash", DESCRIBED["scripts"], *words)
    abort "#{words.first} failed: #{errors}" unless status.success?
    output.strip
  end

  # Starts the session's daemon, and returns its address.
  def self.connect
    script("session.sh", "prepare", DESCRIBED["session_files"])
    script("virsh.sh", "pool-list")
    sockets = File.join(DESCRIBED["environment"]["LIBVIRT_SESSION"], "run", "libvirt")
    "qemu+unix:///session?socket=#{Dir["#{sockets}/{virtqemud,libvirt}-sock"].first}"
  end

  def self.domain(machine)
    "#{DESCRIBED["prefix"]}-#{machine.name}"
  end

  module Start
    def call(env)
      machine, domain = env[:machine], Lab.domain(env[:machine])
      unless Lab.script("virsh.sh", "dumpxml", domain).include?("hostfwd")
        Lab.script("create.sh", machine: machine)
        machine.id = Lab.script("virsh.sh", "domuuid", domain)
      end
      Lab.script("virsh.sh", "start", domain)
      @app.call(env)
    end
  end

  module Destroy
    def call(env)
      Lab.script("destroy.sh", machine: env[:machine])
      Lab.script("virsh.sh", "vol-delete", "--pool=default", "#{Lab.domain(env[:machine])}.img")
      @app.call(env)
    end
  end

  module Loopback
    def get_ipaddress(*)
      "127.0.0.1"
    end
  end

  # Files belong to whoever runs the session.
  module OwnFiles
    def storage_uid(_)
      -1
    end
    alias storage_gid storage_uid
  end

  provider = VagrantPlugins::ProviderLibvirt
  provider::Action::StartDomain.prepend(Start)
  provider::Action::DestroyDomain.prepend(Destroy)
  provider::Driver.prepend(Loopback)
  provider::Action::HandleStoragePool.prepend(OwnFiles)
  provider::Action::HandleBoxImage.prepend(OwnFiles)
  provider::Action::CreateDomainVolume.prepend(OwnFiles)
end
