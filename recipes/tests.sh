#!/bin/sh
# Send the agent back while its changes fail the tests.
# tenter: needs=trust timeout=600
# At user_message this only notes the state of the work tree, so that edits by shell commands count too.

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

# Untracked files go by their name and time, since reading them could take long.
work_tree() {
  git rev-parse HEAD
  git diff HEAD
  git ls-files --others --exclude-standard
  # shellcheck disable=SC2016
  git ls-files -z --others --exclude-standard | xargs -0 sh -c '[ $# = 0 ] || find "$@" -prune -type f -newer "$0"' "$noted.stamp"
}

# Runs the tests on a copy of the tracked files as they were at the prompt.
was_green() (
  copy=$(mktemp -d) && trap 'rm -rf "$copy"' EXIT && git archive "$(cat "$noted.head")" | tar -xC "$copy" || exit
  for folder in node_modules .venv; do [ ! -d $folder ] || ln -s "$PWD/$folder" "$copy"; done
  git cat-file blob "$(cat "$noted.diff")" >"$copy/.diff" || exit
  cd "$copy" && git apply --allow-empty .diff && rm .diff && output=$(run_tests) && [ "${output#No tests were found}" = "$output" ]
) >/dev/null 2>&1 </dev/null

export GIT_OPTIONAL_LOCKS=0
noted=$TENTER_STATE_DIR/tests
if [ "$1" = user_message ]; then
  : >"$noted.stamp"
  rm -f "$noted.failure" "$noted.green"
  { work_tree | cksum >"$noted.tree"; git rev-parse HEAD >"$noted.head"; } 2>/dev/null
  # The changes may hold a secret, so they stay in the repository, and only their id is noted.
  { git diff --relative HEAD | git hash-object -w --stdin >"$noted.diff"; } 2>/dev/null
  exit 0
fi
[ -z "$(tenter get paths)" ] && [ "$(work_tree 2>/dev/null | cksum)" = "$(cat "$noted.tree" 2>/dev/null)" ] && exit 0

if output=$(run_tests 2>&1 </dev/null); then
  rm -f "$noted.red"
  printf '%s\n' "$output" | tail -n 5
  exit 0
fi

output=$(printf '%s\n' "$output" | tenter get --hide)
# Times and counts aside, is this the same failure as before, and was it there before the turn?
failure=$(printf '%s\n' "$output" | tr -d 0-9 | sort -u | cksum)
if [ "$failure" = "$(cat "$noted.failure" 2>/dev/null)" ] && [ ! -e "$noted.green" ]; then
  if was_green; then : >"$noted.green"; else echo "$failure" >"$noted.red"; fi
fi
echo "$failure" >"$noted.failure"
[ "$failure" = "$(cat "$noted.red" 2>/dev/null)" ] &&
  exec tenter reply --notice "The tests still fail, and were red before this turn too: $(printf '%s\n' "$output" | tail -n 3)"
echo "The tests fail. Mend them before you stop. If they failed before your change, say so." >&2
printf '%s\n' "$output" | tail -n 60 >&2
exit 1
