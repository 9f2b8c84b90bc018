#!/bin/sh
# Hide well-known tokens, and the secret values in these files, before the model gets a tool's output.
# tenter: payload=stdin

[ "${TENTER_PROJECT+set}" ] || exec tenter reply --context "Tell the user that $0 is off until Tenter is updated."
set -- ~/.aws/credentials ~/.npmrc
for file in "$TENTER_PROJECT"/.env* "$TENTER_PROJECT"/*/.env "$TENTER_PROJECT"/*/.env.local "$TENTER_PROJECT"/apps/*/.env*; do
  case $file in *.example | *.sample | *.template | *.dist) ;; *) set -- "$@" "$file" ;; esac
done
exec tenter reply --hide-secrets "$@"
