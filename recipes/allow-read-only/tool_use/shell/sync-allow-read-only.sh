#!/bin/sh
# Approve shell commands that only read the project.
# Any other is left to the agent's own rules.
# tenter: only-reads except=@secrets
# allows: git log --oneline | head -n 5
# allows: sed -n '1,9p;20,29p' README.md
# passes: sed -i s/a/b/ README.md
# passes: cat /etc/passwd

# As `tenter reply --allow` does, without starting a process.
[ -z "$TENTER_MATCH" ] || echo '{"allow":true}' >>"$TENTER_REPLY"
