#!/bin/bash
# Runs in the clone as its boot ends. report.sh takes /run/report home.
# shellcheck source=/dev/null
source /etc/cryptbench-clone
mkdir /run/report && cd /run/report || exit

systemctl is-system-running --wait >state
systemctl show --property={InitRD,Userspace,Finish}TimestampMonotonic >marks
systemctl --failed --plain --no-legend >failed-units
if [[ -s failed-units ]]; then journalctl --boot --no-pager >journal; fi
cat /proc/self/mounts >mounts
if [[ -e /dev/mapper/root ]]; then dmsetup table root >./table; fi
for partition in /sys/class/block/*; do
  if [[ /dev/${partition##*/} -ef /dev/disk/by-partuuid/$PARTITION ]]; then
    echo "$partition" >partition
  fi
done

sleep 1
echo "ProgramStart=$EPOCHREALTIME" >>marks
eval "$PROGRAM" >program-output 2>&1
printf 'ProgramStatus=%s\nProgramEnd=%s\n' "$?" "$EPOCHREALTIME" >>marks

echo "ShutdownStart=$EPOCHREALTIME" >>marks
systemctl reboot --no-block
