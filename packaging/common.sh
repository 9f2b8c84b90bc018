# What scripts/release and the scripts in this folder share.
# shellcheck shell=bash disable=SC2034

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

fail() {
    echo "scripts/release: $1" >&2
    exit 1
}

# Prints a text from [package] in Cargo.toml. Merging needs no Rust this way.
crate_field() {
    tr -d '\r' <"$root/Cargo.toml" | sed -n "/^\[package\]/,/^\[/s/^$1 = \"\(.*\)\"\$/\1/p"
}

version=$(crate_field version)
description=$(crate_field description)
license=$(crate_field license)
# The licences of the crates in a binary. scripts/release writes it beside that binary.
notices=THIRD-PARTY-NOTICES
tools=${TENTER_LAB:-${XDG_CACHE_HOME:-$HOME/.cache}/tenter-lab}/packagers

# Sets npm's names for one of Rust's targets.
platform_of() {
    case $1 in
    x86_64-*) npm_cpu=x64 ;;
    aarch64-*) npm_cpu=arm64 ;;
    *) fail "there are no packages for $1; build with --binary" ;;
    esac
    case $1 in
    *-unknown-linux-gnu) npm_os=linux ;;
    *-apple-darwin) npm_os=darwin ;;
    *-windows-*) npm_os=win32 ;;
    *) fail "there are no packages for $1; build with --binary" ;;
    esac
}

program_for() {
    if [[ $1 == *-windows-* ]]; then echo tenter.exe; else echo tenter; fi
}

# On Windows, `python3` may be a stand-in that only offers to install Python.
find_python() {
    local python
    for python in python3 python; do
        if "$python" -c 'import sys, pip; sys.exit(sys.version_info < (3, 10))' \
            2>/dev/null; then
            echo "$python"
            return
        fi
    done
    fail "Python is missing; install 3.10 or later, with pip"
}

# Sets `scratch` to a folder that goes when the script ends.
make_scratch() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
}

# Packs `scratch` into the folder $1, under a manifest with the version $2 and the members $3.
npm_pack() {
    cp "$root"/README.md "$root"/LICENSE-* "$scratch/"
    cat >"$scratch/package.json" <<JSON
{
  "name": "tenter",
  "version": "$2",
  "description": "$description",
  "license": "$license",
$3
}
JSON
    (cd "$scratch" &&
        npm pack --loglevel error --offline --no-update-notifier --pack-destination "$1" >/dev/null)
}
