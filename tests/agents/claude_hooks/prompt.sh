#!/bin/sh
# UserPromptSubmit: plain output is context.
echo "context-for-$(jq -r .prompt | cut -d ' ' -f 1)"
