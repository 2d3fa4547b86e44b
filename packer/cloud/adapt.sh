#!/bin/bash
# Gives a vendor's system the boot, network and cloud-init settings of a bootstrapped image.
set -eu
readonly overlay=/run/build/overlay

# Named to sort last, after the vendor's own list of data sources.
cp "$overlay/etc/cloud/cloud.cfg.d/90-cryptbench.cfg" /etc/cloud/cloud.cfg.d/zz-cryptbench.cfg
cp "$overlay/etc/ssh/sshd_config.d/cryptbench.conf" /etc/ssh/sshd_config.d/
usermod --password '*' root

# cloud-init tied the network to the build's card.
rm -f /etc/netplan/*.yaml /etc/systemd/network/*cloud-init* \
  /etc/sysconfig/network-scripts/ifcfg-* /etc/NetworkManager/system-connections/*
if [[ -e /etc/debian_version ]]; then
  cp "$overlay/etc/systemd/network/lab.network" /etc/systemd/network/
  systemctl enable systemd-networkd.service
  grub=/boot/grub initrd=/boot/initrd.img-$(uname -r)
else
  install -m 600 /dev/stdin /etc/NetworkManager/system-connections/lab.nmconnection <<'END'
[connection]
id=lab
type=ethernet
[ipv4]
method=manual
address1=10.0.2.15/24
[ipv6]
method=disabled
END
  restorecon -R /etc/NetworkManager /etc/cloud /etc/ssh
  grub=/boot/grub2 initrd=/boot/initramfs-$(uname -r).img
fi

# The lab's boot configuration, pointed at the running kernel. GRUB's paths start at /boot
# where that is a partition of its own.
kernel=/boot/vmlinuz-$(uname -r)
ls "$kernel" "$initrd" "$grub/grub.cfg"
if mountpoint --quiet /boot; then
  kernel=${kernel#/boot} initrd=${initrd#/boot}
fi
sed -e "s|/vmlinuz root=[^ ]*|$kernel root=UUID=$(findmnt --noheadings --output UUID /)|" \
  -e "s|/initrd.img|$initrd|" "$overlay/boot/grub/grub.cfg" >"$grub/grub.cfg"

# Daemons that vendors add. multipathd and udisks2 would also open the scratch disk.
systemctl mask --no-reload --quiet \
  {apport,auditd,chronyd,cron,crond,fwupd,irqbalance,kdump,ModemManager,multipathd}.service \
  {packagekit,pollinate,rhsmcertd,rpcbind,rsyslog,snapd,snapd.seeded,tuned,udisks2}.service \
  {unattended-upgrades,NetworkManager-wait-online,systemd-networkd-wait-online}.service \
  {multipathd,rpcbind,snapd,syslog}.socket
