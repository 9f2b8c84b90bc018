//! `status`, `watch`, `wait` and `resume`.

use std::fs;

use serde_json::{Value, json};

use super::{ASKING, TURN, WORKING, configure, send};
use crate::support::status::word;
use crate::support::{Sandbox, wait_for};

#[test]
fn status_lists_the_most_urgent_first_with_the_promised_fields() {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["status"]).ok().matches_snapshot();
    assert_eq!(sandbox.tenter(&["status", "--json"]).ok().json(), json!([]));
    send(&sandbox, "ended", &["SessionStart-startup", "SessionEnd-other"]);
    send(&sandbox, "working", &WORKING);
    send(&sandbox, "finished", &TURN);
    send(&sandbox, "failed", &["UserPromptSubmit", "StopFailure-rate_limit"]);
    send(&sandbox, "asking", &ASKING);
    let rows = sandbox.statuses().wait_for(&["permission", "api", "finished", "working", "done"]);
    let fields: Vec<&str> = rows[0].as_object().unwrap().keys().map(String::as_str).collect();
    assert_eq!(
        fields.join(" "),
        "id agent session host pane pid cwd status reason detail task since seen guarded \
         unguarded gates source request blocked"
    );
    assert_eq!(
        rows.iter().map(|row| row["status"].as_str().unwrap()).collect::<Vec<_>>(),
        ["needs-input", "error", "needs-input", "running", "done"]
    );
    assert_eq!(rows[0]["detail"], "Allow: touch a.txt?");
    let table = sandbox.tenter(&["status"]).ok().stdout;
    let first = table.lines().nth(1).unwrap();
    assert!(
        first.contains("claude  project")
            && first.contains("needs-input (permission)")
            && first.ends_with("Allow: touch a.txt?"),
        "{table}"
    );
    sandbox.tenter(&["off"]).ok();
    assert!(sandbox.tenter(&["status"]).ok().stdout.contains("Tenter is off"));
}

#[test]
fn a_gate_shows_as_checking_and_a_turn_that_never_passes_as_gave_up() {
    let sandbox = Sandbox::new();
    sandbox.user_hook(
        "agent_complete/sync-tests.sh",
        "tenter status --json >> \"$HOME/during\"; echo red >&2; exit 1",
    );
    send(&sandbox, "s", &TURN);
    assert!(sandbox.read(sandbox.home.join("during")).contains("\"checking\""));
    assert_eq!(
        sandbox.statuses().wait_for(&["working"])[0]["detail"],
        "sync-tests.sh failed, try 1 of 5"
    );
    send(&sandbox, "s", &["Stop-stop_hook_active"; 4]);
    assert_eq!(sandbox.statuses().wait_for(&["gave-up"])[0]["detail"], "sync-tests.sh: red");
}

#[test]
fn a_dialog_stays_while_a_subagent_s_tool_finishes() {
    let sandbox = Sandbox::new();
    send(&sandbox, "s", &ASKING);
    send(
        &sandbox,
        "s",
        &["PreToolUse-Bash-subagent", "PostToolUse-Bash-subagent", "PostToolUse-Write"],
    );
    assert_eq!(sandbox.statuses().words(), ["permission"]);
    let mut done = sandbox.payload("claude", "PostToolUse-Bash");
    (done["session_id"], done["tool_input"]["command"]) = ("s".into(), "touch a.txt".into());
    sandbox.hook("claude", &done).ok();
    assert_eq!(sandbox.statuses().words(), ["working"]);
}

#[test]
fn with_reports_off_scripts_run_and_hooks_say_nothing_of_status() {
    let sandbox = Sandbox::new();
    configure(&sandbox, "reports = false\n");
    sandbox.record_event("agent_complete");
    send(&sandbox, "s", &TURN);
    sandbox.tenter(&["notify", "--session", "p", "--status", "error"]).ok();
    sandbox.wait_until_fired("agent_complete", 1);
    assert_eq!(sandbox.statuses().words(), [""; 0]);
}

#[test]
fn a_mistake_in_the_settings_is_named_and_switches_no_gate_off() {
    let sandbox = Sandbox::new();
    configure(&sandbox, "reports = true\n[alerts]\ndelay = \"soon\"\n");
    sandbox.user_hook("tool_use/sync-no.sh", "exit 1");
    let answer = sandbox.hook("claude", &sandbox.payload("claude", "PreToolUse-Bash")).ok();
    assert!(answer.says("\"deny\"") && answer.says("config.toml:3"), "{answer}");
    assert!(
        sandbox
            .tenter(&["status"])
            .ok()
            .stderr
            .contains("config.toml:3: `delay`: \"soon\" is not a length of time")
    );
}

#[test]
fn watch_prints_what_is_and_then_each_change_once() {
    let sandbox = Sandbox::new();
    send(&sandbox, "s", &["SessionStart-startup"]);
    let watch = sandbox.tenter_with(&["watch", "--json"]).spawn();
    let seen = || {
        watch
            .stdout()
            .lines()
            .map(|line| word(&serde_json::from_str::<Value>(line).unwrap()).to_owned())
            .collect::<Vec<_>>()
    };
    wait_for("the first line", || seen() == ["ready"]);
    send(
        &sandbox,
        "s",
        &[
            "UserPromptSubmit",
            "PermissionRequest-Bash",
            "Notification-permission_prompt",
            "Stop",
            "SessionEnd-other",
        ],
    );
    wait_for("the last line", || seen().last().is_some_and(|word| word == "done"));
    assert_eq!(seen(), ["ready", "working", "permission", "finished", "done"]);
}

