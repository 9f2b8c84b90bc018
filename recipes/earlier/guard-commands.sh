#!/bin/sh
# Block commands that destroy work.
# Those are destructive deletes, force pushes, hard resets, disk writes and downloads piped to a shell.
# It judges the parsed commands, so text in a commit message or a heredoc does not set it off.

block() {
  printf '%s\n' "$1 If it is needed, ask the user to run it." >&2
  exit 1
}

# has LETTERS LONG ARG...: is one of the short options, or a start of the long one, among the arguments?
has() {
  letters=$1 long=$2
  shift 2
  for arg; do
    case $arg in
      --) break ;;
      --*) case --$long in "$arg"*) return 0 ;; esac ;;
      -*["$letters"]*) return 0 ;;
    esac
  done
  return 1
}

# Resolves . and .., and takes DIR/* for DIR. The root comes out empty.
normal() (
  IFS=/ path=
  set -f
  for part in $1; do
    case $part in
      '' | . | '*' | '**' | '.*') ;;
      ..) path=${path%/*} ;;
      *) path=$path/$part ;;
    esac
  done
  printf %s "$path"
)

# Only what is inside the project or a temporary folder may be deleted.
check_delete() {
  case $1 in
    '') return ;;
    *[\$\`]* | \~*) folder= ;;
    /*) folder=/ ;;
    *) folder=$(tenter get "tool.shell.cwds.$index") ;;
  esac
  if [ -z "$folder" ]; then
    [ -z "$trees" ] || tenter reply --ask "This deletes $1, which could be anywhere."
    return
  fi
  path=$(normal "$folder/$1")
  case $project/ in "$path"/*) block "Deleting $1 takes the whole project with it." ;; esac
  case $HOME/ in "$path"/*) block "Deleting $1 takes the home folder with it." ;; esac
  case $path in
    */.git | */.git/objects | */.git/refs) block "This deletes the repository's history: $1." ;;
    "$project"/*) return ;;
    "$HOME"/*) ;;
    /tmp/* | /var/tmp/* | /private/tmp/* | /var/folders/*) return ;;
  esac
  block "This deletes $1, which is outside the project."
}

check_rm() {
  trees='' named=''
  has rR recursive "$@" && trees=yes
  for target; do
    case $target in -*) ;; *) named=yes && check_delete "$target" ;; esac
  done
  [ -z "$trees" ] || [ "$named" ] || tenter reply --ask "This deletes trees whose names it reads from its input."
}

check_find() {
  case " $* " in *' -delete '* | *' -exec rm '* | *' -execdir rm '*) ;; *) return ;; esac
  case " $* " in *name\ * | *path\ * | *regex\ * | *' -empty '*) some=/some ;; *) some= ;; esac
  trees=yes
  while [ "$1" = -H ] || [ "$1" = -L ] || [ "$1" = -P ]; do shift; done
  case $1 in -*) set -- . "$@" ;; esac
  for start; do
    case $start in -* | '(' | '!') break ;; *) check_delete "$start$some" ;; esac
  done
}

check_git() {
  while [ $# -gt 1 ]; do
    case $1 in -C | -c | --git-dir | --work-tree) shift 2 ;; -*) shift ;; *) break ;; esac
  done
  case $1 in
    push)
      has n dry-run "$@" && return
      has f force "$@" && block "A force push overwrites other people's commits."
      case " $* " in *' +'* | *' --mirror '*) block "This push overwrites other people's commits." ;; esac
      has d delete "$@" || case " $* " in *' :'[!\ ]*) ;; *) return ;; esac
      tenter reply --ask "This deletes a branch or a tag on the remote."
      ;;
    reset) has H hard "$@" && block "A hard reset discards uncommitted work." ;;
    stash) [ "$2" = clear ] && block "This discards every stash." ;;
    clean) has f force "$@" && ! has n dry-run "$@" && block "git clean deletes untracked files for good." ;;
    checkout | restore)
      has S staged "$@" && ! has W worktree "$@" && return
      has f force "$@" || case " $* " in *' . '*) ;; *) return ;; esac
      block "This discards all uncommitted changes."
      ;;
  esac
}

check_disk() {
  for target; do
    case ${target#of=} in
      /dev/[shv]d[a-z]* | /dev/xvd* | /dev/nvme* | /dev/mmcblk* | /dev/md[0-9]* | /dev/mapper/* | /dev/disk* | /dev/rdisk*)
        block "This writes straight to a disk: $target." ;;
    esac
  done
}

check() {
  program=${1##*/}
  shift
  case $program in
    rm) check_rm "$@" ;;
    find) check_find "$@" ;;
    git) check_git "$@" ;;
    dd | tee | shred | wipefs | blkdiscard | mkfs* | mke2fs | mkswap) check_disk "$@" ;;
    fdisk | sfdisk | gdisk | sgdisk | parted) has l list "$@" || check_disk "$@" ;;
    cp) [ $# -gt 1 ] && shift $(($# - 1)) && check_disk "$1" ;;
    diskutil) case $1 in erase* | zeroDisk | partitionDisk) block "This erases a disk." ;; esac ;;
  esac
}

if ! commands=$(tenter get tool.commands); then
  tenter reply --ask "This line does not parse, so it could not be checked."
  exit
fi
project=$(tenter get project)
# An agent started in the home folder has no project to be free in.
case $HOME/ in "${project%/}"/*) project=/no-project ;; esac

tenter get tool.shell.code_from | grep -Eq '^([^ ]*/)?(curl|wget|fetch) ' &&
  block "This runs a download without anyone having read it."
tenter get tool.shell.writes | while read -r file; do check_disk "$file"; done || exit

index=0
printf '%s\n' "$commands" | while read -r command; do
  [ -z "$command" ] || eval "check $command"
  index=$((index + 1))
done
