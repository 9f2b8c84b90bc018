#!/bin/sh
# Approve shell commands that only read the project.
# Whatever is not listed here is left to the agent's own rules.

# lacks PATTERN ARG...: does no argument match the extended regular expression?
lacks() {
  pattern=$1
  shift
  ! printf '%s\n' "$@" | grep -Eq -e "$pattern"
}

# only PATTERN ARG...: does every argument match it?
only() {
  pattern=$1
  shift
  [ $# -eq 0 ] || ! printf '%s\n' "$@" | grep -Evxq -e "$pattern"
}

git_reads() {
  [ "$1" = --no-pager ] && shift
  case $1 in
    status | log | diff | show | blame | shortlog | rev-parse | ls-files) lacks '^--(ou|ext|textc|he)' "$@" ;;
    branch | remote | tag) shift && only '-[arv]+|--(list|all|show-current)' "$@" ;;
    *) false ;;
  esac
}

reads() {
  program=$1
  shift
  case $program in
    cat | head | tail | wc | nl | cut | tr | grep | diff | cmp | jq) ;;
    ls | pwd | cd | stat | du | basename | dirname | realpath | which | echo | true) ;;
    git) git_reads "$@" ;;
    find) lacks '^-(exec|ok|delete|fprint|fls)' "$@" ;;
    rg) lacks '^--(pre|hostname-bin|search-zip)|^-[^-]*z' "$@" ;;
    sort) lacks '^--(o|co|t)|^-[^-]*[oT]' "$@" ;;
    uniq) only '-[cdiu]+' "$@" ;;
    sed) [ "$1" = -n ] && [ $# -gt 1 ] && only '[0-9]+(,[0-9]+)?p' "$2" && shift 2 && lacks '^-' "$@" ;;
    *) false ;;
  esac
}

# A variable, substitution or glob could turn into any option, so the words must be fixed.
[ "$(tenter get tool.shell.dynamic)" = false ] || exit 0
tenter get tool.input.env >/dev/null && exit 0
tenter get tool.shell.writes | grep -qvx /dev/null && exit 0

project=$(tenter get project)
{ tenter get tool.paths && tenter get tool.shell.cwds; } | while IFS= read -r path; do
  case $path in "$project" | "$project"/* | /dev/null) ;; *) exit 1 ;; esac
done || exit 0

tenter get tool.commands | while read -r command; do eval "reads $command" || exit 1; done || exit 0
tenter reply --allow
