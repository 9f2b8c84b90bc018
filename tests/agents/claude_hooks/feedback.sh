#!/bin/sh
# PostToolUse on Edit and Write: tells the model about the file.
echo "feedback-on-$(basename "$(jq -r .tool_input.file_path)")" >&2
exit 2
