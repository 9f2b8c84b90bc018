#!/bin/sh
# The model sees a mark in place of a secret. Written back, the mark would replace the secret.
# tenter: adds='\[hidden by\sTenter:'
# passes: echo done >notes.txt

[ "$TENTER_MATCH" ] || grep -q '\[hidden by[ ]Tenter:' || exit 0
echo "This would overwrite a secret with the placeholder that hides it." >&2
echo "Change only the lines that you need to." >&2
exit 1
