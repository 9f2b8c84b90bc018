//! Limits on disk and system calls.

use serde_json::json;

use crate::inside;
use crate::support::tree::bytes_in;

#[test]
fn logs_and_state_stay_bounded_over_20_000_events() {
    inside::a_sandbox(|env| {
        let claude = tenter::agents::find("claude").unwrap();
        inside::write(
            ".tenter/hooks/tool_use/shell/sync-a.sh",
            "[ $2 != long ] || printf '%0500000d\\n' 0",
        );
        inside::write(
            env.home().unwrap().join(".config/tenter/config.toml").to_str().unwrap(),
            // A checkpoint needs the real binary.
            "[history]\nmax_size = '2 MiB'\ncheckpoints = false",
        );
        let cwd = env.cwd().unwrap();
        let state = env.state_dir().unwrap();
        // In MiB. Each would grow to about twice its bound if nothing were removed.
        let bounds = [
            (state.join("history"), 3),
            (state.join("journal"), 5),
            (state.join("records"), 4),
            (state.to_owned(), 12),
            (cwd.join(".tenter"), 10),
        ];
        for number in 1..=20_000 {
            // One session lasts throughout, and 3,000 come and go. A script runs now and then.
            let session =
                if number % 500 < 20 { "long".to_owned() } else { format!("s{}", number / 6) };
            let (event, tool) = match number % 100 {
                0 => ("PreToolUse", "Bash"),
                1..10 => ("PostToolUse", "Write"),
                _ => ("PreToolUse", "Read"),
            };
            let input = json!({"file_path": number.to_string()});
            let message = json!({"session_id": session, "cwd": cwd, "hook_event_name": event,
                "tool_name": tool, "tool_input": input});
            assert_eq!(inside::hook(env, claude, &message), None);
            if number % 2000 == 0 {
                for (folder, bound) in &bounds {
                    let size = bytes_in(folder);
                    assert!(size > 0 && size < bound << 20, "{size} bytes in {}", folder.display());
                }
            }
        }
        let count = |folder: std::path::PathBuf| std::fs::read_dir(folder).unwrap().count();
        assert!(
            count(state.join("records")) < 3 * 1100 && count(cwd.join(".tenter/sessions")) < 60
        );
    });
}

#[cfg(target_os = "linux")]
#[test]
fn an_event_with_no_script_stays_under_its_ceiling_of_system_calls() {
    const CEILING: usize = 66;
    let sandbox = crate::support::Sandbox::with_live_tree();
    sandbox.project_hook("agent_complete/sync-a.sh", "");
    for command in ["first", "second", "third"] {
        sandbox.write(command, sandbox.call_text(command));
    }
    // Just after git was at work, an event rightly looks at the tree twice.
    sandbox.shell("touch -t 202001010000 .git");
    // The loader's calls differ between systems, so counting starts where the message is read.
    let traced = "strace -f -o trace sh -c 'for call in first second third; do tenter hook claude \
        <$call; done; :'";
    sandbox.shell(traced);
    let trace = sandbox.read("trace");
    let from = trace[..trace.rfind(r#"read(0, "{"#).unwrap()].rfind('\n').unwrap() + 1;
    let pid = trace[from..].split(' ').next().unwrap();
    // Only a debug build checks a descriptor before it closes it.
    let counts = |line: &&str| {
        line.starts_with(pid) && !line.contains("resumed>") && !line.contains("F_GETFD")
    };
    let calls: Vec<&str> = trace[from..].lines().filter(counts).collect();
    assert!(
        calls.iter().any(|call| call.contains("RENAME_EXCHANGE")),
        "the status was not recorded"
    );
    assert!(calls.len() <= CEILING, "{} calls:\n{}", calls.len(), calls.join("\n"));
}
