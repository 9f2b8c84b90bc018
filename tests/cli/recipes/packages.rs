//! `format`, `lint` and `tests` use the tools that the nearest package has chosen, and no others.

use std::os::unix::fs::symlink;

use super::with_recipe;
use crate::support::Sandbox;
use crate::support::sandbox::lab_folder;

type Files<'a> = &'a [(&'a str, &'a str)];

fn project(recipe: &str, files: Files) -> Sandbox {
    let sandbox = with_recipe(recipe);
    for (path, content) in files {
        sandbox.write(path, content);
    }
    sandbox
}

/// All real tools are installed in `folder`, whether it has chosen them or not.
fn install_tools(sandbox: &Sandbox, folder: &str) {
    let tools = lab_folder().join("formatters");
    assert!(tools.exists(), "{} is missing: run scripts/test", tools.display());
    symlink(tools.join("node_modules"), sandbox.path(folder).join("node_modules")).unwrap();
    symlink(&tools, sandbox.path(folder).join(".venv")).unwrap();
}

/// A program that notes where and how it was called, and exits with `code`.
fn stand_in(sandbox: &Sandbox, path: &str, code: u8) {
    let (calls, root) = (sandbox.path("../calls"), sandbox.project.display());
    let note = format!("echo \"$PWD: ${{0##*/}} $*\" | sed 's|{root}|.|g' >>'{}'", calls.display());
    let path = if path.contains('/') { sandbox.path(path) } else { sandbox.bin.join(path) };
    sandbox.script(path, &format!("{note}\nexit {code}"));
}

fn calls(sandbox: &Sandbox) -> Vec<String> {
    if sandbox.exists("../calls") { sandbox.lines("../calls") } else { Vec::new() }
}

