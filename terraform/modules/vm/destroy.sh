#!/bin/bash
# Removes a machine with its TPM state, its firmware variables and the files that create.sh made, and nothing else.
set -eu

domains=$(bash virsh.sh list --all --name)
if grep --quiet --fixed-strings --line-regexp "$VM_NAME" <<<"$domains"; then
  if [[ $(bash virsh.sh domid "$VM_NAME") != - ]]; then
    bash virsh.sh destroy "$VM_NAME"
  fi
  bash virsh.sh undefine --managed-save --nvram "$VM_NAME"
fi

if [[ -d $VM_DIRECTORY ]]; then
  rm -rf "${VM_DIRECTORY:?}"/{owner,seed,seed.iso,root.qcow2,scratch{,-[2-8]}.raw,domain.xml,serial.log,known_hosts,checkpoint{,.draft}}
  rmdir --ignore-fail-on-non-empty "$VM_DIRECTORY"
fi
