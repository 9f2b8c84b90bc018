#!/bin/sh
# Keep the agent from secrets and from its own guards.
# This part guards the files. Others hide secrets in what tools print, and guard the hooks.
# tenter: reads=@secrets writes=@secrets runs=cp,mv,ln,chmod
# blocks: cat .env
# blocks: git show HEAD:.env
# blocks: cp .env notes.txt
# passes: source .env && pytest
# passes: ls -la .env
# passes: export $(grep -v '^#' .env | xargs) && npm start
# blocks: export $(cat .env); cat .env
# passes: openssl genrsa -out /tmp/test.key
# passes: cp ../shop/.env .env

block() { printf '%s\n' "$1 may hold secrets. Load it without showing it, as \`source\` does, or ask the user for what you need." >&2 && exit 1; }
# As in `export $(grep -v '^#' .env | xargs)`, if the line names the file nowhere else.
is_only_loaded() {
  case $1:$TENTER_COMMAND in */.env*:*export\ \$\(*) ;; *) return 1 ;; esac
  inside=${TENTER_COMMAND#*export \$\(}
  case ${inside%%\)*} in *'>'* | *tee*) return 1 ;; *"${1##*/}"*) ;; *) return 1 ;; esac
  case ${TENTER_COMMAND%%export \$\(*}${inside#*\)} in *.e[n*?]* | *.[*?]*) return 1 ;; esac
}
set -f
IFS='
'
for path in $TENTER_READS; do
  case $path in */.env) [ -d "$path" ] && continue ;; esac
  is_only_loaded "$path" || block "$path"
done

# A secret may be copied, moved or made private. A copy under a harmless name has counted as a read.
is_kept() {
  for command in $TENTER_RUNS; do
    eval "set -- \"\$1\" $command"
    case $3:$command in mv:*"${1##*/} "* | cp:*"${1##*/} "* | chmod:*"${1##*/}"* | chmod:*\** | chmod:*\ -R\ *) return 0 ;; esac
  done
  false
}
for path in $TENTER_WRITES; do
  # A key does not leave a folder such as ~/.ssh.
  for source in $TENTER_PATHS; do
    case $path:$source in "$HOME"/.*) ;; *:"$HOME"/.*/*) block "$source" ;; esac
  done
  # What only lies in a folder that is deleted is shown to nobody.
  case $TENTER_COMMAND$TENTER_PATHS in *"${path##*/}"*) ;; *) continue ;; esac
  case $path in */.env) [ -d "$path" ] && continue ;; esac
  # A key made for a test is nobody's secret.
  case $path in "$TENTER_PROJECT"/* | "$HOME"/*) ;; /tmp/* | /private/tmp/*) continue ;; esac
  [ "$TENTER_RUNS" ] && [ ! -e "$path" ] || is_kept "$path" || block "$path"
done

# The call could not be read in full, and names one.
[ -z "$TENTER_MATCH" ] && [ "$TENTER_NAMES_SECRET" ] || exit 0
printf %s "This may show $TENTER_NAMES_SECRET, and could not be checked: $TENTER_UNSURE." | tenter reply --ask -
