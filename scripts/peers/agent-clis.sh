#!/usr/bin/env bash
# Private, pinned copies of the vendors' coding agents, for the provider contract tests.
set -euo pipefail

folder="${FLEET_PEERS:-.peers}/agent-clis"
packages=(
    @anthropic-ai/claude-code@2.1.358
    @openai/codex@0.177.3
    @google/gemini-cli@0.72.0
)

[ "$(cat "$folder/installed" 2>/dev/null)" = "${packages[*]}" ] && exit 0
mkdir -p "$folder"
npm install --prefix "$folder" --no-audit --no-fund --no-package-lock --save-exact "${packages[@]}"
echo "${packages[*]}" > "$folder/installed"
