#!/bin/sh
# Give the agent a linter's findings after each edit.
# tenter: needs=trust timeout=120

project=$(tenter get project)
PATH=$project/node_modules/.bin:$project/.venv/bin:$PATH

# Runs a linter if it is installed. These exit 1 for findings, and otherwise when they are not set up.
try() {
  command -v "$1" >/dev/null || return 0
  "$@" </dev/null >&2
  [ $? -ne 1 ]
}

lint() {
  case $1 in
    *.py) try ruff check --quiet "$1" ;;
    *.js | *.jsx | *.mjs | *.ts | *.tsx) try eslint "$1" ;;
    *.go) try go vet "${1%/*}" ;;
    *.rb) try rubocop "$1" ;;
    *.sh) try shellcheck --format=gcc "$1" ;;
  esac
}

[ "$(tenter get ok)" = false ] && exit 0
status=0
while IFS= read -r file; do
  case $file in "$project"/*) [ ! -f "$file" ] || lint "$file" || status=1 ;; esac
done <<EOF
$TENTER_PATHS
EOF
exit $status
