#!/bin/sh
# Stop: sends the agent back once.
active=$(jq .stop_hook_active)
echo "$active" >>"$CLAUDE_PROJECT_DIR/../stops"
[ "$active" = true ] || jq -n '{decision: "block", reason: "one-more-thing"}'
