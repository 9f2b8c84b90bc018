#!/bin/sh
# Ask before an edit skips a test, or silences a linter or a type checker.
# tenter: adds='@(pytest\.mark\.(skip|xfail)|unittest\.(skip|expectedFailure)|Disabled|Ignore\b)'
# tenter: adds='\b(pytest\.(skip|xfail)|self\.skipTest|t\.Skip\w*|XCTSkip)\(|#\[ignore'
# tenter: adds='\b((it|test|describe)\.(skip|only|todo)|xit|xtest|xdescribe)\s*[(.]'
# tenter: adds='#\s*(noqa|type:\s*ignore|(ruff|flake8):\s*noqa|(pyright|mypy):\s*ignore|nosec)'
# tenter: adds='(pylint|rubocop|swiftlint):\s*disable|shellcheck disable|//\s*(nolint|NOLINT)'
# tenter: adds='(eslint|oxlint)-disable|biome-ignore|@ts-(ignore|nocheck|expect-error)'
# tenter: adds='#!?\[(allow|expect)\(|@SuppressWarnings|@Suppress\(|#pragma warning disable'
# tenter: except=*.md,@scratch
# asks: sed -i 's/$/  # noqa/' app.py
# passes: grep -rn '# noqa' .

# Of a shell line, Tenter knows only that it writes a file and spells out such a line.
[ "$TENTER_MATCH" ] || [ "$TENTER_TOOL" = shell ] || exit 0
printf '%s\n' "This skips a test or silences a checker:" "${TENTER_MATCH:-$TENTER_COMMAND}" |
  head -n 9 | tenter reply --ask -
