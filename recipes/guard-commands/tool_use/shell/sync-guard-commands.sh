#!/bin/sh
# Block commands that destroy the project or the system, and ask before work is lost.
# This part guards the project as a whole, its history and the home folder.
# tenter: deletes=/** except=@scratch,@contents except-runs=git
# blocks: sudo rm -rf /
# blocks: rm -rf *
# blocks: rm -rf .git
# passes: rm -rf build /tmp/scratch ~/.npm/_cacache
# passes: git commit -m 'Never rm -rf /'

block() { printf '%s\n' "$1 If it is needed, ask the user to run it." >&2 && exit 1; }
home=$TENTER_HOME
[ "$home" ] || { cd -P "$HOME" && home=$PWD; }
# The list has a path on each line.
set -f && IFS='
'
for path in $TENTER_DELETES; do
  # To delete all that a folder holds is as good as deleting it.
  path=${path%/\*\*/\*} && path=${path%/\*} && path=${path%/.\*} && path=${path%/}
  case $home/ in "$path"/*) block "Deleting ${path:-/} takes the home folder with it." ;; esac
  case $TENTER_PROJECT/ in "$path"/*) block "Deleting $path takes the whole project." ;; esac
  case ${path#"$TENTER_PROJECT"/} in
    .git | .git/objects | .git/refs) block "This deletes the repository's history." ;;
    /tmp | /private/tmp | /\*\*/*) block "This deletes the files of all programs: $path." ;;
  esac
done
