#!/bin/sh
# Send alerts to a webhook, Slack or Discord, or to your phone by ntfy.
# tenter: timeout=60
# Next: put the address in ~/.config/tenter/webhook-url, where no project can commit it.

file=${XDG_CONFIG_HOME:-$HOME/.config}/tenter/webhook-url
url=$(LC_ALL=C tr -cd '!#-[]-~' 2>/dev/null <"$file")
if [ -z "$url" ]; then
  echo "Nothing was sent: put the address in $file." >&2
  exit 1
fi

# The address is a secret, so it is kept out of the arguments, which other users can see.
post() {
  curl --silent --show-error --fail --max-time 15 --retry 2 --data-binary @- \
    --header "Content-Type: $1" --config /dev/fd/3 3<<END
url = "$url"
END
}

title=$(tenter get --brief --json title) body=$(tenter get --brief --json body)
text="${title%\"}\\n${body#\"}"
case $url in
  *ntfy*)
    printf '%s\n%s' "$(tenter get --brief title)" "$(tenter get --brief body)" | post text/plain ;;
  *slack* | */services/T*)
    printf '{"text":%s}' "$text" | sed 's/&/\&amp;/g; s/</\&lt;/g; s/>/\&gt;/g' |
      post application/json ;;
  *discord* | */api/webhooks/[0-9]*)
    printf '{"content":%s,"allowed_mentions":{"parse":[]}}' "$text" | post application/json ;;
  *) tenter get --brief | post application/json ;;
esac
