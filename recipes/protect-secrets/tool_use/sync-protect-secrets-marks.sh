#!/bin/sh
# The model sees a mark in place of a secret. Written back, the mark would replace the secret.
# tenter: writes=/**
# passes: echo done >notes.txt

mark='[hidden by'' Tenter:'
if [ "$TENTER_TOOL" = shell ]; then
  case $TENTER_COMMAND in *"$mark"*) ;; *) exit 0 ;; esac
else
  grep -Fq "$mark" || exit 0
fi
echo "This would write the mark of a hidden secret over its value. Change only the lines that you need to." >&2
exit 1
