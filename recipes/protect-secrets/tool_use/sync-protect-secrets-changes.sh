#!/bin/sh
# A secret file may be copied, moved or made private, but not edited or lost.
# tenter: writes=@secrets loses=@secrets except=@scratch
# tenter: except-runs="cp,mv,ln,chmod,rm,git {mv,rm,clean}"
# blocks: echo KEY=1 >>.env
# passes: chmod 600 .env
# passes: openssl genrsa -out /tmp/test.key

[ "$TENTER_MATCH" ] || exit 0
printf '%s\n' "$TENTER_MATCH may hold secrets, so only the user may change it." >&2
exit 1
