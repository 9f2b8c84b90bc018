#!/bin/sh
# Ask before an edit deletes or skips a test, removes an assertion, or silences a checker.
# This part sees what goes. Its neighbour sees what is added.
# tenter: removes='^\s*((async )?def test|func Test|#\[(\w+::)?test|@Test|\[(Test|Fact|Theory)\])'
# tenter: removes='^\s*(it|test|describe)(\.each)?\s*[(`"\x27]'
# tenter: removes='^\s*(await |self\.)?(assert([_A-Z]\w*)?|expect|XCTAssert\w*)\s*[(!. ]'
# tenter: removes='^\s*(require\.[A-Z]|Assert\w*\.|t\.(Error|Fatal)|with pytest\.raises)'
# tenter: deletes=test_*.py,*_test.{go,py},*.{test,spec}.*,*_spec.rb,*Test.java,./**/tests/**/*.rs
# tenter: except=*.md,@own,@scratch,**/{node_modules,.venv,dist,build,target}/
# tenter: except-runs="mv,git mv"
# passes: mv tests/test_login.py tests/test_session.py

[ "$TENTER_MATCH" ] || exit 0
printf '%s\n' "This takes a test or an assertion away:" "$TENTER_MATCH" | head -n 9 |
  tenter reply --ask -
