#!/usr/bin/env bash
# Runs `dist` for a binary that is already built.
#
# Usage: dist.sh archive STAGE TARGET FOLDER   packs STAGE, with its checksum and dist's manifest
#        dist.sh installers FOLDER URL         for all the archives in FOLDER, served at URL
set -euo pipefail
# shellcheck source=packaging/common.sh
source "$(dirname "$0")/common.sh"

# Runs dist in the current folder for the targets $1, with $2 as the address of their archives.
run_dist() {
    # dist insists on a repository on GitHub, which install.sh tries second. Nobody can own `_`.
    cat >dist.toml <<TOML
[package]
name = "tenter"
version = "$version"
description = "$description"
license = "$license"
repository = "https://github.com/${GITHUB_REPOSITORY:-_/tenter}"
binaries = ["tenter"]
build-command = ["true"]

[dist]
cargo-dist-version = "$("$tools/bin/dist" --version | cut -d " " -f 2)"
targets = [$1]
installers = ["shell", "homebrew"]
hosting = ["simple", "github"]
simple-download-url = "$2"
unix-archive = ".tar.gz"
include = ["$notices", "completions", "docs", "man"]
source-tarball = false
install-path = "~/.local/bin"
install-success-msg = "Tenter is installed. Next, run: tenter connect"
# The binary is static, so any will do.
min-glibc-version = { "*" = "2.17" }
TOML
    "$tools/bin/dist" build --verbose=error --no-local-paths "${@:3}"
}

if [[ $1 == archive ]]; then
    cd "$2"
    # An address in the manifest would override the one that the installers are given later.
    run_dist "\"$3\"" unused --artifacts=local --output-format=json |
        node -p 'JSON.stringify(JSON.parse(fs.readFileSync(0)), (key, value) =>
            key == "hosting" ? undefined : value)' >"$4/$3-dist-manifest.json"
    cp target/distrib/tenter-"$3".* "$4/"
    exit
fi

folder=$2 targets=
make_scratch
cd "$scratch"
mkdir -p target/distrib
for manifest in "$folder"/*-dist-manifest.json; do
    [[ -f $manifest ]] || fail "$folder holds no archive; run scripts/release first"
    cp "$manifest" target/distrib/
    targets+="\"$(basename "$manifest" -dist-manifest.json)\", "
done
run_dist "$targets" "$3" --artifacts=global >/dev/null
# dist skips the checksum where sha256sum is missing, as on many Macs.
shim='command -v sha256sum >/dev/null || sha256sum() { shasum -a 256 "$@"; }'
awk -v shim="$shim" '1; /^set -u$/ { print shim }' target/distrib/tenter-installer.sh \
    >"$folder/install.sh"
cp target/distrib/tenter.rb "$folder/"
