#!/bin/sh
# Drop the claims of a session that has ended.
# tenter: mode=warn

folder=${XDG_STATE_HOME:-$HOME/.local/state}/tenter/collisions
me=$(printf %s "$TENTER_AGENT $2" | cksum | tr ' ' -)
[ -n "$TENTER_REHEARSAL" ] || rm -f "$folder"/*."$me"
