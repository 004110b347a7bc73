#!/usr/bin/env bash
# GitHub's published OpenAPI description, to which the forge tests hold their stand-in for GitHub.
set -euo pipefail

folder="${FLEET_PEERS:-.peers}/github-openapi"
package=@octokit/openapi@24.0.0

[ "$(cat "$folder/installed" 2>/dev/null)" = "$package" ] && exit 0
mkdir -p "$folder"
cd "$folder"
# The package describes every edition of GitHub, in hundreds of megabytes. One file is kept.
archive="$(npm pack --silent "$package")"
tar -xzf "$archive" --strip-components=2 package/generated/api.github.com.json
rm "$archive"
echo "$package" > installed
