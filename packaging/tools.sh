#!/usr/bin/env bash
# Installs the pinned maturin and dist into the lab folder (see scripts/test).
set -euo pipefail
# shellcheck source=packaging/common.sh
source "$(dirname "$0")/common.sh"
pins=(cargo-dist@0.34.0 maturin==1.17.3 wheel==0.48.0 packaging==26.4)

[[ $(cat "$tools/.pinned" 2>/dev/null) != "${pins[*]}" ]] || exit 0
echo "installing ${pins[*]}" >&2
rm -rf "$tools"
"$(find_python)" -m pip install --quiet --disable-pip-version-check --root-user-action=ignore \
    --target "$tools" "${pins[@]:1}" >&2
# Unoptimised, it builds in a fraction of the time, and it has little to do.
env -u CARGO_TARGET_DIR -u CARGO_BUILD_BUILD_DIR cargo install --quiet --locked --debug \
    --config profile.dev.debug=false --root "$tools" "${pins[0]}"
echo "${pins[*]}" >"$tools/.pinned"
