#!/bin/bash
# Installs an image's packages from its system's own repositories, and then the payload.
set -eu
shopt -s nullglob
read -ra packages <<<"${PACKAGES:?}"
read -ra optional <<<"${OPTIONAL_PACKAGES//KERNEL/$(uname -r)}"
# shellcheck disable=SC1091 # it exists only in the guest
system=$(. /etc/os-release && echo "$ID")

subscribe() {
  local folder organization key
  # What the subscription writes stays in memory: a deleted file would linger on the disk.
  for folder in /etc/pki/consumer /etc/pki/entitlement /var/lib/rhsm /var/log/rhsm; do
    mkdir -p "$folder"
    mount -t tmpfs tmpfs "$folder"
  done
  mkdir /var/lib/rhsm/{cache,facts,packages,repo_server_val}
  { read -r organization && read -r key; } </run/build/subscription
  trap 'subscription-manager unregister' EXIT
  subscription-manager register --org="$organization" --activationkey="$key" >/dev/null
  subscription-manager repos --enable=codeready-builder-for-rhel-9-x86_64-rpms
}

if [[ -e /etc/debian_version ]]; then
  export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
  manager=(apt-get --yes --quiet --no-install-recommends --option DPkg::Lock::Timeout=600)
  "${manager[@]}" update --error-on=any --option Acquire::Languages=none
else
  manager=(dnf --assumeyes --setopt=install_weak_deps=False)
  if [[ $system == rhel ]]; then
    subscribe
    "${manager[@]}" install /tmp/payload/epel-release*.rpm
  else
    manager+=(--enablerepo=crb)
    "${manager[@]}" install epel-release
  fi
fi

"${manager[@]}" install "${packages[@]}" /tmp/payload/*.{deb,rpm}
for package in "${optional[@]}"; do
  "${manager[@]}" install "$package" || echo "Left out, so what needs it is skipped: $package"
done
for archive in /tmp/payload/*.tar.gz; do
  tar --extract --no-same-owner --exclude='*.1' --file "$archive" --directory /usr/local/bin
done

sh /tmp/payload/install-pytest.sh

if [[ -e /etc/debian_version ]]; then apt-get clean; else dnf clean all; fi
rm -rf /tmp/payload
