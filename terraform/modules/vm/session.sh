#!/bin/bash
# `prepare FOLDER` makes the lab's own libvirt session, whose lasting files go in FOLDER.
# `remove` stops its daemons and removes its sockets.
set -eu

if [[ -L $LIBVIRT_SESSION || (-e $LIBVIRT_SESSION && ! -O $LIBVIRT_SESSION) ]]; then
  echo "$LIBVIRT_SESSION belongs to another user. Have it removed." >&2
  exit 1
fi

case $1 in
prepare)
  (umask 077 && mkdir -p "$LIBVIRT_SESSION/run")
  for name in config cache; do
    mkdir -p "$2/$name/libvirt"
    [[ -L $LIBVIRT_SESSION/$name ]] || ln -s "$2/$name" "$LIBVIRT_SESSION/$name"
  done
  # Without a log daemon there is one process fewer to start and to stop.
  printf 'stdio_handler = "file"\nmax_core = 0\n' >"$2/config/libvirt/qemu.conf"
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
