#!/bin/sh
# A key does not leave its folder, even under its own name.
# tenter: reads=~/.{ssh,aws,gnupg}/ except=*.pub,~/.ssh/{config,known_hosts}
# blocks: cp ~/.ssh/id_ed25519 .
# passes: ssh -i ~/.ssh/id_ed25519 example.com

[ "$TENTER_MATCH" ] || exit 0
printf '%s\n' "$TENTER_MATCH may hold secrets, which stay in that folder." >&2
exit 1
