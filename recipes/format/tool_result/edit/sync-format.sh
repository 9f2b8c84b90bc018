#!/bin/sh
# Format each file that the agent edits, with the tool that its package has chosen.
# A gate, so that it is done before the next edit. It never fails: half-written code may not parse.
# tenter: needs=trust

# Whether this folder has one of these files.
has() { for name; do [ -f "$name" ] && return; done; false; }

# Whether this folder's package depends on a tool, or has settings for it.
uses() {
  cat package.json pyproject.toml requirements*.txt .pre-commit-config.yaml 2>/dev/null |
    grep -v -e '^ *#' -e 'profile *=' |
    grep -qE "(^|[\"']|^\[tool\.|id: )$1(\$|[][\"' .<>=~!;])"
}

biome_only_lints() {
  cat biome.json* 2>/dev/null | tr -d ' \t\r\n' | grep -q '"formatter":{"enabled":false'
}

# If this folder has chosen a formatter for the file, it takes over, which ends the search.
format_here() {
  case $1 in
    *.rs)
      has Cargo.toml || return
      grep -q '^edition.*workspace *=' Cargo.toml && table=workspace.package
      edition=$(sed -n "/^\[$table\]/,/^\[/s/^edition *= *.\([0-9]\{4\}\).*/\1/p" Cargo.toml)
      [ -n "$edition" ] && exec rustfmt --edition "$edition" "$1"
      [ "$table" = package ] && exec rustfmt "$1"
      ;;
    *.go) has go.mod && exec gofmt -w "$1" ;;
    *.py)
      # Beside black, ruff is most often only the linter.
      uses black && ! uses ruff.format && exec black --quiet "$1"
      has ruff.toml .ruff.toml || uses ruff && exec ruff format --quiet "$1"
      ;;
    *.js | *.jsx | *.[cm]js | *.ts | *.tsx | *.[cm]ts | *.css | *.json)
      has dprint.json* .dprint.json* && exec dprint fmt "$1"
      has biome.json* || uses @biomejs/biome && ! biome_only_lints && exec biome format --write "$1"
      has .prettierrc* prettier.config.* || uses prettier && exec prettier --write "$1"
      ;;
    *.c | *.h | *.cc | *.cpp) has .clang-format _clang-format && exec clang-format -i "$1" ;;
    *.sh)
      grep -qsE 'shfmt|shell_variant|switch_case_indent|binary_next_line' .editorconfig ||
        uses shfmt && exec shfmt -w "$1"
      ;;
  esac
}

# Looks from the file's folder up to the project's. The nearest copy of a tool is the one that runs.
format() (
  folder=$1 tools='' table=package
  while folder=${folder%/*} && [ ${#folder} -ge ${#project} ]; do
    cd "$folder" && tools=$tools$PWD/node_modules/.bin:$PWD/.venv/bin:
  done
  folder=$1 PATH=$tools$PATH
  while folder=${folder%/*} && [ ${#folder} -ge ${#project} ]; do
    cd "$folder" && format_here "$1"
  done
)

[ "$(tenter get ok)" = false ] && exit 0
project=$(tenter get project) || exit 0
tenter get tool.paths | while IFS= read -r file; do
  case $file in "$project"/*) [ -f "$file" ] || continue ;; *) continue ;; esac
  before=$(cksum <"$file")
  format "$file" </dev/null
  [ "$before" = "$(cksum <"$file")" ] ||
    tenter reply --context "$file was reformatted. Read it again before you edit it."
done
exit 0
