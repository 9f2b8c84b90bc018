#!/bin/sh
# Block force pushes.
# tenter: runs="git push {-f,--force,--mirror},git push ** +*"
# tenter: except-runs="git push {-n,--dry-run,-h,--help}"
# blocks: git push --force
# blocks: git push origin +main
# passes: git push --force-with-lease

if [ "$TENTER_MATCH" ]; then
  echo "A force push overwrites other people's commits." >&2
  echo "If it is needed, ask the user to run it." >&2
  exit 1
fi
case $TENTER_COMMAND in
  *push\ *--force | *push\ *--force\ * | *push\ -f* | *git\ \$* | *git\ \"\$*)
    printf %s "This could not be checked: $TENTER_UNSURE." | tenter reply --ask - ;;
esac
