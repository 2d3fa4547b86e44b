#!/bin/bash
# Runs one of this folder's scripts on the machine's host: here, or where LIBVIRT_SSH leads.
# That variable holds an ssh command, one word a line.
set -eu
cd "$(dirname "$0")"
if [[ -z ${LIBVIRT_SSH-} ]]; then
  exec bash "$@"
fi

mapfile -t ssh <<<"$LIBVIRT_SSH"
{
  # shellcheck disable=SC2016 # the other host expands it
  echo 'set -eu; scripts=$(mktemp -d); trap '\''rm -r "$scripts"'\'' EXIT; cd "$scripts"'
  for script in *.sh; do
    printf 'printf "%%s\\n" %q >%q\n' "$(<"$script")" "$script"
  done
  for name in "${!VM_@}" LIBVIRT_URI LIBVIRT_SESSION; do
    printf 'export %s=%q\n' "$name" "${!name}"
  done
  printf '%q ' env LC_ALL=C.UTF-8 bash "$@"
  echo '</dev/null'
} | "${ssh[@]}" bash -s
