//! Approvals add up, and the filters `only-reads` and `has-secret`.

use serde_json::json;

use crate::support::Sandbox;

#[track_caller]
fn check(sandbox: &Sandbox, rows: &[(&str, &str)]) {
    let wrong =
        rows.iter().filter(|(verdict, line)| sandbox.before_command(line).decision() != *verdict);
    assert_eq!(wrong.collect::<Vec<_>>(), [&("", ""); 0]);
}

#[test]
fn a_line_is_approved_if_each_of_its_commands_is() {
    let sandbox = Sandbox::new();
    sandbox.shell(
        "tenter rule tests --allow --runs 'cargo test'; tenter rule lint --allow --runs 'cargo \
         clippy'
        tenter rule push --ask --runs 'git push'; mkdir web; touch .env a.rs",
    );
    check(&sandbox, &[("allow", "cargo clippy && cargo test"), ("pass", "cargo test | tail")]);
    sandbox.shell("tenter recipe add allow-read-only");
    let rows = [
        ("allow", "cargo test 2>&1 | tail -n 5"),
        ("allow", "cd web && timeout 60 cargo test; cargo clippy | grep -c error; wc -l ../*.rs"),
        ("pass", "cargo test | tee log"),
        ("pass", "cargo test | tail >log"),
        ("pass", "cargo test; tail /etc/passwd"),
        ("pass", "cargo test; cat .env"),
        ("pass", "cd /etc && cargo test"),
        ("pass", "cargo test && cargo build | tail"),
        ("pass", "RUSTC=./x cargo test | tail"),
        ("pass", "cargo test $(cat a.rs) | tail"),
        ("pass", "cargo test * | tail"),
        ("ask", "cargo test | tail; git push"),
    ];
    check(&sandbox, &rows);
}

#[test]
fn an_option_with_a_value_approves_no_other_value() {
    let sandbox = Sandbox::new();
    sandbox.shell("tenter rule dev --allow --runs 'deploy --stage=dev'");
    let rows = [
        ("allow", "deploy --stage=dev"),
        ("allow", "deploy --stage dev"),
        ("pass", "deploy --stage=live"),
        ("pass", "deploy --stage live --from dev"),
    ];
    check(&sandbox, &rows);
}

#[test]
fn only_a_gate_that_approves_counts_for_the_commands_that_only_read() {
    let sandbox = Sandbox::new();
    sandbox
        .shell("tenter rule tests --allow --runs 'cargo test'; tenter rule r --block --only-reads");
    check(&sandbox, &[("pass", "cargo test | tail"), ("block", "ls"), ("pass", "ls /etc")]);
    sandbox.before_file_tool("Read", "a").assert_blocks("sync-r.sh");
    sandbox.before_file_tool("Read", "../a").assert_silent();
    sandbox.before_file_tool("Write", "a").assert_silent();
}

#[test]
fn a_program_is_not_read_only_where_the_project_could_steer_it() {
    let sandbox = Sandbox::new();
    sandbox.shell(
        "tenter recipe add allow-read-only; echo 'channel = \"stable\"' >rust-toolchain.toml",
    );
    check(&sandbox, &[("allow", "cargo pkgid")]);
    sandbox.write(".cargo/config.toml", "build.rustc = './mine'");
    check(&sandbox, &[("pass", "cargo pkgid")]);
}

#[test]
fn has_secret_starts_a_script_only_for_a_prompt_or_an_output_that_holds_one() {
    let sandbox = Sandbox::new();
    sandbox.shell("tenter rule keys --block --has-secret; echo API_KEY=dummy-v4lue-77 >.env");
    sandbox.project_hook(
        "tool_result/sync-a.sh",
        "# tenter: has-secret\necho \"$TENTER_MATCH\" >>../seen",
    );
    let prompt = |text| sandbox.claude_sends("UserPromptSubmit", json!({"prompt": text}));
    prompt("use dummy-v4lue-77").assert_blocks("sync-keys.sh");
    prompt("use the key").assert_silent();

    sandbox.write("deep/down/.env", "DB_PASSWORD=dummy-0ther-88");
    for output in ["nothing here", "dummy-0ther-88", "dummy-v4lue-77"] {
        let (input, response) = (json!({"command": "./show"}), json!({"stdout": output}));
        let result = json!({"tool_name": "Bash", "tool_input": input, "tool_response": response});
        sandbox.claude_sends("PostToolUse", result);
    }
    assert_eq!(sandbox.lines("../seen"), ["DB_PASSWORD", "API_KEY"]);
}

#[test]
fn a_rule_takes_what_would_be_lost() {
    let sandbox = Sandbox::new();
    sandbox.shell(
        "git commit -qm one --allow-empty; git checkout -qb wip/a; git commit -qm two --allow-empty
        git checkout -q main; mkdir data; echo 1 >data/a.csv; echo 2 >data/b.txt
        tenter rule tables --block --loses '*.csv'; tenter rule branches --ask --loses 'wip*'",
    );
    let rows = [("block", "rm -r data"), ("pass", "rm data/b.txt"), ("ask", "git branch -D wip/a")];
    check(&sandbox, &rows);
}
