#!/bin/sh
# PreToolUse on Bash: has the user confirm.
jq 'select(.tool_input.command | test("risky"))
  | {hookSpecificOutput: {hookEventName: "PreToolUse", permissionDecision: "ask",
      permissionDecisionReason: "are-you-sure"}}'
