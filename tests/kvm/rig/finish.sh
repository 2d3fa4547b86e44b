#!/bin/sh
# Runs inside the new tree. The account is in no group but sudo, and its home is closed.
set -eu
rm /finish.sh /etc/resolv.conf /etc/ssh/sshd_config.d/cryptbench.conf
useradd --uid 1000 --create-home --shell /bin/bash --groups sudo --password '*' tester
chmod 700 /home/tester
echo 'tester ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/tester
echo rig >/etc/hostname
echo '127.0.0.1 localhost rig' >/etc/hosts
echo '/dev/vda / ext4 defaults 0 0' >/etc/fstab
# There is no network. Compiling only what is imported saves minutes.
printf '[global]\nno-index = true\nfind-links = /opt/wheels\n[install]\ncompile = false\n' >/etc/pip.conf
systemctl enable systemd-networkd.service
systemctl mask systemd-networkd-wait-online.service apt-daily.timer apt-daily-upgrade.timer
