#!/usr/bin/env bash
# A Gitea server from conda-forge, for the forge tests.
set -euo pipefail

folder="${FLEET_PEERS:-.peers}/gitea"
package=gitea=1.25.5

[ "$(cat "$folder/installed" 2>/dev/null)" = "$package" ] && exit 0
if ! command -v micromamba > /dev/null; then
    echo "Gitea is installed with micromamba, which is not on PATH. Install micromamba first." >&2
    exit 1
fi
mkdir -p "$folder"
folder="$(cd "$folder" && pwd)"
micromamba create --yes --quiet --prefix "$folder/env" --override-channels -c conda-forge --no-deps "$package"
"$folder/env/bin/gitea" --version
echo "$package" > "$folder/installed"
