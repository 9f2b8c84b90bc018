#!/bin/sh
# Have a second model review each turn's edits.
# tenter: needs=trust timeout=600

# Name an agent here to have it review the work of all the others.
reviewer=$TENTER_AGENT

ask() {
  case $reviewer in
    claude) claude --tools '' -p "$1" ;;
    codex) codex exec --sandbox read-only "$1" ;;
    gemini | copilot | kimi | grok) "$reviewer" -p "$1" ;;
    qwen) qwen --approval-mode plan -p "$1" ;;
    droid) droid exec "$1" ;;
    cursor) cursor-agent -p "$1" ;;
    opencode | kilo) "$reviewer" run --agent plan "$1" ;;
    pi | omp) "$reviewer" --no-tools -p "$1" ;;
    hermes) hermes -z "$1" ;;
    *) echo "Name a reviewer in $0." >&2 && false ;;
  esac
}

# The reviewer's own turn comes here too. And two rounds are enough: models can disagree for ever.
[ -z "$TENTER_REVIEWING" ] && [ "$(tenter get attempt || echo 1)" -le 2 ] || exit 0
export TENTER_REVIEWING=1

changes=$(tenter get paths | while IFS= read -r file; do
  if git ls-files --error-unmatch -- "$file" >/dev/null 2>&1; then
    git diff --no-color HEAD -- "$file"
  elif ! git check-ignore --quiet -- "$file"; then
    git diff --no-color --no-index -- /dev/null "$file"
  fi
done 2>/dev/null | tenter get --hide | head -c 100000)
[ -n "$changes" ] || exit 0

review=$(ask "Review this change for bugs and security holes. Ignore style, and use no tools.
List each real problem, then end with a line that says VERDICT: PASS or VERDICT: FAIL.

$changes" </dev/null 2>"$TENTER_STATE_DIR/review-errors")

case $(printf '%s\n' "$review" | grep -Eo 'VERDICT: (PASS|FAIL)' | tail -n 1) in
  *PASS) printf '%s\n' "$review" ;;
  *FAIL)
    printf 'A reviewer found problems. Fix them, or explain why not.\n%s\n' "$review" >&2
    exit 1
    ;;
  # The agent cannot mend a reviewer that is down, so it is not sent back for that.
  *) echo "$reviewer gave no verdict: $review" && tail -n 20 "$TENTER_STATE_DIR/review-errors" ;;
esac
