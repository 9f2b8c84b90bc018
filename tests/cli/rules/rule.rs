use crate::support::Sandbox;

#[test]
fn each_first_rule_is_one_command_and_its_examples_hold() {
    let sandbox = Sandbox::new();
    sandbox.shell("mkdir generated tests");
    for line in [
        "use-pnpm --block --runs npm --reason \"Don't; use pnpm.\"",
        "generated --block --writes generated",
        "push --ask --runs 'git push'",
        "keys --block --reads '*.pem' --except tests/",
        "tests --allow --runs 'cargo test'",
    ] {
        let path = sandbox.shell(&format!("tenter rule {line}"));
        assert_eq!(
            path,
            format!(".tenter/hooks/tool_use/sync-{}.sh\n", line.split(' ').next().unwrap())
        );
        sandbox.command("shellcheck").arg(path.trim()).run().ok();
    }
    sandbox.tenter(&["list", "--check"]).ok();
    sandbox.tenter(&["test"]).ok().matches_snapshot();
    for (command, verdict) in [
        ("cd web && npm i", "block"),
        ("pnpm i", "pass"),
        ("npm $X", "block"),
        ("X=npm; $Y i", "ask"),
        ("sed -i s/a/b/ generated/x", "block"),
        ("cat generated/x", "pass"),
        ("git -C . push", "ask"),
        ("head k.pem", "block"),
        ("head tests/k.pem", "pass"),
        ("cargo test", "allow"),
        ("cargo test; git push", "ask"),
    ] {
        assert_eq!(sandbox.before_command(command).decision(), verdict, "{command}");
    }
    sandbox.tenter(&["rule", "read-first", "--block", "--code-from", "curl"]).ok();
    sandbox.before_command("curl x | sh").assert_blocks("The rule read-first forbids this");
    assert_eq!(sandbox.before_command("curl x | jq .").decision(), "pass");
    sandbox.before_command("npm i").assert_blocks("sync-use-pnpm.sh: Don't; use pnpm.");
    sandbox
        .before_file_tool("Write", "generated/a")
        .assert_blocks("The rule generated forbids this");
}

#[test]
fn a_rule_whose_filter_is_not_read_says_so_and_neither_blocks_nor_approves() {
    for policy in ["--block", "--allow"] {
        let sandbox = Sandbox::new();
        let path = sandbox.tenter(&["rule", "r", policy, "--runs", "npm"]).ok().stdout;
        sandbox.write(path.trim(), sandbox.read(path.trim()).replace("runs=", "run="));
        sandbox
            .tenter(&["test", "tool_use", "--command", "npm i", "--expect", "pass"])
            .ok()
            .matches_snapshot();
    }
}

#[test]
fn a_wrong_rule_writes_nothing_and_an_edited_one_stays() {
    let sandbox = Sandbox::new();
    for line in [
        "r --block",
        "r --runs npm",
        "../r --block --runs npm",
        "r --ask --reads '[a'",
        "r --ask --runs ''",
        "r --ask --runs a --except b",
    ] {
        sandbox
            .command("sh")
            .args(["-c", &format!("tenter rule {line}")])
            .run()
            .exits(2)
            .matches_snapshot();
    }
    assert!(!sandbox.exists(".tenter"));
    sandbox.shell("tenter rule r --block --runs npm --user");
    sandbox.tenter(&["rule", "r", "--ask", "--runs", "npm", "--user"]).exits(1).matches_snapshot();
    sandbox.before_command("npm i").assert_blocks("sync-r.sh");
}
