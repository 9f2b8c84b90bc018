#!/usr/bin/env bash
# Packs what `npm install -g tenter` gets from a registry into FOLDER/npm: a launcher, with each
# system's package in FOLDER as an optional dependency. npm installs the one that fits.
#
# Usage: npm-launcher.sh FOLDER
set -euo pipefail
# shellcheck source=packaging/common.sh
source "$(dirname "$0")/common.sh"
folder=$1

dependencies=
for package in "$folder/tenter-$version"-{darwin,linux,win32}-{arm64,x64}.tgz; do
    [[ -f $package ]] || continue
    system=${package##*/tenter-"$version"-}
    system=${system%.tgz}
    [[ -z $dependencies ]] || dependencies+=$',\n'
    dependencies+="    \"tenter-$system\": \"npm:tenter@$version-$system\""
done
[[ -n $dependencies ]] ||
    fail "$folder holds no npm package of version $version; run scripts/release first"

make_scratch
mkdir -p "$scratch/bin" "$folder/npm"
cp "$root/packaging/launcher.mjs" "$scratch/bin/"
npm_pack "$folder/npm" "$version" "$(
    cat <<JSON
  "bin": { "tenter": "bin/launcher.mjs" },
  "engines": { "node": ">=18" },
  "optionalDependencies": {
$dependencies
  }
JSON
)"
