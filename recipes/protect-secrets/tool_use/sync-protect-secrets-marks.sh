#!/bin/sh
# The model sees a mark in place of a secret. Written back, the mark would replace the secret.
# tenter: adds='\[hidden by\sTenter:'
# passes: echo done >notes.txt

[ "$TENTER_MATCH" ] || grep -q '\[hidden by[ ]Tenter:' || exit 0
echo "This would write the mark of a hidden secret over its value." >&2
echo "Change only the lines that you need to." >&2
exit 1
