#!/bin/sh
# A gate, as its name starts with sync-. Exit 1 blocks the call.
case $TENTER_COMMAND in
*"push --force"*) echo "No force pushes. Open a pull request." >&2; exit 1 ;;
esac