#[test]
fn watch_ends_with_its_reader() {
    let sandbox = Sandbox::new();
    send(&sandbox, "s", &TURN);
    sandbox.command("sh").args(["-c", "tenter watch | head -n 1"]).run().ok().matches_snapshot();
}

#[test]
fn wait_exits_0_at_the_status_124_at_the_timeout_and_1_when_it_cannot_come() {
    let sandbox = Sandbox::new();
    send(&sandbox, "one", &WORKING);
    send(&sandbox, "two", &WORKING);
    let wait = |args: &[&str]| sandbox.tenter_with(&["wait"]).args(args).spawn();
    wait(&["one", "--for", "running"]).wait().ok();
    wait(&["--any", "--for", "error", "--timeout", "0.05"]).wait().exits(124);
    let [one, any, mut all, hopeless] = [
        ["on", "--for=finished"],
        ["--any", "--for=needs-input"],
        ["--all", "--for=needs-input,done"],
        ["two", "--for=error"],
    ]
    .map(|args| wait(&args));
    send(&sandbox, "one", &["Stop"]);
    assert!(one.wait().ok().says("finished") && any.wait().ok().says("finished"));
    assert!(all.child.try_wait().unwrap().is_none());
    send(&sandbox, "two", &["SessionEnd-other"]);
    all.wait().ok();
    hopeless.wait().exits(1).matches_snapshot();
    wait(&["three", "--for", "done"]).wait().exits(1).matches_snapshot();
    wait(&["one", "--for", "idle"]).wait().exits(2).matches_snapshot();
    wait(&["--for", "done"]).wait().exits(2);
}

#[test]
fn an_ambiguous_prefix_lists_the_sessions_that_it_fits() {
    let sandbox = Sandbox::new();
    send(&sandbox, "same-2", &TURN);
    let id = sandbox.statuses().rows()[0]["id"].as_str().unwrap().to_owned();
    send(&sandbox, "same-1", &TURN);
    assert!(sandbox.tenter(&["why", "same"]).exits(1).says(&id));
    sandbox.tenter(&["why", &id]).ok().matches_snapshot();
}

#[test]
fn resume_runs_the_agent_s_own_command_in_the_session_s_folder() {
    let sandbox = Sandbox::new();
    send(&sandbox, "it's", &["SessionStart-startup", "SessionEnd-other"]);
    sandbox.tenter(&["resume", "it's"]).exits(1).matches_snapshot();
    sandbox.script(sandbox.bin.join("claude"), "echo \"$(pwd) $*\"; exit 7");
    let resumed = sandbox.tenter_with(&["resume", "it's"]).cwd("/").run().exits(7);
    assert_eq!(resumed.stdout, format!("{} --resume it's\n", sandbox.project.display()));
    let printed = sandbox.tenter(&["resume", "it's", "--print"]).ok().stdout;
    assert_eq!(sandbox.command("sh").args(["-c", &printed]).run().stdout, resumed.stdout);
}

#[test]
fn a_damaged_record_or_journal_line_is_set_aside_and_the_others_stay() {
    let sandbox = Sandbox::new();
    send(&sandbox, "whole", &ASKING);
    send(&sandbox, "damaged", &TURN);
    let state = sandbox.home.join(".local/state/tenter");
    let id = sandbox.statuses().rows()[1]["id"].as_str().unwrap().to_owned();
    fs::write(state.join(format!("records/{id}.json")), "{\"v\":1,\"id\0\0").unwrap();
    let journal = state.join("journal/now.jsonl");
    fs::write(&journal, sandbox.read(&journal) + "{\"v\":1,\"ti").unwrap();
    send(&sandbox, "whole", &["PreToolUse-Write"]);

    let status = sandbox.tenter(&["status", "--json"]).ok();
    assert!(status.stderr.contains(&format!("damaged/{id}.json")), "{status}");
    // The version before the damaged one takes its place.
    assert_eq!(sandbox.statuses().words(), ["permission", "working"]);
    let why = sandbox.tenter(&["why", "whole"]).ok();
    assert!(why.says("permission_request") && why.says("edit c.txt"), "{why}");
    assert!(sandbox.read(state.join("damaged/journal.jsonl")).starts_with("{\"v\":1,\"ti{"));
    sandbox.tenter(&["doctor"]).exits(1).findings_match_snapshot();
    fs::remove_dir_all(state.join("damaged")).unwrap();
    sandbox.tenter(&["doctor"]).ok();
}

#[test]
fn an_ended_session_leaves_the_list_after_a_while_and_can_still_be_resumed() {
    let sandbox = Sandbox::new();
    send(&sandbox, "old", &["SessionStart-startup", "SessionEnd-other"]);
    let id = sandbox.statuses().wait_for(&["done"])[0]["id"].as_str().unwrap().to_owned();
    let file = sandbox.home.join(format!(".local/state/tenter/records/{id}.json"));
    let mut record: Value = serde_json::from_str(&sandbox.read(&file)).unwrap();
    for time in ["/touched", "/state/standing/since", "/state/standing/heard"] {
        *record.pointer_mut(time).unwrap() =
            json!(record.pointer(time).unwrap().as_i64().unwrap() - 11 * 60_000);
    }
    sandbox.write(file, record.to_string());
    assert_eq!(sandbox.statuses().words(), [""; 0]);
    sandbox.tenter(&["resume", "old", "--print"]).ok().matches_snapshot();
}
