#!/bin/sh
# The agent may read its guards, but not change them or switch them off.
# tenter: writes=@hook-config except=**/{node_modules,site-packages}/,@scratch
# tenter: runs=@user-only except-runs="tenter --help"
# blocks: rm -rf .tenter
# blocks: tenter off
# passes: rg foo .tenter
# passes: find . -type d -empty -delete

block() { printf '%s\n' "$1" >&2 && exit 1; }
[ -z "$TENTER_RUNS" ] || block "Only the user may run this: $TENTER_MATCH"
[ -z "$TENTER_MATCH" ] || block "$TENTER_MATCH guards this session, so only the user may change it."
case $TENTER_TOOL:$TENTER_COMMAND in
  *tenter\ \$* | *tenter\ \"\$* | *tenter\ off*) true ;;
  *rm\ * | *mv\ * | *sed\ -i* | *tee\ * | *chmod\ * | mcp:* | other:*)
    grep -Eq '[ /"]\.(tenter|claude/settings|codex/|gemini/settings)' ;;
  *) false ;;
esac || exit 0
printf %s "This may change the hooks, and could not be checked: $TENTER_UNSURE." |
  tenter reply --ask -
