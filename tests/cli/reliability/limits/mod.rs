//! Large input, under a cap on memory and on processor time.

mod crash;
mod dense;
mod stated;

use crate::support::{Output, Sandbox};

/// What the shell code of these tests can call.
const HELPERS: &str = r#"
fill() { head -c "$1" /dev/zero | tr '\0' "${2:-x}"; }
repeat() { yes "$2" | head -n "$1" | tr -d '\n'; }
gate() { mkdir -p ~/.config/tenter/hooks/$1
    printf '#!/bin/sh\n%s\n' "$2" >~/.config/tenter/hooks/$1/sync-a.sh; }
# Sends Claude's message with these fields, and stdin in place of `%s`.
send() {
    { printf '{"session_id":"%s","hook_event_name":"%s",%s' "${session:-s1}" "$1" "${2%%%s*}"
      case $2 in *%s*) cat || echo broken-pipe >&2; printf %s "${2#*%s}";; esac
      printf }; } | tenter hook claude
}
call() { send PreToolUse "\"tool_name\":\"$1\",\"tool_input\":$2"; }
run() { call Bash '{"command":"%s"}'; }
"#;

/// Runs shell code in which no process may take more than `mib` of memory, or more than `seconds`
/// of processor time. macOS counts all address space as memory, and so has no cap on that.
fn capped(sandbox: &Sandbox, mib: usize, seconds: u32, code: &str) -> Output {
    let memory = if cfg!(target_os = "linux") { &(mib << 10).to_string() } else { "unlimited" };
    let caps = format!("ulimit -d {memory}; ulimit -t {seconds}");
    sandbox.command("sh").args(["-c", &format!("{HELPERS}{caps}\n{code}")]).run()
}

/// What is wrong, if `output` lacks `expected` or tells of a crash.
fn flaw(case: &str, output: &Output, expected: &str) -> Option<String> {
    let has_crashed = ["crashed", "memory allocation", "Killed", "broken-pipe"]
        .iter()
        .any(|word| output.says(word));
    (has_crashed || !output.says(expected)).then(|| {
        format!("{case}: expected `{expected}`\n{}\n", tenter::text::clip(&output.to_string(), 900))
    })
}

#[track_caller]
fn assert_no_flaw(flaws: impl Iterator<Item = Option<String>>) {
    let flaws: String = flaws.flatten().collect();
    assert!(flaws.is_empty(), "{flaws}");
}
