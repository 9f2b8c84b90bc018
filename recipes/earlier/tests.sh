#!/bin/sh
# Send the agent back while its changes fail the tests.
# tenter: timeout=600
# At user_message this only notes the state of the work tree, so that edits by shell commands count too.

# Put the project's own command here if none of these is right.
run_tests() {
  if grep -qs '^test:' Makefile; then make test
  elif [ -f Cargo.toml ]; then cargo test --quiet
  elif [ -f go.mod ]; then go test ./...
  elif grep -s '"test" *:' package.json | grep -qv 'no test specified'; then CI=1 npm test
  elif [ -f pytest.ini ] || grep -qs pytest pyproject.toml; then python3 -m pytest -q
  else echo "No tests were found. Name their command in $0."
  fi
}

work_tree() {
  export GIT_OPTIONAL_LOCKS=0
  git rev-parse HEAD
  git diff --cached
  git diff
  git ls-files --others --exclude-standard | git hash-object --stdin-paths
}

state=$(work_tree 2>/dev/null | cksum)
at_prompt=$TENTER_STATE_DIR/tests-work-tree
if [ "$1" = user_message ]; then
  echo "$state" >"$at_prompt"
  exit 0
fi
[ -z "$(tenter get paths)" ] && [ "$state" = "$(cat "$at_prompt" 2>/dev/null)" ] && exit 0

if output=$(run_tests 2>&1 </dev/null); then
  printf '%s\n' "$output" | tail -n 5
else
  echo "The tests fail. Mend them before you stop." >&2
  printf '%s\n' "$output" | tail -n 60 >&2
  exit 1
fi
