#!/bin/sh
# Approve shell commands that only read the project.
# Any other is left to the agent's own rules.
# allows: git log --oneline | head -n 5
# allows: sed -n '1,9p;20,29p' README.md
# passes: sed -i s/a/b/ README.md
# passes: cat /etc/passwd

# The home folder is no project.
[ "$TENTER_ONLY_READS" ] && cd -P "$HOME" || exit 0
case ${TENTER_HOME:-$PWD}/ in "${TENTER_PROJECT%/}"/*) exit 0 ;; esac
set -f
IFS='
'
for path in $TENTER_ONLY_READS; do
  for top in "$TENTER_PROJECT" $TENTER_WORKTREES; do case $path/ in "$top"/*) continue 2 ;; esac; done
  exit 0
done
# As `tenter reply --allow` does, without starting a process.
echo '{"allow":true}' >>"$TENTER_REPLY"