#[test]
fn javascript_is_formatted_by_the_nearest_choice() {
    const CODE: &str = "if(a){b('c')}\n";
    const BIOME: &str = "if (a) {\n\tb(\"c\");\n}\n";
    const PRETTIER: &str = "if (a) {\n  b(\"c\");\n}\n";
    const DPRINT: &str = "if (a) b(\"c\");\n";
    let prettier = ("package.json", r#"{"devDependencies": {"prettier": "3"}}"#);
    let dprint = r#"{"plugins": ["./node_modules/@dprint/typescript/plugin.wasm"]}"#;
    let cases: [(Files, &str); 8] = [
        (&[("package.json", r#"{"devDependencies": {"eslint-config-prettier": "9"}}"#)], CODE),
        (&[prettier, ("web/package.json", "{}")], PRETTIER),
        (&[(".prettierrc", "{}")], PRETTIER),
        (&[("biome.json", "{}")], BIOME),
        (&[prettier, ("biome.json", "{\"formatter\": {\n\"enabled\": false}}")], PRETTIER),
        (&[prettier, ("web/package.json", r#"{"dependencies": {"@biomejs/biome": "2"}}"#)], BIOME),
        (&[("biome.json", "{}"), ("web/.prettierrc", "{}")], PRETTIER),
        (&[prettier, ("dprint.json", dprint)], DPRINT),
    ];
    for (files, expected) in cases {
        let sandbox = project("format", files);
        install_tools(&sandbox, ".");
        sandbox.after_writing("web/my src/a.ts", CODE);
        assert_eq!(sandbox.read("web/my src/a.ts"), expected, "{files:?}");
    }
}

#[test]
fn python_is_formatted_by_ruff_or_black_from_the_packages_own_environment() {
    // Each setting is one that only its own tool follows.
    let ruff = "[tool.ruff.format]\nquote-style = 'single'\n";
    let black = "[tool.black]\nskip-string-normalization = true\n";
    for (settings, expected) in [
        ("[tool.isort]\nprofile = \"black\"\n".to_owned(), "a=['b',\"c\"]\n"),
        ("[dependency-groups]\ndev = [\"ruff>=0.1\"]\n".to_owned(), "a = [\"b\", \"c\"]\n"),
        (format!("{black}[tool.ruff.lint]\n"), "a = ['b', \"c\"]\n"),
        (format!("{black}{ruff}"), "a = ['b', 'c']\n"),
    ] {
        let sandbox = project("format", &[("api/pyproject.toml", &settings)]);
        install_tools(&sandbox, "api");
        stand_in(&sandbox, ".venv/bin/ruff", 0);
        sandbox.after_writing("api/src/a.py", "a=['b',\"c\"]\n");
        assert_eq!(sandbox.read("api/src/a.py"), expected, "{settings}");
    }
}

#[test]
fn a_rust_member_is_formatted_in_its_own_edition_or_the_one_it_inherits() {
    // Only 2015 takes the first as a name, and only the later ones take the second.
    let (old, new) = ("fn  async(){}", "async  fn a(){}");
    let root = "[package]\nedition = \"2015\"\n\n[workspace.package]\nedition = \"2021\"\n";
    for (edition, code, expected) in [
        ("edition.workspace = true", new, "async fn a() {}\n"),
        ("edition = { workspace = true }", new, "async fn a() {}\n"),
        ("edition = \"2018\"", new, "async fn a() {}\n"),
        ("edition = \"2015\"", old, "fn async() {}\n"),
        ("", old, "fn async() {}\n"),
    ] {
        let member = format!("[package]\n{edition}\n");
        let sandbox = project("format", &[("Cargo.toml", root), ("crates/a/Cargo.toml", &member)]);
        sandbox.link_rustfmt();
        sandbox.after_writing("crates/a/src/lib.rs", code);
        assert_eq!(sandbox.read("crates/a/src/lib.rs"), expected, "{edition}");
    }
}

#[test]
fn a_tool_that_is_installed_runs_only_once_it_is_chosen() {
    for (recipe, file, choice, call) in [
        ("format", "a.rs", ("Cargo.toml", ""), "rustfmt ./sub/a.rs"),
        ("format", "a.go", ("go.mod", ""), "gofmt -w ./sub/a.go"),
        ("format", "a.c", (".clang-format", ""), "clang-format -i ./sub/a.c"),
        ("format", "a.sh", (".editorconfig", "shell_variant = posix"), "shfmt -w ./sub/a.sh"),
        ("lint", "a.go", ("go.mod", ""), "go vet ./sub"),
        ("lint", "a.rb", ("Gemfile", "gem 'rubocop'"), "rubocop ./sub/a.rb"),
        ("lint", "a.sh", (".shellcheckrc", ""), "shellcheck --format=gcc ./sub/a.sh"),
    ] {
        // What lies above the project is no choice of its own.
        let sandbox = project(recipe, &[(&format!("../{}", choice.0), choice.1)]);
        stand_in(&sandbox, call.split(' ').next().unwrap(), 0);
        sandbox.after_writing(&format!("sub/{file}"), "");
        sandbox.write(format!("sub/{}", choice.0), choice.1);
        sandbox.after_writing(&format!("sub/{file}"), "");
        assert_eq!(calls(&sandbox), [format!("./sub: {call}")]);
    }
}

#[test]
fn the_findings_are_those_of_the_nearest_choice() {
    let eslint = ("eslint.config.mjs", "export default [{rules: {'no-debugger': 'error'}}];");
    let (js, py) = (("sub/a.js", "debugger;\n"), ("sub/a.py", "import os\n"));
    let cases: [(Files, _, _); 8] = [
        (&[], js, None),
        (&[], py, None),
        (&[eslint, ("biome.json", "{}")], js, Some("no-debugger")),
        (&[eslint, ("sub/biome.json", "{}")], js, Some("noDebugger")),
        (&[("biome.json", r#"{"linter": {"enabled": false}}"#)], js, None),
        (&[("package.json", r#"{"devDependencies": {"eslint": "10"}}"#)], js, None),
        (&[("sub/pyproject.toml", "[tool.ruff]\n")], py, Some("F401")),
        (&[("ruff.toml", "")], py, Some("F401")),
    ];
    for (files, (path, code), finding) in cases {
        let sandbox = project("lint", files);
        install_tools(&sandbox, ".");
        let answer = sandbox.after_writing(path, code);
        match finding {
            Some(finding) => answer.assert_blocks(finding),
            None => answer.assert_silent(),
        }
    }
}

#[test]
fn the_tests_that_run_are_those_of_each_changed_files_nearest_package_that_has_any() {
    let with_tests = r#"{"scripts": {"test": "vitest"}}"#;
    let files = [
        ("Makefile", "test:\n"),
        ("pnpm-lock.yaml", ""),
        ("my web/package.json", with_tests),
        ("my web/old/a.js", ""),
        ("apart/package.json", with_tests),
        ("apart/package-lock.json", ""),
        ("untested/package.json", "{}"),
        ("api/pytest.ini", ""),
        ("tool/go.mod", ""),
        ("crates/a/Cargo.toml", ""),
    ];
    let sandbox = project("tests", &files);
    for program in ["make", "pnpm", "npm", "go", "cargo", ".venv/bin/pytest"] {
        stand_in(&sandbox, program, 0);
    }
    sandbox.commit_all("Start");
    for (change, expected) in [
        ("touch 'my web/a.js' 'my web/old/b.js'", &["./my web: pnpm test"][..]),
        ("rm -r 'my web/old'", &["./my web: pnpm test"]),
        ("touch apart/a.js api/a.py", &["./apart: npm test", "./api: pytest -q"]),
        ("touch tool/a.go", &["./tool: go test ./..."]),
        ("touch crates/a/a.rs", &["./crates/a: cargo test --quiet"]),
        ("touch untested/a.js", &[".: make test"]),
    ] {
        sandbox.write("../calls", "");
        sandbox.at_prompt();
        sandbox.runs("s1", "./script", change);
        sandbox.at_stop().assert_silent();
        assert_eq!(calls(&sandbox), expected, "{change}");
    }
}

#[test]
fn one_red_package_sends_the_agent_back_and_only_once_if_it_was_red_before() {
    let check = "test:\n\t@grep -q good code || { echo error: bad code; false; }\n";
    for (before, is_sent_back_again) in [("bad", false), ("good", true)] {
        let files = [("a/Makefile", check), ("a/code", before), ("b/Makefile", check)];
        let sandbox = project("tests", &files);
        sandbox.commit_all("Start");
        sandbox.at_prompt();
        sandbox.after_writing("a/code", "worse");
        sandbox.after_writing("b/code", "good");
        sandbox.at_stop().assert_blocks("That was `make test` in ./a.");
        assert_eq!(sandbox.at_stop().decision() == "block", is_sent_back_again);
    }
}
