#!/bin/sh
# Creates .venv unless it exists, and installs the project in it.
# Usage: make-venv.sh PYTHON PIP-ARGUMENT...
set -eu
newer='python3.13 python3.12 python3.11'
sudo=$([ "$(id -u)" = 0 ] || echo 'sudo ')

is_recent() {
  "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

# Ubuntu 22.04 and RHEL 9 have an older python3, and each packages another newer one.
advise_a_python() {
  for name in $newer; do
    if apt-cache show "$name-venv" 2>/dev/null | grep -q ^Package; then
      echo "Run \`${sudo}apt-get install $name-venv\`, and then make again."
      return
    fi
  done
  if command -v dnf >/dev/null; then
    echo "Run \`${sudo}dnf install python3.12\`, and then make again."
  else
    echo 'Install one, and name it: make PYTHON=/path/to/python lab'
  fi
}

if [ ! -x .venv/bin/pip ]; then
  for python in "$1" $newer ''; do
    [ -z "$python" ] || ! is_recent "$python" || break
  done
  if [ -z "$python" ]; then
    echo "cryptbench needs Python 3.11 or newer. $(advise_a_python)" >&2
    exit 1
  fi
  # Debian and Ubuntu package this part of Python separately.
  if ! "$python" -c 'import ensurepip' 2>/dev/null && command -v apt-get >/dev/null; then
    package=$("$python" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')
    echo "Installing the system package $package" >&2
    $sudo apt-get update --quiet >&2 || true
    $sudo apt-get install --yes --quiet --no-install-recommends "$package" >&2
  fi
  echo "Creating the virtual environment .venv" >&2
  "$python" -m venv --clear .venv
fi

shift
echo "Installing Python packages in .venv" >&2
# Python compiles the few modules that are used, when they are, unless it may not keep the result.
[ -n "${PYTHONDONTWRITEBYTECODE:-}" ] || set -- --no-compile "$@"
.venv/bin/pip install --quiet --disable-pip-version-check "$@"
