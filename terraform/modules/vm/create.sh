#!/bin/bash
# Makes a machine's disks and seed, and defines its domain. main.tf sets the variables.
set -eu

owner=${VM_OWNER-}
# The folder and the domain are each marked, since another state may share only one of them.
for mark in "$(cat "$VM_DIRECTORY/owner" 2>/dev/null)" "$(bash virsh.sh desc --config "$VM_NAME" 2>/dev/null)"; do
  if [[ $mark == 'owner '?* && $mark != "owner ${owner%% *} "* ]]; then
    echo "$VM_NAME or its folder belongs to ${mark#owner * }. Destroy it through that state, or choose" \
      "another prefix and directory. If that state is lost, run destroy.sh: see docs/by-hand.md." >&2
    exit 1
  fi
done

# An interrupted attempt may have left parts behind.
bash destroy.sh
mkdir -p "$VM_DIRECTORY/seed"

if [[ -v VM_ROOT_DISK ]]; then
  ln -s "$VM_ROOT_DISK" "$VM_DIRECTORY/root.qcow2"
else
  qemu-img create -q -f qcow2 -F qcow2 -b "$VM_IMAGE" "$VM_DIRECTORY/root.qcow2"
fi
if ((VM_SCRATCH_MIB > 0)); then
  # Written in full, and exempt from Btrfs's copying, so that no trial pays for allocating blocks.
  for file in $VM_SCRATCH_FILES; do
    qemu-img create -q -f raw -o nocow=on "$VM_DIRECTORY/$file" 0
    dd if=/dev/zero of="$VM_DIRECTORY/$file" bs=1M count="$VM_SCRATCH_MIB" \
      conv=notrunc,fsync status=none
  done
fi

(
  cd "$VM_DIRECTORY"
  printf 'instance-id: %s-%s\nlocal-hostname: %s\n' "$VM_NAME" "$(date +%s)" "${VM_NAME//./-}" >seed/meta-data
  printf '%s\n' "$VM_USER_DATA" >seed/user-data
  printf "set lab_cmdline='%s'\n" "$VM_KERNEL_ARGS" >seed/kernel.cfg
  if [[ -v VM_COMPUTER_NAME ]]; then
    echo "$VM_COMPUTER_NAME" >seed/computer-name
    echo "$VM_PUBLIC_KEY" >seed/authorized_keys
    echo "$VM_SCRATCH_SERIAL" >seed/scratch-serial
  fi
  xorriso -as mkisofs -quiet -volid cidata -joliet -rock -output seed.iso seed
  # On a smaller disk the BIOS finds no cylinder, and GRUB never reads kernel.cfg.
  truncate --size='>2M' seed.iso
  printf '%s' "$VM_DOMAIN" >domain.xml
  # The system daemon would make it for root alone.
  : >serial.log
)
bash virsh.sh define "$VM_DIRECTORY/domain.xml"
if [[ $owner ]]; then
  bash virsh.sh desc --config "$VM_NAME" --new-desc "owner $owner"
  echo "owner $owner" >"$VM_DIRECTORY/owner"
fi
if [[ $VM_START == true ]]; then
  bash virsh.sh start "$VM_NAME"
fi
