#!/bin/sh
# Installs the wheels beside it, compiled: an emulated guest would take long to do that itself.
set -eu
site=$(python3 -c 'import site; print(site.getsitepackages()[0])')
for wheel in "$(dirname "$0")"/*.whl; do
  python3 -m zipfile --extract "$wheel" "$site"
done
python3 -m compileall -q "$site"
cat >/usr/local/bin/pytest <<'END'
#!/bin/sh
exec python3 -m pytest "$@"
END
chmod 755 /usr/local/bin/pytest
