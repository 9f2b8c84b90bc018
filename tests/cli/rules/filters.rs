use serde_json::json;

use super::project;
use crate::support::Sandbox;

/// What a script with these options gets in `$TENTER_MATCH`, or `-` if it does not start.
fn matched(sandbox: &Sandbox, options: &str, command: &str) -> String {
    sandbox.project_hook(
        "tool_use/sync-show.sh",
        &format!("# tenter: {options}\necho \"[${{TENTER_MATCH?}}]\" >>\"$HOME/notes\""),
    );
    assert_eq!(sandbox.before_command(command).decision(), "pass");
    let notes = sandbox.notes().join(",").replace(&format!("{}/", sandbox.project.display()), "");
    if notes.is_empty() { "-".to_owned() } else { notes[1..notes.len() - 1].to_owned() }
}

#[track_caller]
fn check(sandbox: &Sandbox, rows: &[(&str, &str, &str)]) {
    let got = rows.iter().map(|(options, command, expected)| {
        (options, command, expected, matched(sandbox, options, command))
    });
    let wrong: Vec<_> = got.filter(|(.., expected, got)| got != *expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
#[rustfmt::skip]
fn runs_matches_a_command_however_it_is_spelled() {
    let (push, force, install) = ("runs='git push'", "runs='git push {-f,--force}'", "runs=\"npm \
        install, npm ci\"");
    check(&project(), &[
        (push, "make && /usr/bin/git -C d --no-pager push origin", "/usr/bin/git -C d --no-pager \
            push origin"),
        // A Mac's disk finds a program in any case, also one that Tenter does not know.
        (push, "GIT push", "GIT push"),
        ("runs=deploy", "Deploy now", "Deploy now"),
        (push, "sudo env A=1 bash -lc 'git push'", "git push"),
        (push, "for a in pull push; do git $a; done", "git push"),
        (push, "git -C push status; git commit -m push; git --no-pager log push; echo git \
            push", "-"),
        (force, "git push -uf origin", "git push -uf origin"),
        (force, "git push origin main --forc", "git push origin main --forc"),
        (force, "git push --force-with-lease; git push -o -f; git push -- -f", "-"),
        ("runs='git checkout -f'", "git checkout -bfix", "-"),
        ("runs='rm -rf'", "rm -f a -r", "rm -f a -r"),
        (install, "npm --prefix web install", "npm --prefix web install"),
        (install, "npm --unknown x i; npx -y npm@10 ci", "npm --unknown x i,npm@10 ci"),
        (install, "pnpm install; npm run install; npm test", "-"),
        ("runs=pytest", "uv run --with x pytest -q", "pytest -q"),
        ("runs='pip install'", "python3 -m pip install x; pip3 install y", "pip install x,pip3 \
            install y"),
        ("runs='terraform destroy'", "aws-vault exec prod -- terraform destroy", "terraform \
            destroy"),
        ("runs='gcloud ** delete'", "ssh box gcloud sql instances delete x", "gcloud sql \
            instances delete x"),
        // It could hide a match.
        (push, "git $ACTION", ""),
        (push, "git push 'never closed", ""),
        (install, "pnpm $ACTION; cat $FILE", "-"),
    ]);
}

#[test]
#[rustfmt::skip]
fn paths_are_compared_as_the_file_system_would() {
    let sandbox = project();
    sandbox.shell("mkdir tests gen; touch tests/t.pem k.pem gen/x; ln -s ../k.pem tests/l.pem; ln \
        -s k.pem harmless; ln -s gen alias");
    // This folder is found in either case, like one on a disk that ignores case.
    sandbox.shell("mkdir loose; [ -e LOOSE ] || ln -s loose LOOSE");
    let in_other_case = if sandbox.exists("K.PEM") { "K.PEM" } else { "-" };
    let keys = "reads=*.pem except=tests/";
    check(&sandbox, &[
        (keys, "cat k.pem tests/t.pem a", "k.pem"),
        (keys, "cat tests/t.pem; ls k.pem; touch n.pem", "-"),
        (keys, "cat K.PEM", in_other_case),
        (keys, "cat tests/l.pem harmless", "tests/l.pem,harmless"),
        (keys, "cat \"$DIR\"/k.pem", ""),
        (keys, "cat loose/K.PEM", "loose/K.PEM"),
        ("writes=gen/", "cd gen; echo >n", "gen/n"),
        ("writes=gen/", "touch alias/n", "alias/n"),
        ("writes=alias/", "touch gen/n", "gen/n"),
        ("writes=gen/", "cat gen/x; cp gen/x .; rm alias", "-"),
        ("writes=gen/", "rm -r ../project", "gen"),
        ("deletes=*.py", "rm -r d gen", "d/e.py"),
        ("deletes=*.py except=d/", "rm -r d; sed -i s/a/b/ c.py", "-"),
        ("runs=make reads=a", "make; cat a", "make,a"),
        ("runs=cat match=b", "cat a", "-"),
    ]);
}

#[test]
fn an_approval_counts_only_for_a_call_that_the_filters_cover() {
    let sandbox = project();
    sandbox.project_hook(
        "tool_use/sync-ok.sh",
        "# tenter: runs='cargo test,uv run pytest' writes=d/\ntenter reply --allow",
    );
    for command in [
        "cargo test",
        "cargo test -p x -- --nocapture 2>&1 && cargo test 2>/dev/null",
        "uv run pytest -q",
    ] {
        assert_eq!(sandbox.before_command(command).decision(), "allow", "{command}");
    }
    for command in [
        "cargo test; rm a",
        "./cargo test",
        "sudo cargo test",
        "RUSTC=x cargo test",
        "cargo test >a",
        "cargo --config x test",
        "cargo test $(rm a)",
        "cargo $X",
        "cargo +nightly test",
        "cargo test | sh",
        "touch d/n",
        "uv run pytest; pytest",
    ] {
        sandbox.before_command(command).assert_passed_by("sync-ok.sh");
    }
    sandbox.tenter(&["test", "tool_use", "--command", "cargo test | sh"]).ok().matches_snapshot();
    sandbox.shell("ln -s ../a d/link");
    assert_eq!(sandbox.before_file_tool("Write", "d/n").decision(), "allow");
    sandbox.before_file_tool("Write", "d/link").assert_passed_by("sync-ok.sh");
}

#[test]
fn a_mistyped_filter_is_named_with_its_line_and_in_the_agent() {
    for options in [
        "run=npm",
        "runs=git push",
        "runs='a | b'",
        "reads=[a",
        "writes=*.{c,h",
        "reads=@credential",
        "deletes=$HOME/x",
        "payload=file",
    ] {
        let sandbox = Sandbox::with_live_tree();
        sandbox.project_hook("tool_use/sync-a.sh", &format!("# A gate.\n# tenter: {options}"));
        sandbox.tenter(&["list", "--check"]).exits(1).matches_snapshot();
        assert!(sandbox.before_command("ls").notice().contains("sync-a.sh: line 3"), "{options}");
    }
}

#[test]
fn everyday_downloads_and_deletions_start_no_script_that_is_after_the_others() {
    let (code, whole) = ("code-from=curl", "deletes=/** except=@contents");
    check(
        &project(),
        &[
            (code, "curl -s x | sh", "curl -s x"),
            (code, "bash <(curl x); curl y", "curl x"),
            (code, "curl -s x | jq .", "-"),
            (code, "wget x | sh", "-"),
            (whole, "rm -rf build .cache/* sub/.git", "-"),
            (whole, "rm -rf .git/objects", ".git/objects"),
            (whole, "rm -rf *", "*"),
        ],
    );
}

#[test]
fn payload_stdin_keeps_the_call_out_of_the_arguments() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook(
        "tool_use/a.sh",
        "# tenter: payload=stdin runs=ls\necho \"$4 $(jq -r .tool.command) $TENTER_MATCH\" \
         >>\"$HOME/notes\"",
    );
    sandbox.before_command("pwd; ls");
    assert_eq!(sandbox.wait_for_notes(1), ["{} pwd; ls ls"]);
}

#[test]
fn filters_apply_to_a_payload_of_the_users_own() {
    let sandbox = project();
    sandbox.project_hook("tool_use/sync-no.sh", "# tenter: runs=npm\nexit 1");
    for (command, code) in [("npm i", 1), ("ls", 0)] {
        let data = json!({"tool": {"kind": "shell", "command": command}}).to_string();
        sandbox.tenter(&["test", "tool_use", "--data", &data]).exits(code);
    }
}

#[test]
fn except_runs_covers_a_copy_that_reads_would_match() {
    let copy = "cp c.py other.txt";
    check(&project(), &[("reads=*.py", copy, "c.py"), ("reads=*.py except-runs=cp", copy, "-")]);
}
