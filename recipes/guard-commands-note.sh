#!/bin/sh
# Note what is uncommitted before a turn, so that the guard knows whose work a command would discard.
# tenter: mode=warn

[ -z "$TENTER_REHEARSAL" ] && cd "$TENTER_PROJECT" && cd "$(git rev-parse --show-toplevel 2>/dev/null || echo .)" || exit 0
noted=$TENTER_STATE_DIR/work-at-prompt
{
  git -c core.fsmonitor=false --no-optional-locks status --porcelain -z --no-renames | tr '\0' '\n' |
    top=$PWD awk '{ print substr($0, 1, 3) ENVIRON["top"] "/" substr($0, 4) }'
  git for-each-ref --format='tip %(objectname)' refs/heads refs/remotes
  git stash list --format='tip %H'
} >"$noted.new" 2>/dev/null
mv "$noted.new" "$noted"
[ -e "$TENTER_STATE_DIR/work-at-start" ] || grep -v '^tip ' "$noted" >"$TENTER_STATE_DIR/work-at-start"
exit 0
