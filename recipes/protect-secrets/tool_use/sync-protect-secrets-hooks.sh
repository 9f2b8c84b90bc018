#!/bin/sh
# The agent may read its guards, but not change them or switch them off.
# tenter: writes=@hook-config except=**/{node_modules,site-packages}/
# tenter: runs="tenter {off,disable,enable,disconnect,trust,untrust,install,import,init,rule,answer,allow,phone,undo},tenter recipe {add,update}"
# blocks: rm -rf .tenter
# blocks: tenter off
# passes: rg foo .tenter
# passes: find . -type d -empty -delete

block() { printf '%s\n' "$1" >&2 && exit 1; }
set -f
IFS='
'
for command in $TENTER_RUNS; do
  eval "set -- $command"
  case $command in *\ --help) ;; *) block "Only the user may run \`tenter $3\`." ;; esac
done
# What is empty guards nothing.
case $TENTER_COMMAND in *[\;\&\|\>\!\`\($IFS]* | *\ -o* | *\ -not\ * | *-delete\ * | *-exec* | *-fp* | *-fls* | *,*) ;; find\ .\ *-empty\ -delete) exit 0 ;; esac
for path in $TENTER_WRITES; do
  # A scratch project's hooks guard nothing.
  case $path in "$TENTER_PROJECT"/* | "$HOME"/*) ;; /tmp/* | /private/tmp/*) continue ;; esac
  block "$path guards this session, so only the user may change it."
done

# The call could not be read in full.
[ "$TENTER_MATCH" ] || case $TENTER_TOOL:$TENTER_COMMAND in
  *tenter\ \$* | *tenter\ \"\$* | *tenter\ off*) true ;;
  *rm\ * | *mv\ * | *sed\ -i* | *tee\ * | *chmod\ * | mcp:* | other:*) grep -Eq '[ /"]\.(tenter|claude/settings|codex/|gemini/settings)' ;;
  *) false ;;
esac || exit 0
[ "$TENTER_MATCH" ] || printf %s "This may change the hooks, and could not be checked: $TENTER_UNSURE." | tenter reply --ask -
