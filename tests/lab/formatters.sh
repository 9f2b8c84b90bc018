#!/usr/bin/env bash
# Installs the pinned tools that the tests of the recipes `format` and `lint` use, into
# DIR/formatters.
#
# Usage: formatters.sh DIR
set -euo pipefail
tools=${1:?usage: formatters.sh DIR}/formatters
from_pypi=(black==26.12.0 ruff==0.17.8)
from_npm=(@biomejs/biome@2.6.12 prettier@3.10.3 eslint@10.17.0 dprint@0.65.0
    @dprint/typescript@0.101.0)

pins="${from_pypi[*]} ${from_npm[*]}"
[[ $(cat "$tools/.pinned" 2>/dev/null) != "$pins" ]] || exit 0
echo "installing $pins"
python3 -m venv --clear "$tools"
"$tools/bin/pip" install --quiet --disable-pip-version-check "${from_pypi[@]}"
npm install --silent --prefix "$tools" --no-package-lock --no-audit --no-fund "${from_npm[@]}"
echo "$pins" >"$tools/.pinned"
