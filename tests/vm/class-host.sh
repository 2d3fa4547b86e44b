#!/bin/bash
# Follows the class server's recipe on a throwaway overlay of this computer, then serves SSH.
# Run it in new mount and PID namespaces: class-host.sh FOLDER CHECKOUT IMAGE PORT STUDENT...
set -euo pipefail
cd "$1"
mkdir -p layer root home opt/cryptbench/cache/cryptbench/images
cp --recursive "$3" opt/cryptbench/cache/cryptbench/images
mount -t tmpfs tmpfs layer
mkdir layer/upper layer/work
mount -t overlay -o lowerdir=/,upperdir=layer/upper,workdir=layer/work overlay root
for name in home opt; do mount --bind $name root/$name; done
for name in dev proc sys; do mount --rbind /$name root/$name; done
for name in run tmp; do mount -t tmpfs tmpfs root/$name; done
mkdir -p root/run/sshd root/run/lecturer/checkout
chmod 700 root/run/lecturer
mount --bind -o ro "$2" root/run/lecturer/checkout
cp ./*.pub root/run/lecturer

PATH=/usr/local/bin:/usr/sbin:/usr/bin chroot root bash -es "${@:4}" <<'LECTURER'
cd /run/lecturer
checkout/scripts/class-server.sh install </dev/null
printf '%s\n' name "${@:2}" >roster.csv
cryptbench course issue roster.csv
for name in "${@:2}"; do
  checkout/scripts/class-server.sh add "$name" "$name.pub" "assignments/$name.assignment.json"
done
ssh-keygen -q -N '' -t ed25519 -f host-key
/usr/sbin/sshd -D -f /dev/null -h "$PWD/host-key" -o "ListenAddress=127.0.0.1:$1"
LECTURER
