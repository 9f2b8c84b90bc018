#!/usr/bin/env bash
# Packs one system's binary as a wheel. It is the wheel's one script, so no Python starts before it.
# The `wheel` tool is installed, pinned, into the lab folder (see scripts/test).
#
# Usage: wheel.sh BINARY TARGET FOLDER
#        wheel.sh --prepare    only install the tool
set -euo pipefail
# shellcheck source=packaging/common.sh
source "$(dirname "$0")/common.sh"
tools=${TENTER_LAB:-${XDG_CACHE_HOME:-$HOME/.cache}/tenter-lab}/wheel
pins=(wheel==0.48.0 packaging==26.4)

python() {
    local folder=bin
    [[ ! -d $tools/Scripts ]] || folder=Scripts
    "$tools/$folder/python" -I "$@"
}

if [[ $(cat "$tools/.pinned" 2>/dev/null) != "${pins[*]}" ]]; then
    echo "installing ${pins[*]}" >&2
    base=$(find_python)
    command "$base" -m venv --clear "$tools"
    python -m pip install --quiet --disable-pip-version-check "${pins[@]}" >&2
    echo "${pins[*]}" >"$tools/.pinned"
fi
# Python spells 1.0.0-rc.1 as 1.0.0rc1.
spelt=$(python -c 'import sys, packaging.version as v; print(v.Version(sys.argv[1]), end="")' \
    "$version") ||
    fail "a wheel cannot have the version $version; use one such as 1.2.3 or 1.2.3-rc.1"
[[ $1 != --prepare ]] || exit 0
binary=$1 triple=$2 folder=$3

platform_of "$triple"
make_scratch
scripts=$scratch/tenter-$spelt.data/scripts
info=$scratch/tenter-$spelt.dist-info
mkdir -p "$scripts" "$info/licenses"
cp "$binary" "$scripts/"
cp "$root"/LICENSE-* "$(dirname "$binary")/$notices" "$info/licenses/"
cat - "$root/README.md" >"$info/METADATA" <<TEXT
Metadata-Version: 2.4
Name: tenter
Version: $spelt
Summary: $description
License-Expression: $license
License-File: LICENSE-APACHE
License-File: LICENSE-MIT
License-File: $notices
Description-Content-Type: text/markdown

TEXT
{
    printf '%s\n' 'Wheel-Version: 1.0' 'Generator: tenter' 'Root-Is-Purelib: false'
    printf 'Tag: py3-none-%s\n' "${wheel_tags[@]}"
} >"$info/WHEEL"
python -m wheel pack --dest-dir "$folder" "$scratch" >/dev/null
