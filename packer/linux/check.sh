#!/bin/bash
# Fails the build unless every package is installed, every module loads and every tool runs.
set -eu
read -ra packages <<<"$PACKAGES"
read -ra modules <<<"$MODULES"

mkdir -p /var/lib/cryptbench
if [[ -e /etc/debian_version ]]; then
  dpkg-query --status "${packages[@]}" >/dev/null
  dpkg-query --show
else
  rpm --query --whatprovides "${packages[@]}" >&2
  rpm --query --all --queryformat '%{NAME}\t%{EVR}\n'
fi >/var/lib/cryptbench/packages.txt

modprobe --all "${modules[@]}"
while read -r check; do
  if ! output=$(bash -c "$check" 2>&1 </dev/null); then
    printf 'Check failed: %s\n%s\n' "$check" "$output" >&2
    exit 1
  fi
done </tmp/checks
