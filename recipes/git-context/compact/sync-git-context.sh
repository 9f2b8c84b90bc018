#!/bin/sh
# Tell the model the branch, changes and last commits.
# tenter: needs=trust

cd "$TENTER_CWD" && git rev-parse --git-dir >/dev/null 2>&1 || exit 0

printf %s "The state of the git repository:
$(git --no-optional-locks -c color.status=false status --short --branch | head -n 40)

The last commits:
$(git log --oneline --no-color -n 5 2>/dev/null)" | tenter reply --context -
exit 0
