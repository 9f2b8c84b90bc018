#!/bin/sh
# Send the agent back while its changes fail the tests.
# tenter: needs=trust timeout=600

# Put the project's own command here if none of these is right.
run_tests() {
  if grep -qs '^test:' Makefile; then make test
  elif [ -f Cargo.toml ]; then cargo test --quiet
  elif [ -f go.mod ]; then go test ./...
  elif grep -s '"test" *:' package.json | grep -qv 'no test specified'; then
    if [ -f pnpm-lock.yaml ]; then CI=1 pnpm test
    elif [ -f yarn.lock ]; then CI=1 yarn test
    elif [ -f bun.lock ] || [ -f bun.lockb ]; then CI=1 bun run test
    else CI=1 npm test; fi
  elif [ -f pytest.ini ] || [ -x .venv/bin/pytest ] || grep -qs pytest pyproject.toml setup.cfg tox.ini; then
    if [ -f uv.lock ] && command -v uv >/dev/null; then uv run pytest -q
    elif [ -x .venv/bin/pytest ]; then .venv/bin/pytest -q
    elif [ -f poetry.lock ]; then poetry run pytest -q
    elif [ -x .venv/bin/python ]; then .venv/bin/python -m pytest -q
    else python3 -m pytest -q; fi
  else echo "No tests were found. Name their command in ${0##*/}."
  fi
}

# Times, counts and the folder aside.
gist() { printf '%s\n' "$1" | sed "s|$(pwd -P)||g" | tr -d 0-9 | sort -u; }

# Whether the files as they were at the prompt fail in the same way. A copy that lacks something fails in another.
was_red() (
  failures=$(gist "$output" | grep -iE 'fail|error|not ok|panic' || gist "$output")
  # A workspace's packages would be taken from the project itself.
  [ ! -e pnpm-workspace.yaml ] && ! grep -qs '"workspaces"' package.json || exit
  copy=$(mktemp -d) && trap 'rm -rf "$copy"' EXIT && here=$(tenter checkpoint --write-to "$copy") || exit
  for folder in node_modules .venv .env; do [ ! -e $folder ] || ln -s "$PWD/$folder" "$here"; done
  cd "$here" && ! before=$(PYTHONPATH=$here/src:$here run_tests 2>&1) || exit
  gist "$(printf '%s\n' "$before" | tenter get --hide)" >"$noted.before"
  ! printf '%s\n' "$failures" | grep -qvxFf "$noted.before"
) >/dev/null 2>&1 </dev/null

noted=$TENTER_STATE_DIR/tests
[ -n "$(tenter get paths)$(tenter get unsure)" ] || exit 0
[ "$(tenter get attempt)" != 1 ] || rm -f "$noted.failure" "$noted.new"

if output=$(run_tests 2>&1 </dev/null); then
  rm -f "$noted.red"
  printf '%s\n' "$output" | tail -n 5
  exit 0
fi

output=$(printf '%s\n' "$output" | tenter get --hide)
# Is this the same failure as at the last try, and was it there before the turn?
failure=$(gist "$output" | cksum)
if [ "$failure" = "$(cat "$noted.failure" 2>/dev/null)" ] && [ "$failure" != "$(cat "$noted.new" 2>/dev/null)" ]; then
  if was_red; then echo "$failure" >"$noted.red"; else echo "$failure" >"$noted.new"; fi
  rm -f "$noted.before"
fi
echo "$failure" >"$noted.failure"
[ "$failure" = "$(cat "$noted.red" 2>/dev/null)" ] &&
  exec tenter reply --notice "The tests still fail, and were red before this turn too: $(printf '%s\n' "$output" | tail -n 3)"
echo "The tests fail. Mend them before you stop. If they failed before your change, say so." >&2
printf '%s\n' "$output" | tail -n 60 >&2
exit 1
