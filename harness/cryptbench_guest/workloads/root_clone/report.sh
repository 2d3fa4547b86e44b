#!/bin/bash
# systemd runs this last, once every service has ended and the root is read-only and flushed.
ended=$EPOCHREALTIME
PATH=/usr/sbin:/usr/bin
# shellcheck source=/dev/null
source /etc/cryptbench-clone
cd /run/report || exit

echo "ShutdownEnd=$ended" >>marks
cat /proc/uptime >uptime
cat /proc/stat >cpu-stat
cat "$(<partition)/../stat" >disk-stat
mkdir /run/home && mount "UUID=$HOME_UUID" /run/home || exit
cp --recursive /run/report "/run/home$REPORT"
umount /run/home
