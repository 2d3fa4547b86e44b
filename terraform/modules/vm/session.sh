#!/bin/bash
# `prepare FOLDER` makes the lab's own libvirt session, whose lasting files go in FOLDER.
# `remove` stops its daemons and removes its sockets.
set -eu

if [[ -L $LIBVIRT_SESSION || (-e $LIBVIRT_SESSION && ! -O $LIBVIRT_SESSION) ]]; then
  echo "$LIBVIRT_SESSION belongs to another user. Have it removed." >&2
  exit 1
fi

# Ubuntu's AppArmor lets swtpm write only in a home and in /tmp.
keep_within_reach_of_swtpm() {
  [[ $(realpath "$1") =~ ^/(home|root)/ ]] && return
  for folder in config/libvirt/qemu/swtpm cache/libvirt/qemu/log; do
    mkdir -p "$LIBVIRT_SESSION/${folder##*/}" "$1/${folder%/*}"
    [[ -e $1/$folder ]] || ln -sfn "$LIBVIRT_SESSION/${folder##*/}" "$1/$folder"
  done
}

# Before 0.7, swtpm cannot set this up for an account, and fails on the system's own CA.
give_swtpm_a_ca() {
  [[ -e /etc/swtpm_setup.conf && ! -e $1/swtpm_setup.conf ]] || return 0
  mkdir -p "$1/ca"
  printf "%s = $1/ca%s\n" statedir '' signingkey /signkey.pem issuercert /issuercert.pem \
    certserial /certserial >"$1/swtpm-localca.conf"
  sed "s|^create_certs_tool_config.*|create_certs_tool_config = $1/swtpm-localca.conf|" \
    /etc/swtpm_setup.conf >"$1/swtpm_setup.conf"
}

case $1 in
prepare)
  (umask 077 && mkdir -p "$LIBVIRT_SESSION/run")
  for name in config cache; do
    mkdir -p "$2/$name/libvirt"
    [[ -L $LIBVIRT_SESSION/$name ]] || ln -s "$2/$name" "$LIBVIRT_SESSION/$name"
  done
  keep_within_reach_of_swtpm "$2"
  give_swtpm_a_ca "$LIBVIRT_SESSION/config"
  # Without a log daemon there is one process fewer to start and to stop. SELinux would keep
  # QEMU from its log, and from a disk that only its command line names.
  printf '%s\n' 'stdio_handler = "file"' 'max_core = 0' 'security_driver = "none"' \
    >"$2/config/libvirt/qemu.conf"
  ;;
remove)
  shopt -s nullglob
  for file in "$LIBVIRT_SESSION"/run/libvirt/*.pid; do
    pid=$(cat "$file") || continue
    # A stale file may name a stranger's process, which would not have this folder.
    while grep --quiet --no-messages --fixed-strings "$LIBVIRT_SESSION" "/proc/$pid/environ"; do
      kill "$pid" || break
      sleep 0.1
    done
  done
  rm -rf "$LIBVIRT_SESSION"
  ;;
esac
