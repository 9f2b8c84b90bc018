//! The log of runs.

use crate::scene::{assert_has, until};
use crate::support::{Sandbox, wait_for};

const LOG: &str = ".tenter/sessions/s1/hooks.log";

#[test]
fn a_run_is_logged_with_all_its_output_its_exit_code_and_its_duration() {
    let sandbox = Sandbox::with_live_tree();
    sandbox
        .project_hook("tool_use/shell/sync-a.sh", r"echo one; printf 'two\377\033[2J' >&2; exit 3");
    sandbox.before_command("ls");

    let numbers = regex_lite::Regex::new(r"^\S+Z|\[\d+\]|\d+ ms").unwrap();
    let lines: Vec<String> =
        sandbox.lines(LOG).iter().map(|line| numbers.replace_all(line, "#").into_owned()).collect();
    let expected =
        ["start: tool_use/shell/sync-a.sh", "out: one", "err: two\u{fffd}␛[2J", "end: exit 3 (#)"];
    assert_eq!(lines, expected.map(|rest| format!("# tool_use sync sync-a.sh# {rest}")));
}

#[test]
fn each_tree_has_its_own_log_and_git_sees_none() {
    let sandbox = Sandbox::new();
    for event in ["tool_use", "deploy"] {
        sandbox.user_hook(&format!("{event}/sync-a.sh"), "echo user");
        sandbox.project_hook(&format!("{event}/sync-a.sh"), "echo tenter");
        sandbox.script(format!(".scorpiox/hooks/{event}/sync-a.sh"), "echo scorpiox");
    }
    sandbox.shell("git add -A; git commit -qm hooks; tenter trust; tenter emit deploy");
    sandbox.before_command("ls").assert_silent();

    for (base, word) in [
        (sandbox.state(""), "user"),
        (sandbox.path(".tenter"), "tenter"),
        (sandbox.path(".scorpiox"), "scorpiox"),
    ] {
        for log in ["sessions/s1/hooks.log", "hooks/logs/hook.log"] {
            let text = sandbox.read(base.join(log));
            assert!(
                text.matches(" out: ").count() == 1 && text.contains(&format!("out: {word}")),
                "{log}: {text}"
            );
        }
    }
    assert_eq!(sandbox.shell("git status --porcelain"), "");
}

#[test]
fn async_output_is_logged_while_the_script_runs_and_logs_follows_it() {
    let sandbox = Sandbox::with_live_tree();
    for name in ["a", "b"] {
        sandbox.project_hook(
            &format!("tool_use/{name}.sh"),
            &format!("echo from-{name}; {}", until("go")),
        );
    }
    let follower = sandbox.tenter_with(&["logs", "-f", "--json"]).spawn();
    sandbox.before_command("ls");

    wait_for("both lines", || follower.stdout().matches("from-").count() == 2);
    for line in follower.stdout().lines().filter(|line| line.contains("from-")) {
        let entry: serde_json::Value = serde_json::from_str(line).unwrap();
        assert_eq!(format!("{}.sh", &entry["text"].as_str().unwrap()[5..]), entry["script"]);
        assert_eq!(entry["mode"], "async");
    }
    sandbox.write(sandbox.home.join("go"), "");
    wait_for("both ends", || follower.stdout().matches("exit 0").count() == 2);
}

#[test]
fn logs_shows_the_last_lines_or_one_sessions() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.tenter(&["logs"]).ok().matches_snapshot();
    sandbox.project_hook("deploy/sync-a.sh", "echo in-$2");
    for session in ["one", "two"] {
        sandbox.tenter(&["emit", "deploy", "--session", session]).ok();
    }
    sandbox.tenter(&["logs"]).ok().saying(&["in-one", "in-two"]);
    assert_eq!(sandbox.tenter(&["logs", "-n", "2"]).ok().stdout.lines().count(), 2);
    assert!(!sandbox.tenter(&["logs", "--session", "one"]).ok().saying(&["in-one"]).says("in-two"));
}

#[test]
fn a_flood_is_cut_in_the_log_and_in_the_reason_keeping_both_ends() {
    for flood in [
        "yes | head -n 3000000",
        "head -c 20000000 /dev/zero | tr '\\0' x",
        "yes \"$(seq -s, 30)\" | head -n 200000",
    ] {
        let sandbox = Sandbox::with_live_tree();
        sandbox.project_hook(
            "tool_use/sync-a.sh",
            &format!("echo first; {flood}; echo; echo last; exit 1"),
        );

        let answer = sandbox.before_command("ls");

        let reason = answer.reason();
        assert!(
            reason.starts_with("sync-a.sh: first")
                && reason.ends_with("last")
                && reason.chars().count() <= 8000
        );
        let log = sandbox.read(LOG);
        assert_has(&log, &["out: first", "bytes cut", "out: last", "end: exit 1"]);
        let logged: usize =
            log.lines().filter_map(|line| Some(line.split_once(" out: ")?.1.len())).sum();
        assert!(logged <= 1 << 20, "{flood}: {logged} bytes");
    }
}

#[test]
fn a_gate_that_floods_without_end_meets_its_time_limit() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", "# tenter: timeout=0.5\nyes >&2 & yes");
    sandbox.before_command("ls").assert_blocks("timed out");
}
