#!/bin/sh
# Warn when two sessions edit the same file, also in two worktrees of one repository.
# tenter: mode=warn

# All sessions share this folder. Each edit leaves a claim, named FILE.SESSION by their checksums.
folder=${XDG_STATE_HOME:-$HOME/.local/state}/tenter/collisions
checksum() { printf %s "$1" | cksum | tr ' ' -; }
me=$(checksum "$TENTER_AGENT $2")

# The same in every worktree: the file's repository, and its path in there.
name_of() (
  near=${1%/*}
  while [ -n "$near" ] && [ ! -d "$near" ] && [ "$near" != "${near%/*}" ]; do
    near=${near%/*}
  done
  cd "$near" && inside=$(git rev-parse --show-prefix) && cd "$(git rev-parse --git-common-dir)" &&
    echo "$(pwd -P) $inside${1#"$near"/}" || echo "$1"
) 2>/dev/null

[ -z "$TENTER_REHEARSAL" ] || exit 0
umask 077
mkdir -p "$folder" || exit
find "$folder" -type f -mmin +30 -delete

status=0
while IFS= read -r file; do
  [ -n "$file" ] || continue
  claims=$folder/$(checksum "$(name_of "$file")")
  for claim in "$claims".*; do
    if [ ! -f "$claim" ] || [ "$claim" = "$claims.$me" ]; then continue; fi
    { IFS= read -r other; IFS= read -r theirs; } <"$claim"
    if [ "${theirs:-$file}" = "$file" ]; then
      warning="$file was also edited by $other."
      advice="Read it again, and keep that session's changes."
    else
      warning="$file was also edited by $other, as $theirs."
      advice="The two may conflict when they are merged."
    fi
    tenter reply --context "$warning $advice"
    printf '%s\n' "$warning" >&2
    status=1
  done
  printf '%s\n' "$TENTER_AGENT session $2" "$file" >"$claims.$me"
done <<EOF
$TENTER_PATHS
EOF
exit $status
