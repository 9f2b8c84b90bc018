#!/bin/sh
# Keep the agent from secrets and from its own guards.
# This part blocks showing them. Others hide them in what tools print, and block changes.
# tenter: reads=@secrets runs="security {dump-keychain,export},security find-*-password {-w,-g}"
# tenter: runs="secret-tool {lookup,search}"
# blocks: cat .env
# blocks: git show HEAD:.env
# blocks: cp .env notes.txt
# blocks: security find-generic-password -s github -w
# passes: source .env && pytest
# passes: grep -c KEY .env
# passes: export $(grep -v '^#' .env | xargs) && npm start
# blocks: export $(cat .env); cat .env

if [ "$TENTER_MATCH" ]; then
  printf '%s\n' "$TENTER_MATCH may hold secrets." >&2
  echo "Load it with \`source\`, list its names with \`cut -d= -f1\`, or ask the user." >&2
  exit 1
elif [ "$TENTER_NAMES_SECRET" ]; then
  printf %s "This may show $TENTER_NAMES_SECRET, and could not be checked: $TENTER_UNSURE." |
    tenter reply --ask -
fi
