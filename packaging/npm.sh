#!/usr/bin/env bash
# Packs one system's binary for npm. Its command is the binary itself, so it works alone, with no
# install script. Each system is a version of the one package `tenter`, such as 1.2.3-linux-x64.
# dist's own npm package is not used, since it holds no binary and downloads one as it installs.
#
# Usage: npm.sh BINARY TARGET FOLDER
set -euo pipefail
# shellcheck source=packaging/common.sh
source "$(dirname "$0")/common.sh"
binary=$1 triple=$2 folder=$3

platform_of "$triple"
program=$(program_for "$triple")
make_scratch
mkdir "$scratch/bin"
cp "$binary" "$scratch/bin/$program"
cp "$(dirname "$binary")/$notices" "$scratch/"
# Under a tag of its own, publishing it leaves `latest` to the launcher.
npm_pack "$folder" "$version-$npm_os-$npm_cpu" "$(
    cat <<JSON
  "os": ["$npm_os"],
  "cpu": ["$npm_cpu"],
  "bin": { "tenter": "bin/$program" },
  "preferUnplugged": true,
  "publishConfig": { "tag": "$npm_os-$npm_cpu" }
JSON
)"
