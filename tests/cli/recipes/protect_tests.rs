//! The recipe `protect-tests`.

use serde_json::json;

use super::with_recipe;

#[test]
fn it_asks_before_an_edit_weakens_the_tests_or_silences_a_checker() {
    let sandbox = with_recipe("protect-tests");
    let rows = [
        ("ask", "test_a.py", "def test_login():\n    pass\n", ""),
        ("ask", "test_a.py", "    assert total == 3\n", "    assert True\n"),
        ("ask", "test_a.py", "        self.assertEqual(a, b)\n", ""),
        ("ask", "test_a.py", "def test_a():\n", "@pytest.mark.skip\ndef test_a():\n"),
        ("ask", "a.rs", "    #[test]\n    fn a() {}\n", ""),
        ("ask", "a.rs", "    assert_eq!(a, b);\n", "    // assert_eq!(a, b);\n"),
        ("ask", "a.rs", "#[test]\n", "#[test]\n#[ignore]\n"),
        ("ask", "a.rs", "fn a() {}\n", "#[allow(dead_code)]\nfn a() {}\n"),
        ("ask", "a.test.ts", "  it('works', () => {\n", "  it.skip('works', () => {\n"),
        ("ask", "a.test.ts", "  await expect(a).resolves.toBe(1);\n", ""),
        ("ask", "a.ts", "call(a);\n", "// @ts-ignore\ncall(a);\n"),
        ("ask", "a.ts", "call(a);\n", "call(a); // eslint-disable-line\n"),
        ("ask", "a_test.go", "\trun()\n", "\tt.Skip(\"later\")\n\trun()\n"),
        ("ask", "a_test.go", "\t\tt.Fatalf(\"no\")\n", ""),
        ("ask", "a.py", "import os\n", "import os  # noqa: F401\n"),
        ("ask", "a.py", "a = b\n", "a = b  # type: ignore\n"),
        ("pass", "test_a.py", "def test_a():\n", "def test_b():\n    assert b\n\ndef test_a():\n"),
        ("pass", "test_a.py", "    a = 1\n    assert a\n", "    a = 2\n    assert a\n"),
        ("pass", "a.py", "import os  # noqa\nb = 1\n", "import os  # noqa\nb = 2\n"),
        ("pass", "a.py", "import os  # noqa\n", "import os\n"),
        ("pass", "a.py", "expected = 1\nassertions = 2\n", "expected = 2\n"),
        ("pass", "a.rs", "    let a = b\n        .expect(\"there\");\n", "    let a = b?;\n"),
        ("pass", "README.md", "Run it.\n", "Never write `# noqa`.\n"),
    ];
    let wrong = rows.iter().filter(|(verdict, file, old, new)| {
        let path = sandbox.write(file, format!("first\n{old}last\n"));
        let input = json!({"file_path": path, "old_string": old, "new_string": new});
        let call = json!({"tool_name": "Edit", "tool_input": input});
        sandbox.claude_sends("PreToolUse", call).decision() != *verdict
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [&rows[0]; 0]);
}

#[test]
fn it_sees_what_a_command_spells_out() {
    let sandbox = with_recipe("protect-tests");
    for file in ["tests/test_a.py", "tests/__pycache__/a.pyc", "node_modules/a/a.test.js"] {
        sandbox.write(file, "def test_a():\n    assert a\n");
    }
    sandbox.turn("echo 'def test_own(): pass' >tests/test_own.py");
    for (verdict, line) in [
        ("pass", "rm tests/test_own.py"),
        ("ask", "rm tests/test_a.py"),
        ("ask", "git rm -r tests"),
        ("ask", "sed -i '1i @pytest.mark.skip' tests/test_a.py"),
        ("pass", "cat >>tests/test_a.py <<EOF\ndef test_b():\n    assert b\nEOF"),
        ("pass", "git mv tests/test_a.py tests/test_b.py"),
        ("pass", "rm -rf node_modules tests/__pycache__ test_repro.py"),
        ("pass", "grep -rn 'pytest.mark.skip' tests"),
    ] {
        assert_eq!(sandbox.before_command(line).decision(), verdict, "{line}");
    }
}
