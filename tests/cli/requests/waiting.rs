//! A call that waits in its hook.

use rustix::process::Signal;
use serde_json::json;

use super::{HOSTILE, HOSTILE_SHOWN, refusal};
use crate::support::sandbox::Running;
use crate::support::{Sandbox, wait_for};

#[test]
fn the_status_shows_the_whole_call_and_an_id_works_once() {
    let sandbox = Sandbox::new().with_asks("");
    let long = format!("{}\nend", "word ".repeat(400_000));
    let hook = sandbox.start_hook("s1", "Write", &json!({"file_path": "/f", "content": long}));
    let request = sandbox.request_about("word word");
    assert_eq!((&request["kind"], &request["options"]), (&json!("ask"), &json!([])));
    assert_eq!(request["text"], "sync-careful.sh: think-twice");
    assert!(
        request["tool"]["input"]["content"] == long && request["tool"]["writes"] == json!(["/f"])
    );
    sandbox.statuses().wait_for(&["permission"]);
    assert!(sandbox.state("journal/now.jsonl").metadata().unwrap().len() < 20_000);

    for unfit in ["2", " "] {
        sandbox.answer(&request, unfit).exits(2).matches_snapshot();
    }
    assert!(sandbox.answer(&request, " Yes ").ok().stdout.ends_with("+end\n"));
    assert_eq!(refusal(hook), None);
    sandbox.answer_is_late(&request, "no");
    sandbox.tenter(&["answer", "s1", "yes"]).exits(1).matches_snapshot();
    assert_eq!(sandbox.statuses().wait_for(&["working"])[0]["request"], json!(null));
}

#[test]
fn a_no_gives_the_model_the_reasons_and_is_no_block_of_a_gate() {
    let sandbox = Sandbox::new().with_asks("");
    sandbox.user_hook("tool_use/sync-second.sh", "tenter reply --ask and-again");
    sandbox.user_hook("hook_failed/sync-note.sh", "touch failed");
    let (hook, _) = sandbox.hold("s1", HOSTILE);
    sandbox.tenter(&["answer"]).ok().saying(&[HOSTILE_SHOWN]);
    sandbox.tenter(&["answer", "s1", "not", "now"]).ok().saying(&[HOSTILE_SHOWN]);
    let told = "The user declined this call, and said: not now sync-careful.sh: think-twice\n\
        sync-second.sh: and-again";
    assert_eq!(refusal(hook).unwrap(), told);
    assert!(!sandbox.exists("failed") && sandbox.statuses().rows()[0]["blocked"] == 0);
}

#[test]
fn of_many_answers_at_once_just_one_counts() {
    let sandbox = Sandbox::new().with_asks("");
    let (hook, request) = sandbox.hold("s1", "deploy");
    let words = ["yes", "no"].repeat(8);
    let all: Vec<_> = words
        .iter()
        .map(|word| sandbox.tenter_with(&["answer", request["id"].as_str().unwrap(), word]).spawn())
        .collect();
    let outputs = all.into_iter().map(Running::wait).zip(words);
    let (counted, late): (Vec<_>, Vec<_>) = outputs.partition(|(output, _)| output.code == 0);
    assert!(
        counted.len() == 1
            && late.iter().all(|(output, _)| output.code == 1 && output.says("too late"))
    );
    assert_eq!(refusal(hook).is_none(), counted[0].1 == "yes");
}

#[test]
fn two_calls_of_one_session_get_each_its_own_answer() {
    let sandbox = Sandbox::new().with_asks("");
    let (first_hook, first) = sandbox.hold("s1", "one");
    let second_hook = sandbox.start_hook("s1", "Bash", &json!({"command": "two"}));
    sandbox.answer(&first, "no").ok();
    let second = sandbox.request_about("two");
    sandbox.answer_is_late(&first, "yes");
    sandbox.answer(&second, "yes").ok();
    assert!(refusal(first_hook).is_some() && refusal(second_hook).is_none());
}

#[test]
fn a_block_beats_an_ask_and_an_mcp_call_is_asked_about_once() {
    let sandbox = Sandbox::new().with_asks("");
    sandbox.user_hook("tool_use/shell/sync-no.sh", "echo never >&2; exit 1");
    sandbox.before_command("x").assert_blocks("never");
    sandbox.user_hook("mcp_call/sync-careful.sh", "tenter reply --ask sure");
    let hook = sandbox.start_hook("s1", "mcp__db__run", &json!({"sql": "drop"}));
    sandbox.answer(&sandbox.request_about("drop"), "yes").ok();
    assert_eq!(refusal(hook), None);
}

#[test]
fn with_no_answer_in_time_the_call_is_blocked_and_can_be_allowed() {
    let sandbox = Sandbox::new().with_asks("timeout = '50ms'");
    let answer = sandbox.before_command("deploy");
    assert!(
        answer.reason().starts_with("sync-careful.sh: think-twice. The user did not answer in ")
    );
    let id = answer.way_through().split([' ', '`']).find(|word| word.starts_with('r')).unwrap();
    sandbox.tenter(&["answer", id, "yes"]).exits(1).matches_snapshot();
    sandbox.tenter(&["allow", id]).ok();
    assert_eq!(sandbox.before_command("deploy").decision(), "pass");
}

#[test]
fn the_end_of_the_turn_or_of_the_hook_ends_the_request() {
    let sandbox = Sandbox::new().with_asks("");
    let (hook, request) = sandbox.hold("s1", "deploy");
    sandbox.claude_sends("Interrupt", json!({}));
    sandbox.answer_is_late(&request, "yes");
    assert!(refusal(hook).is_some());

    let (hook, request) = sandbox.hold("s1", "deploy");
    sandbox.signal(hook.child.id(), Signal::KILL);
    hook.wait();
    sandbox.answer_is_late(&request, "yes");
    sandbox.statuses().wait_for(&["working"]);
}

#[test]
fn a_call_waits_also_where_hooks_do_not_speak_of_status() {
    let sandbox = Sandbox::new().with_asks("");
    crate::status::configure(&sandbox, "reports = false\n[requests]\nheadless = true");
    let (hook, request) = sandbox.hold("s1", "deploy");
    sandbox.answer(&request, "yes").ok();
    assert_eq!(refusal(hook), None);
}

#[test]
fn a_request_that_stays_open_gets_one_reminder() {
    let sandbox =
        Sandbox::new().with_daemon().with_asks("[alerts]\ndelay = 0\nremind_after = '3s'");
    sandbox.record_event("alert");
    let (_hook, request) = sandbox.hold("s1", "deploy");
    assert!(sandbox.wait_until_fired("alert", 2).iter().all(|alert| alert["request"] == request));
    // By the time that a later request has had both, the first would have had a third.
    let _later = sandbox.hold("s2", "publish");
    let of = |session: &str| {
        sandbox.fired("alert").iter().filter(|alert| alert["session"] == session).count()
    };
    wait_for("the other's alerts", || of("s2") == 2);
    assert_eq!(of("s1"), 2);
}
