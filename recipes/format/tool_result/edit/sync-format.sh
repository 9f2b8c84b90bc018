#!/bin/sh
# Format each file that the agent edits.
# A gate, so that it is done before the next edit. It never fails: half-written code may not parse.
# tenter: needs=trust

project=$(tenter get project)
PATH=$project/node_modules/.bin:$project/.venv/bin:$PATH

format() {
  case $1 in
    *.rs)
      edition=$(sed -n 's/^edition *= *"\(.*\)".*/\1/p' "$project/Cargo.toml" | head -n 1)
      rustfmt --edition "${edition:-2021}" "$1"
      ;;
    *.go) gofmt -w "$1" ;;
    *.py) ruff format --quiet "$1" || black --quiet "$1" ;;
    *.js | *.jsx | *.mjs | *.ts | *.tsx | *.css | *.json) prettier --write "$1" ;;
    *.c | *.h | *.cc | *.cpp) clang-format -i --fallback-style=none "$1" ;;
    *.sh) shfmt -w "$1" ;;
  esac
}

[ "$(tenter get ok)" = false ] && exit 0
tenter get tool.paths | while IFS= read -r file; do
  case $file in "$project"/*) [ -f "$file" ] || continue ;; *) continue ;; esac
  before=$(cksum <"$file")
  format "$file" </dev/null
  [ "$before" = "$(cksum <"$file")" ] ||
    tenter reply --context "$file was reformatted. Read it again before you edit it."
done
exit 0
