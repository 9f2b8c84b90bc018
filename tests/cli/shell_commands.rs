//! `tool.commands` and the paths of a shell call, as scripts get them.

use serde_json::{Value, json};

use crate::support::{Sandbox, wait_for};

fn tool_seen(sandbox: &Sandbox, command: &str) -> Value {
    sandbox.user_hook("tool_use/sync-keep.sh", "cat >../payload");
    sandbox.before_command(command).assert_silent();
    serde_json::from_str::<Value>(&sandbox.read("../payload")).unwrap()["tool"].take()
}

#[test]
fn a_shell_call_lists_its_commands_and_the_paths_that_can_be_told() {
    let sandbox = Sandbox::new();
    let [there, log] = ["src/a.rs", "src/b.log"].map(|path| sandbox.write(path, ""));
    let (src, out) = (sandbox.path("src"), sandbox.path("src/out"));
    let tool = tool_seen(&sandbox, "cd src; timeout 5 cat a.rs missing *.log >out");
    let cat = ["cat", "a.rs", "missing", "*.log"];
    let timeout = [&["timeout", "5"], &cat[..]].concat();
    assert_eq!(tool["commands"], json!([["cd", "src"], timeout, cat]));
    assert_eq!(tool["paths"], json!([src, out, there, log]));
    let cwds = [&sandbox.project, &src, &src];
    assert_eq!(
        tool["shell"],
        json!({"cwds": cwds, "writes": [out], "code_from": [], "dynamic": true})
    );
}

#[test]
fn a_line_that_does_not_parse_has_null_and_still_meets_the_gates() {
    let sandbox = Sandbox::new();
    // The last one makes the parser panic.
    for command in ["echo 'a", &"$(".repeat(10_000), "<<-$((\t)''($(($[])a"] {
        let tool = tool_seen(&sandbox, command);
        assert_eq!(
            (&tool["command"], &tool["commands"], &tool["shell"]),
            (&json!(command), &json!(null), &json!(null))
        );
    }
}

#[test]
fn a_panic_of_the_parser_puts_nothing_on_the_agents_screen() {
    let sandbox = Sandbox::new();
    let command = "echo 99999999999>out";
    assert_eq!(tool_seen(&sandbox, command)["commands"], json!(null));
    let mut message = sandbox.payload("claude", "PreToolUse-Bash");
    message["tool_input"]["command"] = command.into();
    assert_eq!(sandbox.hook("claude", &message).ok().stderr, "");
}

#[test]
fn sh_gets_each_word_back_without_running_any() {
    let sandbox = Sandbox::new();
    let reader = r#"tenter get tool.commands | while read -r command; do
        eval "set -- $command"; printf '<%s>' "$@"; echo
    done >words"#;
    sandbox.user_hook("tool_use/sync-read.sh", reader);
    sandbox
        .before_command("a '' \"it's\" '$(touch ran)' '*' 'x\ny' ' \\ '; X=1 b `c`")
        .assert_silent();
    assert_eq!(
        sandbox.lines("words"),
        [r"<a><><it's><$(touch ran)><*><x\ny>< \ >", "<c>", "<b><`c`>"]
    );
    assert!(!sandbox.exists("ran"));
}

#[test]
fn async_scripts_and_a_rewrite_get_the_commands_too() {
    let sandbox = Sandbox::new();
    sandbox.user_hook(
        "tool_use/sync-rewrite.sh",
        "tenter get tool.commands >>gate; tenter reply --command 'b | c'",
    );
    sandbox.user_hook("tool_use/note.sh", "tenter get tool.commands >async");
    sandbox.before_command("a");
    wait_for("the async script", || sandbox.lines("async") == ["b", "c"]);
    assert_eq!(sandbox.lines("gate"), ["a", "b", "c"]);
}

#[test]
fn a_shortened_argument_holds_no_cut_command() {
    let sandbox = Sandbox::new();
    sandbox.user_hook(
        "tool_use/sync-keep.sh",
        r#"printf %s "$4" >argument; tenter get tool.commands.0.1 | wc -c >length"#,
    );
    sandbox.before_command(&format!("echo {}", "a".repeat(70_000))).assert_silent();
    let argument: Value = serde_json::from_str(&sandbox.read("argument")).unwrap();
    assert_eq!(
        (&argument["truncated"], &argument["tool"]["commands"]),
        (&json!(true), &json!(null))
    );
    assert_eq!(sandbox.read("length").trim(), "70001");
}

#[cfg(target_os = "linux")]
#[test]
fn a_line_is_parsed_only_if_a_script_will_see_it() {
    let sandbox = Sandbox::new();
    let looks_for_the_file = || {
        let message = json!({"hook_event_name": "PreToolUse", "session_id": "s1",
            "cwd": sandbox.project,
            "tool_name": "Bash", "tool_input": {"command": "cat needle"}});
        let strace =
            sandbox.command("strace").args(["-e", "trace=%file", "tenter", "hook", "claude"]);
        strace.stdin(message.to_string()).run().ok().says("/needle")
    };
    sandbox.user_hook("tool_use/edit/sync-other.sh", "");
    assert!(!looks_for_the_file());
    sandbox.user_hook("tool_use/shell/sync-this.sh", "");
    assert!(looks_for_the_file());
}
