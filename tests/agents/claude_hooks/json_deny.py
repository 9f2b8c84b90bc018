"""PreToolUse on Edit and Write: denies in JSON, and exits 0."""

import json
import sys

call = json.load(sys.stdin)
if call["tool_input"]["file_path"].endswith(".lock") and "pinned" in call["tool_input"]["content"]:
    answer = {
        "hookEventName": call["hook_event_name"],
        "permissionDecision": "deny",
        "permissionDecisionReason": "refused-in-json",
    }
    print(json.dumps({"hookSpecificOutput": answer}))
