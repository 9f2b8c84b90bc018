#!/bin/sh
# Send the agent back while its changes fail the tests of their packages.
# tenter: needs=trust timeout=600

# The nearest of these files, from this folder up to the top.
nearest() (
  up=.
  while :; do
    for name; do [ -e "$name" ] && exec echo "$up/$name"; done
    [ "$PWD" != "$top" ] && cd .. && up=$up/.. || exit
  done
)

# The command that runs this folder's tests, if it has any. Put your own here if none is right.
test_command() {
  if grep -qs '^test:' Makefile; then echo make test
  elif [ -f Cargo.toml ]; then echo cargo test --quiet
  elif [ -f go.mod ]; then echo go test ./...
  elif grep -s '"test" *:' package.json | grep -qv 'no test specified'; then
    case $(nearest pnpm-lock.yaml yarn.lock bun.lock bun.lockb package-lock.json) in
      */pnpm-*) echo env CI=1 pnpm test ;;
      */yarn.*) echo env CI=1 yarn test ;;
      */bun.*) echo env CI=1 bun run test ;;
      *) echo env CI=1 npm test ;;
    esac
  elif [ -f pytest.ini ] || [ -x .venv/bin/pytest ] ||
    grep -qs pytest pyproject.toml setup.cfg tox.ini; then
    found=$(nearest "$(command -v uv >/dev/null && echo uv.lock)" .venv/bin/pytest poetry.lock \
      .venv/bin/python)
    case $found in
      */uv.lock) echo uv run pytest -q ;;
      */pytest) echo "$found" -q ;;
      */poetry.lock) echo poetry run pytest -q ;;
      *) echo "${found:-python3}" -m pytest -q ;;
    esac
  fi
}

# The nearest folder with tests, from this one up to the top. It may have been deleted.
package_of() (
  folder=$1
  until cd -P "$folder/" 2>/dev/null; do
    [ "$folder" != "${folder%/*}" ] && folder=${folder%/*} || exec echo .
  done
  while [ "${PWD#"$top"/}" != "$PWD" ]; do
    [ -z "$(test_command)" ] || exec echo "./${PWD#"$top"/}"
    cd ..
  done
  echo .
)

changed_packages() {
  tenter get paths | sed 's|/[^/]*$||' | sort -u | while IFS= read -r folder; do
    package_of "$folder"
  done
  [ -z "$(tenter get unsure)" ] || echo .
}

test_package() (
  cd "$1" || exit
  [ -z "$copy" ] || export PYTHONPATH="$PWD/src:$PWD"
  command=$(test_command)
  [ -n "$command" ] || exec echo "No tests were found. Name their command in ${0##*/}."
  $command </dev/null && exit
  echo "That was \`$command\` in $1." && false
)

run_tests() {
  printf '%s\n' "$packages" | (
    status=0
    while IFS= read -r package; do test_package "$package" || status=1; done
    exit $status
  ) 2>&1
}

# Times, counts and the folder aside.
gist() { printf '%s\n' "$1" | sed "s|$top||g" | tr -d 0-9 | sort -u; }

# Whether the files as they were at the prompt fail in the same way. A copy that lacks something
# fails in another.
was_red() (
  failures=$(
    gist "$output" | grep -iE 'fail|error|not ok|panic' || gist "$output"
    gist "$output" | grep '^That was .* in '
  )
  # A workspace's packages would be taken from the project itself.
  [ ! -e pnpm-workspace.yaml ] && ! grep -qs '"workspaces"' package.json || exit
  copy=$(mktemp -d) && trap 'rm -rf "$copy"' EXIT || exit
  here=$(tenter checkpoint --write-to "$copy") || exit
  printf '%s\n' . "$packages" | sort -u | while IFS= read -r package; do
    for name in node_modules .venv .env; do
      [ ! -e "$package/$name" ] || ln -s "$top/$package/$name" "$here/$package/"
    done
  done
  cd -P "$here" && top=$PWD && ! before=$(run_tests) || exit
  gist "$(printf '%s\n' "$before" | tenter get --hide)" >"$noted.before"
  ! printf '%s\n' "$failures" | grep -qvxFf "$noted.before"
) >/dev/null 2>&1 </dev/null

cd -P . || exit
top=$PWD copy='' noted=$TENTER_STATE_DIR/tests
packages=$(changed_packages | sort -u)
[ -n "$packages" ] || exit 0
[ "$(tenter get attempt)" != 1 ] || rm -f "$noted.failure" "$noted.new"

if output=$(run_tests); then
  rm -f "$noted.red"
  printf '%s\n' "$output" | tail -n 5
  exit 0
fi

output=$(printf '%s\n' "$output" | tenter get --hide)
failure=$(gist "$output" | cksum)
was_noted() { [ "$failure" = "$(cat "$noted.$1" 2>/dev/null)" ]; }
# Is this the same failure as at the last try, and was it there before the turn?
if was_noted failure && ! was_noted new; then
  if was_red; then echo "$failure" >"$noted.red"; else echo "$failure" >"$noted.new"; fi
  rm -f "$noted.before"
fi
echo "$failure" >"$noted.failure"
if was_noted red; then
  last=$(printf '%s\n' "$output" | tail -n 4)
  exec tenter reply --notice "The tests still fail, and were red before this turn too: $last"
fi
echo "The tests fail. Fix them before you stop. If they failed before your change, say so." >&2
printf '%s\n' "$output" | tail -n 60 >&2
exit 1
