#!/usr/bin/env bash
# moto's S3-compatible server, in an environment of its own, for the test with many machines.
set -euo pipefail

peer="${FLEET_PEERS:-.peers}/s3"
packages=("moto[s3]==5.2.7" flask==3.1.3 flask-cors==6.0.5)
uv="$(dirname "$0")/../../.venv/bin/uv"

[ "$(cat "$peer/installed" 2>/dev/null)" = "${packages[*]}" ] && exit 0
python3 -m venv --clear --without-pip "$peer"
"$uv" pip install --quiet --python "$peer/bin/python" "${packages[@]}"
echo "${packages[*]}" > "$peer/installed"
