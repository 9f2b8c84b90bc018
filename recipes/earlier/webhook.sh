#!/bin/sh
# Send alerts to a webhook, or to your phone by ntfy.
# tenter: timeout=60
# Next: put the address in ~/.config/tenter/webhook-url, where no project can commit it.

file=${XDG_CONFIG_HOME:-$HOME/.config}/tenter/webhook-url
url=$(tr -d '[:space:]' 2>/dev/null <"$file")
if [ -z "$url" ]; then
  echo "Nothing was sent: put the address in $file." >&2
  exit 1
fi

post() {
  curl --silent --show-error --fail --max-time 15 --retry 2 --data-binary @- --header "Content-Type: $1" --url "$url"
}

case $url in
  *ntfy*) printf '%s\n%s' "$(tenter get title)" "$(tenter get body)" | post text/plain ;;
  *) printf %s "$4" | post application/json ;;
esac
