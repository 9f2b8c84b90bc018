//! Limits on memory, disk and system calls.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use serde_json::json;

use crate::inside;
use crate::support::{Output, Sandbox};

/// Runs shell code in which no process may take more than `mib` of memory.
fn capped(sandbox: &Sandbox, mib: usize, code: &str) -> Output {
    sandbox.command("sh").args(["-c", &format!("ulimit -d {}; {code}", mib << 10)]).run()
}

/// Shell code that prints a call whose input is what `input` prints.
fn call_of(input: &str) -> String {
    format!(
        r#"{{ printf '{{"session_id":"s1","hook_event_name":"PreToolUse","tool_name":"Write","tool_input":'; {input} || touch cut-off; }}"#
    )
}

#[test]
fn a_message_over_the_limit_is_refused_by_name_and_its_sender_meets_no_broken_pipe() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", "exit 0");
    let huge = "head -c 300000000 /dev/zero";
    capped(&sandbox, 150, &format!("{} | tenter hook claude", call_of(huge)))
        .answer()
        .assert_blocks("limit of 64 MiB");
    assert!(!sandbox.exists("cut-off"));
    capped(&sandbox, 150, "tenter hook claude </dev/zero").ok().saying(&["limit of 64 MiB"]);
    capped(&sandbox, 150, "tenter emit x --data - </dev/zero").exits(2).saying(&["limit of 64 MiB"]);
}

#[test]
fn deep_nesting_is_refused_by_name_and_128_levels_are_not() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", "tenter get tool.name; exit 1");
    let deep = "head -c 2000000 /dev/zero | tr '\\0' '['";
    capped(&sandbox, 30, &format!("{} | tenter hook claude", call_of(deep)))
        .answer()
        .assert_blocks("limit of 128");
    capped(&sandbox, 30, &format!("{deep} | tenter emit x --data -")).exits(2).saying(&["limit of 128"]);

    let fitting = format!("echo '{}{}}}'", "[".repeat(127), "]".repeat(127));
    capped(&sandbox, 30, &format!("{} | tenter hook claude", call_of(&fitting)))
        .answer()
        .assert_blocks("sync-a.sh: Write");
}

#[test]
fn a_gates_output_and_reply_cost_little_memory_however_long() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.write("message", sandbox.call_text("ls"));
    for (body, reason) in [
        ("head -c 100000000 /dev/zero; exit 1", "cut"),
        ("yes | tenter reply --context -", "limit of 1 MiB"),
        ("truncate -s 1G \"$TENTER_REPLY\"", "limit of 1 MiB"),
    ] {
        sandbox.project_hook("tool_use/sync-a.sh", body);
        capped(&sandbox, 30, "tenter hook claude <message").answer().assert_blocks(reason);
    }
}

#[test]
fn a_tree_too_large_to_pin_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.shell("mkdir -p .tenter/hooks/_lib; truncate -s 1G .tenter/hooks/_lib/model");
    capped(&sandbox, 30, "tenter trust").exits(1).saying(&["over 64 MiB"]);
}

fn kib_in(folder: &str) -> usize {
    let output = std::process::Command::new("sh")
        .args(["-c", &format!("du -sk --apparent-size {folder}")])
        .output()
        .unwrap();
    String::from_utf8(output.stdout).unwrap().split('\t').next().unwrap().parse().unwrap()
}

#[test]
fn logs_and_state_stay_bounded_over_100_000_events() {
    inside::a_sandbox(|env| {
        let claude = tenter::agents::find("claude").unwrap();
        inside::write(".tenter/hooks/tool_use/shell/sync-a.sh", "[ $2 != long ] || printf '%0500000d\\n' 0");
        inside::write(
            env.home().unwrap().join(".config/tenter/config.toml").to_str().unwrap(),
            "[history]\nmax_size = '2 MiB'",
        );
        let cwd = env.cwd().unwrap();
        let mut sizes = Vec::new();
        for number in 1..=100_000 {
            // One session lasts throughout, and 3,000 come and go. A script runs now and then.
            let session = if number % 2500 < 100 { "long".to_owned() } else { format!("s{}", number / 32) };
            let (event, tool) = match number % 100 {
                0 => ("PreToolUse", "Bash"),
                1..10 => ("PostToolUse", "Write"),
                _ => ("PreToolUse", "Read"),
            };
            let input = json!({"file_path": number.to_string()});
            let message = json!({"session_id": session, "cwd": cwd, "hook_event_name": event, "tool_name": tool, "tool_input": input});
            assert_eq!(inside::hook(env, claude, &message), None);
            if number % 10_000 == 0 {
                sizes.push([kib_in("~/.local/state"), kib_in(".tenter")]);
            }
        }
        assert!(sizes.iter().all(|[state, logs]| *state < 16 << 10 && *logs < 10 << 10), "{sizes:?}");
        let count = |folder: std::path::PathBuf| std::fs::read_dir(folder).unwrap().count();
        assert!(
            count(env.state_dir().unwrap().join("records")) < 3 * 1100
                && count(cwd.join(".tenter/sessions")) < 60
        );
    });
}

#[test]
fn an_event_with_no_script_stays_under_its_ceiling_of_system_calls() {
    const CEILING: usize = 60;
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("agent_complete/sync-a.sh", "");
    for command in ["first", "second", "third"] {
        sandbox.write(command, sandbox.call_text(command));
    }
    // Just after git was at work, an event rightly looks at the tree twice.
    sandbox.shell("touch -t 202001010000 .git");
    // The loader's calls differ between systems, so counting starts where the message is read.
    let traced =
        "strace -f -o trace sh -c 'for call in first second third; do tenter hook claude <$call; done; :'";
    sandbox.shell(traced);
    let trace = sandbox.read("trace");
    let from = trace[..trace.rfind(r#"read(0, "{"#).unwrap()].rfind('\n').unwrap() + 1;
    let pid = trace[from..].split(' ').next().unwrap();
    // Only a debug build checks a descriptor before it closes it.
    let counts =
        |line: &&str| line.starts_with(pid) && !line.contains("resumed>") && !line.contains("F_GETFD");
    let calls: Vec<&str> = trace[from..].lines().filter(counts).collect();
    assert!(calls.iter().any(|call| call.contains("RENAME_EXCHANGE")), "the status was not recorded");
    assert!(calls.len() <= CEILING, "{} calls:\n{}", calls.len(), calls.join("\n"));
}

#[test]
fn the_daemon_refuses_an_endless_message_by_name_and_goes_on() {
    let sandbox = Sandbox::new();
    capped(&sandbox, 100, "tenter daemon start").ok();
    let path = sandbox.shell("printf %s ~/.local/state/tenter/daemon/*.sock");
    let mut socket = UnixStream::connect(path).unwrap();

    let sent = (0..).take_while(|_| socket.write_all(&vec![b'['; 1 << 20]).is_ok()).take(100).count();

    let mut answer = String::new();
    BufReader::new(socket).read_line(&mut answer).unwrap();
    assert!(sent < 100 && answer.contains("limit of 1 MiB"), "{sent} MiB: {answer}");
    sandbox.tenter(&["daemon", "status"]).ok();
}
