#!/usr/bin/env bash
# docker-compose, to validate and resolve compose.yaml. No engine is needed.
set -euo pipefail
target=${FLEET_PEERS:-.peers}/compose
[ -x "$target/bin/docker-compose" ] || micromamba create -q -y -p "$target" -c conda-forge "docker-compose=5.5.1"
