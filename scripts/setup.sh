#!/usr/bin/env bash
# Installs what Fleet needs: system programs where it may, and the Python environment in .venv.
# Usage: setup.sh [demo|test|peers]; each needs a little more than the one before.
set -euo pipefail
cd "$(dirname "$0")/.."
need=${1:-demo}

has() { command -v "$1" >/dev/null; }
missing=()
has git || missing+=(git)
has git-lfs || missing+=(git-lfs)
has ssh-keygen || missing+=(openssh-client)
# Ubuntu's chromium package is a snap, which the sandbox cannot run. There, one is downloaded below.
has chromium || has chromium-browser || has google-chrome ||
  grep -qsE '^ID(_LIKE)?=.*ubuntu' /etc/os-release || missing+=(chromium)
has ffmpeg || missing+=(ffmpeg)
[ "$(uname)" != Linux ] || has bwrap || missing+=(bubblewrap)
python=${PYTHON:-python3}
"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
  { echo "Fleet needs Python 3.11 or later. Name it with: make PYTHON=python3.12" >&2; exit 1; }
"$python" -c 'import ensurepip' 2>/dev/null || missing+=(python3-venv)
if [ "$need" != demo ]; then
  has redis-server || missing+=(redis-server)
  has npm || missing+=(nodejs npm)
fi
if [ "$need" = peers ]; then
  compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || missing+=(postgresql)
  has ip || missing+=(iproute2)
  has go || missing+=(golang-go)
  has cargo || missing+=(cargo)
  has javac || missing+=(default-jdk-headless)
  has mvn || missing+=(maven)
  has g++ || missing+=(build-essential)
fi

if [ ${#missing[@]} -gt 0 ]; then
  others=${missing[*]/redis-server/redis}
  others=${others/openssh-client/openssh}
  if has apt-get; then
    install="apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends ${missing[*]} fonts-dejavu-core"
  elif has dnf; then install="dnf install -y ${others/ffmpeg/ffmpeg-free}"
  elif has pacman; then install="pacman -S --needed --noconfirm $others"
  else
    echo "Install these with your package manager, then run make again: ${missing[*]}" >&2
    exit 1
  fi
  echo "Installing ${missing[*]}"
  if [ "$(id -u)" = 0 ]; then sh -c "$install" >/dev/null
  elif sudo -n true 2>/dev/null; then sudo sh -c "$install" >/dev/null
  else
    printf 'Run this, then run make again:\n\n  sudo sh -c "%s"\n\n' "$install" >&2
    exit 1
  fi
fi

extras=$([ "$need" = demo ] || echo '[dev,s3]')
stamp=.venv/installed${extras:+-dev}
if [ ! "$stamp" -nt pyproject.toml ] || [ ! "$stamp" -nt constraints.txt ]; then
  echo "Installing Fleet into .venv"
  [ -x .venv/bin/python ] || "$python" -m venv .venv
  [ -x .venv/bin/uv ] || .venv/bin/python -m pip install -q --disable-pip-version-check -c constraints.txt uv
  .venv/bin/uv pip install -q --python .venv/bin/python --compile-bytecode -c constraints.txt -e ".$extras"
  touch .venv/installed "$stamp"
fi
usable='from fleet.project.browser_tools import find_chromium; from fleet.settings import Settings
raise SystemExit(find_chromium(Settings()) is None)'
if ! .venv/bin/python -c "$usable"; then
  echo "Downloading a Chromium that can run inside the sandbox"
  .venv/bin/python -m playwright install --with-deps chromium
fi
.venv/bin/python -m compileall -q fleet >/dev/null || true
