#!/bin/sh
# Warn when two sessions edit the same file.
# tenter: mode=warn

# All sessions share this folder. Each edit leaves a claim in it, named FILE.SESSION by their checksums.
folder=${XDG_STATE_HOME:-$HOME/.local/state}/tenter/collisions
checksum() { printf %s "$1" | cksum | tr ' ' -; }
me=$(checksum "$TENTER_AGENT $2")

[ -z "$TENTER_REHEARSAL" ] || exit 0
umask 077
mkdir -p "$folder" || exit
find "$folder" -type f -mmin +30 -delete
if [ "$1" = session_end ]; then
  rm -f "$folder"/*."$me"
  exit 0
fi

status=0
while IFS= read -r file; do
  [ -n "$file" ] || continue
  claims=$folder/$(checksum "$file")
  for claim in "$claims".*; do
    if [ ! -f "$claim" ] || [ "$claim" = "$claims.$me" ]; then continue; fi
    warning="$file was also edited by $(cat "$claim")."
    tenter reply --context "$warning Read it again, and keep that session's changes."
    printf '%s\n' "$warning" >&2
    status=1
  done
  printf '%s\n' "$TENTER_AGENT session $2" >"$claims.$me"
done <<EOF
$TENTER_PATHS
EOF
exit $status
