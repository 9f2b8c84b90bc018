#!/bin/sh
# Keep the agent from secrets and from its own guards.

is_secret() {
  case $1 in
    *.example | *.sample | *.template | *.pub | */.ssh/known_hosts | */.ssh/config) return 1 ;;
    */.env | */.env.* | */.envrc | *.pem | *.key | *.p12 | *.pfx | */id_rsa | */id_ecdsa | */id_ed25519) ;;
    */.ssh | */.ssh/* | */.gnupg | */.gnupg/* | */.aws | */.aws/* | */.kube/config | */.docker/config.json) ;;
    */.netrc | */.pgpass | */.pypirc | "$HOME"/.npmrc | */.git-credentials | */gh/hosts.yml) ;;
    */.claude/.credentials.json | */.codex/auth.json | */.gemini/oauth_creds.json) ;;
    *) return 1 ;;
  esac
}

# These may be read but not changed.
is_guard() {
  case $1/ in
    */.tenter/* | */.scorpiox/ | */.scorpiox/hooks/*) ;;
    "${XDG_CONFIG_HOME:-$HOME/.config}"/tenter/* | "${XDG_STATE_HOME:-$HOME/.local/state}"/tenter/*) ;;
    */.claude/ | */.claude/settings*.json/ | */.claude/hooks/*) ;;
    */.codex/hooks.json/ | */.codex/config.toml/ | */.gemini/settings.json/) ;;
    */.hermes/config.yaml/ | */plugin/tenter* | */plugins/tenter* | */extensions/tenter*) ;;
    *) return 1 ;;
  esac
}

block() {
  printf '%s\n' "$1" >&2
  exit 1
}

protect() {
  if is_guard "$1"; then block "$1 guards this session, so only the user may change it."; fi
}

check_command() {
  case "${1##*/} $2" in
    'tenter '*)
      case $2 in
        off | disable | enable | disconnect | trust | untrust | install | import | init) ;;
        recipe) [ "$3" = add ] || return 0 ;;
        *) return 0 ;;
      esac
      block "Only the user may run \`tenter $2\`."
      ;;
    'cat '* | 'head '* | 'tail '* | 'ls '* | 'grep '* | 'wc '* | 'diff '* | 'cd '* | 'echo '* | 'shellcheck '*) ;;
    'git add' | 'git commit' | 'git diff' | 'git log' | 'git show' | 'git status') ;;
    *)
      # Any other program might write: to a file that the line names, or to a new one.
      [ -z "$guard" ] || protect "$guard"
      for word; do
        case $word in *[[:space:]]*) ;; /*) protect "$word" ;; *) protect "./$word" ;; esac
      done
      ;;
  esac
}

guard=
while IFS= read -r path; do
  is_secret "$path" && block "$path may hold secrets. Ask the user for what you need from it."
  is_guard "$path" && guard=$path
done <<EOF
$TENTER_PATHS
EOF

case $TENTER_TOOL in
  read | search) ;;
  shell)
    if ! commands=$(tenter get tool.commands); then
      tenter reply --ask "This line does not parse, so the files that it touches are unknown."
      exit
    fi
    tenter get tool.shell.writes | while IFS= read -r path; do protect "$path"; done || exit
    printf '%s\n' "$commands" | while read -r command; do eval "check_command $command"; done
    ;;
  *) protect "$guard" ;;
esac
