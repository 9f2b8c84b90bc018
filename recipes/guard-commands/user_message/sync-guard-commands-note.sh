#!/bin/sh
# Note what is uncommitted before a turn, so that the guard knows whose work a command would discard.
# tenter: mode=warn

[ -z "$TENTER_REHEARSAL" ] && cd "$TENTER_PROJECT" && cd "$(git rev-parse --show-toplevel 2>/dev/null || echo .)" || exit 0
# No filter or monitor that the project's own config names may run. Callers keep git out of submodules, which have theirs.
git() {
  command git config --show-scope --name-only --get-regexp '^filter\.' | grep -Ev '^(global|system)' | cut -f2- |
    { while IFS= read -r key; do set -- "--config-env=$key=NONE" "$@"; done; NONE='' command git -c core.fsmonitor=false --no-optional-locks "$@"; }
} 2>/dev/null
noted=$TENTER_STATE_DIR/work-at-prompt
{
  git status --ignore-submodules=dirty --porcelain -z --no-renames | tr '\0' '\n' |
    top=$PWD awk '{ print substr($0, 1, 3) ENVIRON["top"] "/" substr($0, 4) }'
  command git for-each-ref --format='tip %(objectname)' refs/heads refs/remotes
  command git stash list --format='tip %H'
} >"$noted.new" 2>/dev/null
mv "$noted.new" "$noted"
[ -e "$TENTER_STATE_DIR/work-at-start" ] || grep -v '^tip ' "$noted" >"$TENTER_STATE_DIR/work-at-start"
exit 0
