//! Many hooks at once.

use std::collections::BTreeSet;
use std::fs::File;

use serde_json::{Value, json};

use crate::support::Sandbox;

const SENDERS: usize = 64;
const EVENTS: usize = 50;

/// Each sender reports edits of its own files, which one gate prints.
fn send_all(session_of: impl Fn(usize) -> String + Sync) -> Sandbox {
    let sandbox = Sandbox::with_live_tree();
    // Small enough that the history goes on to a new file several times.
    crate::status::configure(&sandbox, "[history]\nmax_size = '4 MiB'");
    sandbox.project_hook("tool_result/sync-a.sh", "echo \"<${TENTER_PATHS##*/}>\"");
    std::thread::scope(|scope| {
        for sender in 0..SENDERS {
            let (sandbox, session) = (&sandbox, session_of(sender));
            scope.spawn(move || {
                for number in 0..EVENTS {
                    // Every eighth is an edit, which the record must remember until the turn ends.
                    let message = json!({
                        "session_id": session, "cwd": sandbox.project,
                        "hook_event_name": "PostToolUse",
                        "tool_name": if number % 8 == 0 { "Write" } else { "Read" },
                        "tool_input": {"file_path": format!("/{sender}-{number}")},
                    });
                    let stdin =
                        File::open(sandbox.write(format!("../in/{sender}"), message.to_string()))
                            .unwrap();
                    let output = sandbox
                        .tenter_with(&["hook", "claude"])
                        .into_command()
                        .stdin(stdin)
                        .output()
                        .unwrap();
                    assert!(
                        output.status.success()
                            && output.stdout.is_empty()
                            && output.stderr.is_empty(),
                        "{output:?}"
                    );
                }
            });
        }
    });
    sandbox
}

#[track_caller]
fn assert_whole(sandbox: &Sandbox) {
    let sent: BTreeSet<String> =
        (0..SENDERS * EVENTS).map(|n| format!("{}-{}", n / EVENTS, n % EVENTS)).collect();
    let journal = sandbox.shell("cat ~/.local/state/tenter/journal/*.jsonl");
    let lines = journal.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let journaled: Vec<String> = lines
        .filter_map(|line| Some(line["event"]["about"].as_str()?.split_once(' ')?.1.to_owned()))
        .collect();
    assert_eq!(journaled.len(), sent.len());
    assert_eq!(BTreeSet::from_iter(journaled), sent);

    let kept = sandbox.kept(&[]);
    let names = kept.iter().map(|line| line["tool"]["paths"][0].as_str().unwrap()[1..].to_owned());
    assert_eq!((kept.len(), names.collect()), (sent.len(), sent.clone()));
    assert!(std::fs::read_dir(sandbox.state("history")).unwrap().count() > 2);

    let log = sandbox.shell("cat .tenter/sessions/*/hooks.log");
    let shape = concat!(
        r"^\S+Z tool_result sync sync-a\.sh\[\d+\] (start: tool_result/sync-a\.sh|out: ",
        r"<(\d+-\d+)>|end: exit 0 \(\d+ ms\))$",
    );
    let shape = regex_lite::Regex::new(shape).unwrap();
    let printed = log
        .lines()
        .filter_map(|line| shape.captures(line).unwrap_or_else(|| panic!("mixed: {line}")).get(2));
    assert_eq!(printed.map(|name| name.as_str().to_owned()).collect::<BTreeSet<_>>(), sent);
    assert_eq!(log.lines().count(), 3 * sent.len());
}

fn edits_remembered(sandbox: &Sandbox, session: &str) -> usize {
    sandbox.project_hook("agent_complete/sync-a.sh", "tenter get paths >edited");
    sandbox.claude_sends("Stop", json!({"session_id": session})).assert_silent();
    assert!(!sandbox.state("damaged").exists());
    sandbox.lines("edited").len()
}

#[test]
fn sixty_four_processes_lose_nothing_in_one_session() {
    let sandbox = send_all(|_| "s1".to_owned());
    assert_whole(&sandbox);
    assert_eq!(edits_remembered(&sandbox, "s1"), SENDERS * EVENTS.div_ceil(8));
}

#[test]
fn sixty_four_processes_lose_nothing_in_many_sessions() {
    let sandbox = send_all(|sender| format!("s{}", sender / 2));
    assert_whole(&sandbox);
    for session in 0..SENDERS / 2 {
        assert_eq!(edits_remembered(&sandbox, &format!("s{session}")), 2 * EVENTS.div_ceil(8));
    }
}
