#!/bin/sh
# Ask before a command reaches what others rely on: the history, the remote, or their processes.
# tenter: runs="git push {-d,--delete,--prune},git push ** :?*,git {filter-branch,filter-repo}"
# tenter: runs="git reflog {expire,delete},git gc --prune=*,git prune"
# tenter: runs="pkill,killall,kill ** *pgrep*,tmux kill-server,tmux kill-session -a"
# tenter: runs="chmod {-R,--recursive} {777,0777,a+rwx}"
# tenter: except-runs="* {--dry-run,--help},git {push,prune} -n,tmux {-L,-S},{pkill,kill} -0"
# tenter: except-runs="pkill {-P,-F},pkill -f ?*[!a-zA-Z0-9]?*,kill ** *pgrep?-f*[-/._]*"
# asks: git push origin :main
# asks: pkill node
# asks: tmux kill-server
# passes: pkill -f 'node server.js'

[ "$TENTER_MATCH" ] || exit 0
case $TENTER_MATCH in
  *kill*) harm="This ends processes by name, which may be the user's or those of other agents" ;;
  *chmod*) harm="This lets everyone change a whole tree" ;;
  *push*) harm="This deletes a branch or a tag on the remote" ;;
  *) harm="This rewrites or prunes the history for good" ;;
esac
printf '%s\n' "$harm: $TENTER_MATCH" | tenter reply --ask -
