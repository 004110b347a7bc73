#!/usr/bin/env bash
# Installs a Backstage backend (catalog, MCP actions, TechDocs) and the MkDocs that it builds with.
# Needs Node 20 or 22, and a C++ compiler where SQLite's prebuilt binary cannot be downloaded.
set -euo pipefail

peer="${FLEET_PEERS:-.peers}/backstage"
packages=(
    @backstage/backend-defaults@0.19.0
    @backstage/plugin-catalog-backend@4.0.5
    @backstage/plugin-catalog-backend-module-scaffolder-entity-model@0.2.26
    @backstage/plugin-mcp-actions-backend@0.2.4
    @backstage/plugin-techdocs-backend@2.4.3
    better-sqlite3@12.11.1
)
mkdocs=mkdocs-techdocs-core==1.7.1
pins="${packages[*]} $mkdocs"

[ "$(cat "$peer/installed" 2>/dev/null)" = "$pins" ] && exit 0

mkdir -p "$peer"
cd "$peer"
echo '{"name": "backstage-peer", "version": "0.0.0", "private": true}' > package.json

# With Node's own headers at hand, compiling SQLite downloads nothing.
prefix="$(node -p 'path.resolve(process.execPath, "../..")')"
[ -f "$prefix/include/node/node.h" ] && export npm_config_nodedir="$prefix"
# Optimising SQLite takes minutes, and the catalog holds a few entities.
CFLAGS=-O0 CXXFLAGS=-O0 npm install --save-exact --no-audit --no-fund --loglevel=error "${packages[@]}"
node -e 'new (require("better-sqlite3"))(":memory:")'

python3 -m venv --clear mkdocs
mkdocs/bin/pip install --quiet "$mkdocs"

echo "$pins" > installed
