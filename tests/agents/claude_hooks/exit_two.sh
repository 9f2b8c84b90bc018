#!/bin/sh
# PreToolUse on Bash: blocks by its exit code.
command=$(jq -r .tool_input.command)
echo "$command" >>"$CLAUDE_PROJECT_DIR/../commands"
case $command in
  *forbidden*) echo "refused-by-exit-two" >&2 && exit 2 ;;
esac
