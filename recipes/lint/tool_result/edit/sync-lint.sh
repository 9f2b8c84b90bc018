#!/bin/sh
# Give the agent the findings of its package's linter after each edit.
# tenter: needs=trust timeout=120

# Whether this folder has one of these files.
has() { for name; do [ -f "$name" ] && return; done; false; }

# Whether this folder's package depends on a tool, or has settings for it.
uses() {
  cat package.json pyproject.toml requirements*.txt Gemfile .pre-commit-config.yaml 2>/dev/null |
    grep -v '^ *#' | grep -qE "(^|[\"']|^\[tool\.|id: )$1(\$|[][\"' .<>=~!;])"
}

# Ends the search. A linter exits 1 for findings, and otherwise if it is not installed or set up.
run() {
  "$@" </dev/null >&2
  exit $(($? == 1))
}

lint_here() {
  case $1 in
    *.py) has ruff.toml .ruff.toml || uses ruff && run ruff check --quiet "$1" ;;
    *.js | *.jsx | *.[cm]js | *.ts | *.tsx | *.[cm]ts)
      # Beside ESLint, Biome is most often only the formatter.
      has eslint.config.* .eslintrc* || uses eslint && run eslint "$1"
      has biome.json* || uses @biomejs/biome && run biome lint --no-errors-on-unmatched "$1"
      ;;
    *.go) has go.mod && run go vet "${1%/*}" ;;
    *.rb) has .rubocop.yml || uses rubocop && run rubocop "$1" ;;
    *.sh) has .shellcheckrc shellcheckrc || uses shellcheck && run shellcheck --format=gcc "$1" ;;
  esac
}

# Looks from the file's folder up to the project's. The nearest copy of a tool is the one that runs.
lint() (
  folder=$1 tools=''
  while folder=${folder%/*} && [ ${#folder} -ge ${#project} ]; do
    cd "$folder" && tools=$tools$PWD/node_modules/.bin:$PWD/.venv/bin:
  done
  folder=$1 PATH=$tools$PATH
  while folder=${folder%/*} && [ ${#folder} -ge ${#project} ]; do
    cd "$folder" && lint_here "$1"
  done
  exit 0
)

[ "$(tenter get ok)" = false ] && exit 0
project=$(tenter get project) || exit 0
status=0
while IFS= read -r file; do
  case $file in "$project"/*) [ ! -f "$file" ] || lint "$file" || status=1 ;; esac
done <<EOF
$TENTER_PATHS
EOF
exit $status
