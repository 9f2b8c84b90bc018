#!/bin/sh
# Block force pushes, and ask before git discards work from before this turn.
# tenter: runs="git {push,checkout,restore,filter-branch,filter-repo},git reset {--hard,--merge}"
# tenter: runs="git {clean,switch} {-f,--force,--discard-changes},git worktree remove {-f,--force}"
# tenter: runs="git stash {drop,clear},git branch {-D,-f,--force},git reflog {expire,delete},git gc --prune=now,git update-ref -d"
# blocks: git push --force
# blocks: git reset --hard HEAD~3
# asks: git push origin :main
# passes: git push --force-with-lease
# passes: git checkout -bfix
# passes: git -C /tmp/scratch-clone clean -fdx

block() { printf '%s\n' "$1 If it is needed, ask the user to run it." >&2 && exit 1; }
ask() { printf %s "$1" | tenter reply --ask -; }
# No filter or monitor that the project's own config names may run. Callers keep git out of submodules, which have theirs.
git() {
  command git -C "$folder" config --show-scope --name-only --get-regexp '^filter\.' | grep -Ev '^(global|system)' | cut -f2- |
    { while IFS= read -r key; do set -- "--config-env=$key=NONE" "$@"; done; NONE='' command git -C "$folder" -c core.fsmonitor=false --no-optional-locks "$@"; }
} 2>/dev/null
set -f
IFS='
'
# At each prompt, a script notes there the changed files and the tips of the branches and stashes.
noted=$TENTER_STATE_DIR/work-at-prompt
was_noted() { grep -Fqs -e "$1" "$noted"; }

# has LETTERS LONG: is one of the short options, or a start of the long one, among the flags?
has() {
  for flag in $flags; do
    case $flag in --*) case --$2 in "$flag"*) return 0 ;; esac ;; -[bBcCos]*) ;; -*["$1"]*) return 0 ;; esac
  done
  return 1
}

# users_work STATES PATH...: sets $file to the first file in one of those states of `git status` that has
# changes from before this turn. Sets $changed if there is any in such a state.
users_work() {
  states=$1 top=$(git rev-parse --show-toplevel) changed=''
  shift
  for entry in $(git status --ignore-submodules=dirty --porcelain -z --no-renames -- "$@" | tr '\0' '\n'); do
    # shellcheck disable=SC2254
    case $entry in ?U* | U* | AA* | ?D*) continue ;; $states*) changed=yes file=$top/${entry#???} ;; *) continue ;; esac
    [ -e "$noted" ] || return 0
    if [ "$top" = "$TENTER_PROJECT" ]; then grep "^$(echo "$states" | sed 's/^?/./; s/!/^/')" "$noted" | cut -c4- | grep -Fxq -e "$file"
    else [ -z "$(find "$file" -prune -newer "$noted")" ]; fi && return 0
  done
  return 1
}
discards() { ! users_work "$@" || ask "This discards changes to $file from before this turn."; }

# All changes at once may go only if they are known to be the agent's own.
discards_all() {
  reason=$1
  shift
  if ! users_work "$@"; then [ "$changed" ] || block "$reason"
  elif [ -e "$noted" ]; then ask "$reason That includes $file, from before this turn."
  else block "$reason"; fi
}

drops_stash() {
  stash=$(git rev-parse --verify --quiet "$1") && ! git diff --ignore-submodules=dirty --quiet --no-ext-diff --no-textconv "$stash" || return 0
  top=$(git rev-parse --show-toplevel)
  for file in "$stash" $(git stash show --name-only --include-untracked "$1" | sed "s|^|$top/|"); do
    if ! [ -e "$noted" ] || was_noted "$file"; then ask "This drops a stash with work from before this turn." && return; fi
  done
}

deletes_branch() {
  set -- rev-list --count --ignore-missing "refs/heads/$1" --not "--exclude=$1" --branches --remotes --tags
  lost=$(git "$@") && [ "$lost" -gt 0 ] || return 0
  # shellcheck disable=SC2046
  { [ -e "$noted" ] && [ "$lost" = "$(git "$@" $(sed -n 's/^tip //p' "$noted"))" ]; } ||
    ask "This deletes commits from before this turn that no other branch has."
}

for command in $TENTER_RUNS; do
  eval "set -- $command"
  folder=${1:-$TENTER_PROJECT} action=$3 flags='' names='' dashes=''
  shift 3
  for word; do
    case $dashes$word in --) dashes=- ;; -?*) if [ "$dashes" ]; then names=$names$IFS$word; else flags=$flags$IFS$word; fi ;; *) names=$names$IFS$word ;; esac
  done
  # shellcheck disable=SC2086
  set -- $names
  has h help || { [ "$action" != checkout ] && has n dry-run; } && continue
  # A scratch clone holds nobody's work.
  case $folder/ in
    "$TENTER_PROJECT"/* | "$HOME"/*) ;;
    /tmp/* | /var/tmp/* | /private/*) case $action in reset | clean | checkout | restore | switch) continue ;; esac ;;
  esac
  case $action in
    push)
      has f force || has - mirror && block "A force push overwrites other people's commits."
      case $names in *"$IFS"+*) block "This push overwrites other people's commits." ;; esac
      has d delete || has - prune || case $names in *"$IFS":?*) ;; *) continue ;; esac
      ask "This deletes a branch or a tag on the remote." ;;
    reset)
      [ "${1:-HEAD}" = HEAD ] || block "A hard reset discards uncommitted work, and this one commits too."
      discards_all "A hard reset discards uncommitted work." '[!?]' ;;
    clean)
      has xX - && block "git clean deletes ignored files such as .env for good."
      discards_all "git clean deletes untracked files for good." '[?]' "$@" ;;
    checkout | restore)
      has S staged && ! has W worktree && continue
      # Staged changes stay, unless the files come from a commit.
      states='?[MT]'
      case $command in *\ -- | *" $action "[!-]*\ --\ * | *" $action HEAD"* | *\ --source* | *\ -s*) states='[!?]' ;; esac
      if has f force; then discards_all "This discards all uncommitted changes." '[!?]'
      elif [ "$names" = "$IFS." ] && ! has - theirs && ! has - ours; then discards_all "This discards all uncommitted changes." "$states" .
      elif [ $# -gt 0 ]; then discards "$states" "$@"; fi ;;
    switch) discards '[!?]' ;;
    worktree) case $2 in /*) folder=$2 ;; *) folder=$folder/$2 ;; esac && discards '?' ;;
    stash)
      [ "$1" = clear ] && block "This discards every stash."
      case ${2:-0} in *[!0-9]*) drops_stash "$2" ;; *) drops_stash "stash@{${2:-0}}" ;; esac ;;
    branch) if has dD delete; then for name; do deletes_branch "$name"; done; elif [ $# -gt 0 ]; then deletes_branch "$1"; fi ;;
    *) ask "This rewrites or prunes the history for good." ;;
  esac
done

[ "$TENTER_MATCH" ] || case $TENTER_COMMAND in
  *reset\ --hard* | *push\ *--force* | *push\ -f* | *clean\ -*f* | *git\ \$* | *git\ \"\$*) ask "This could not be checked: $TENTER_UNSURE." ;;
esac
exit 0
