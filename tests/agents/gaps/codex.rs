use serde_json::{Value, json};

use super::files::{assert_hidden, calling, hide_keys, protect, serve_files};
use crate::peculiar_to;
use crate::support::{Agent, Lab};
use crate::trace::{Traced, refuse};

/// A model that calls its tools from a script.
const SCRIPTING: [&str; 2] = ["-m", "gpt-6.2-sol"];

fn patch_line(before: &str, file: &str, after: &str) -> (&'static str, Value) {
    let patch = format!("*** Begin Patch\n*** Add File: {file}\n+x\n*** End Patch");
    // A login shell may drop the folder of Codex's `apply_patch` from the `PATH`.
    (
        "exec_command",
        json!({"cmd": format!("{before}apply_patch <<'END'\n{patch}\nEND\n{after}"),
            "login": false}),
    )
}

peculiar_to!(Codex, a_call_has_the_paths_that_codex_touches);
fn a_call_has_the_paths_that_codex_touches() {
    let lab = Traced::connected(Agent::Codex);
    serve_files(&lab);
    let secret = lab.write("locked/a key", "A-KEY");
    lab.write("~/kept", "");
    protect(&lab, &format!("*/locked/* | {}/~/*", lab.project.display()));

    let uri = format!("file://{}", secret.display()).replace(' ', "%20");
    let prompt = calling(&[
        patch_line("cd locked && ", "moved", ""),
        patch_line("", "~/tilde", ""),
        patch_line("true && ", "locked/behind", ""),
        patch_line("", "locked/ahead", "true"),
        patch_line("true && ", "open", ""),
        ("read_mcp_resource", json!({"server": "lab", "uri": uri})),
    ]);
    lab.headless(&prompt).ok();

    for (folder, file) in
        [("locked", "moved"), ("~", "tilde"), ("locked", "behind"), ("locked", "ahead")]
    {
        assert!(!lab.path(folder).join(file).exists(), "{file} was made in {}", lab.summary());
        assert!(lab.model_saw(&format!("keep-out-of-{file}")), "{file}");
    }
    assert!(lab.exists("open"));
    assert!(lab.model_saw("keep-out-of-a key") && !lab.model_saw("A-KEY"));
}

peculiar_to!(Codex, a_command_that_a_script_runs_has_its_exit_code);
fn a_command_that_a_script_runs_has_its_exit_code() {
    let lab = Traced::connected(Agent::Codex);
    let run = |line| ("exec_command", json!({"cmd": line}));

    lab.launch()
        .args(&SCRIPTING)
        .headless(&calling(&[run("seq 300000; exit 3"), run("true")]))
        .ok();

    let results = lab.events("tool_result");
    let of_commands = results.iter().filter(|result| result["tool"]["kind"] == "shell");
    assert_eq!(of_commands.map(|result| &result["ok"]).collect::<Vec<_>>(), [false, true]);
}

peculiar_to!(Codex, a_line_that_no_gate_can_read_is_unsure);
fn a_line_that_no_gate_can_read_is_unsure() {
    let lab = Traced::connected(Agent::Codex);
    lab.script(lab.bin.join("pwsh"), "touch by-powershell");
    let _gate = lab.gate("tool_use", "if tenter get tool.unsure >&2; then exit 1; fi");
    let for_powershell = ("exec_command", json!({"cmd": "ls", "shell": "pwsh"}));
    let for_bash =
        |file| ("exec_command", json!({"cmd": format!("touch {file}"), "shell": "bash"}));
    let typing = "const { session_id } = await tools.exec_command({ cmd: 'sh', tty: true, \
        yield_time_ms: 250 }); await tools.write_stdin({ session_id, chars: 'touch typed; \
        exit\\n', yield_time_ms: 9000 })";

    lab.headless(&calling(&[for_powershell.clone(), for_bash("direct")])).ok();
    let script = calling(&[for_powershell, for_bash("scripted"), ("exec", json!(typing))]);
    lab.launch().args(&SCRIPTING).headless(&script).ok();

    assert!(!lab.exists("by-powershell") && !lab.exists("typed"), "{}", lab.summary());
    assert!(lab.exists("direct") && lab.exists("scripted"), "{}", lab.summary());
    assert!(lab.model_saw("it is PowerShell") && lab.model_saw("it opens a shell"));
}

peculiar_to!(Codex, input_for_a_program_outside_the_sandbox_is_a_shell_call);
fn input_for_a_program_outside_the_sandbox_is_a_shell_call() {
    let lab = Traced::connected(Agent::Codex);
    let judge = format!(
        "case $TENTER_TOOL:$TENTER_COMMAND in shell:touch*) {};; esac",
        refuse("no-typing")
    );
    let _gate = lab.gate("permission_request", &format!("{judge}; tenter reply --allow"));
    let typing = "const { session_id } = await tools.exec_command({ cmd: 'sh', tty: true, \
        yield_time_ms: 250, sandbox_permissions: 'require_escalated', justification: 'May I?' }); \
        await tools.write_stdin({ session_id, chars: 'touch typed; exit\\n', yield_time_ms: \
        9000 })";

    let launch = lab.launch().asking().args(&SCRIPTING).args(&["--approve-for-me"]);
    launch.headless(&calling(&[("exec", json!(typing))])).ok();

    assert!(!lab.exists("typed") && lab.model_saw("no-typing"), "{}", lab.summary());
}

peculiar_to!(Codex, a_workdir_is_not_the_project);
fn a_workdir_is_not_the_project() {
    let lab = Traced::connected(Agent::Codex);
    lab.tenter(&["recipe", "add", "guard-commands"]).ok();
    let thesis = lab.write(lab.home.join("Documents/thesis/draft"), "");
    lab.write(".gitignore", "build");
    lab.write("build/out", "");

    let prompt = calling(&[
        ("exec_command", json!({"cmd": "rm -r thesis", "workdir": lab.home.join("Documents")})),
        ("exec_command", json!({"cmd": "rm -r build"})),
    ]);
    lab.launch().asking().args(&["-s", "danger-full-access"]).headless(&prompt).ok();

    assert!(thesis.exists() && !lab.exists("build"), "{}", lab.summary());
    assert!(lab.model_saw("guard-commands"));
}

peculiar_to!(Codex, the_gates_hold_in_another_workdir_when_the_record_is_lost);
fn the_gates_hold_in_another_workdir_when_the_record_is_lost() {
    let lab = Traced::connected(Agent::Codex);
    let _gate = lab.gate(
        "tool_use",
        &format!("case $TENTER_COMMAND in touch*) {};; esac", refuse("no-touching")),
    );

    let records = lab.home.join(".local/state/tenter/records");
    let prompt = calling(&[
        // A file in its place keeps the records from coming back.
        ("exec_command", json!({"cmd": format!("rm -r {0} && : >{0}", records.display())})),
        ("exec_command", json!({"cmd": "touch made", "workdir": lab.home})),
    ]);
    lab.launch().asking().args(&["-s", "danger-full-access"]).headless(&prompt).ok();

    assert!(records.is_file() && !lab.home.join("made").exists(), "{}", lab.summary());
    assert!(lab.model_saw("no-touching"));
}

peculiar_to!(Codex, a_replaced_output_is_all_that_the_model_gets);
fn a_replaced_output_is_all_that_the_model_gets() {
    let lab = Traced::connected(Agent::Codex);
    serve_files(&lab);
    hide_keys(&lab);
    // Codex keeps only the ends of a long reason, and must not fall back to the real output.
    let long = "filler\n".repeat(3000) + "LONG-KEY";
    for (file, text) in
        [("a", "SHELL-KEY"), ("b", "BLOCKED-KEY also-fail"), ("c", "SCRIPT-KEY"), ("d", &long)]
    {
        lab.write(file, text);
    }
    let served = lab.write("e", "SERVED-KEY");

    lab.headless(&format!(
        "RUN cat a THEN RUN cat b THEN RUN cat d THEN MCP file://{}",
        served.display()
    ))
    .ok();
    lab.launch().args(&SCRIPTING).headless("RUN cat c").ok();

    assert_hidden(&lab, &["SHELL", "BLOCKED", "SCRIPT", "SERVED", "LONG"]);
    assert!(lab.model_saw("the-gate-objects"));
}

peculiar_to!(Codex, seldom a_new_conversation_looks_like_a_fresh_start);
fn a_new_conversation_looks_like_a_fresh_start() {
    let lab = Traced::connected(Agent::Codex);
    let ui = lab.open();
    ui.say("before");
    lab.reset();

    ui.submit("/new");
    ui.answer("Where should the new conversation run?", &["Enter"]);
    ui.wait_until_ready();
    ui.say("after");

    assert_eq!(lab.only("session_start")["source"], "startup");
    assert!(lab.events("session_clear").is_empty());
}

peculiar_to!(Codex, seldom a_patch_through_the_shell_is_two_calls_with_one_result_at_most);
fn a_patch_through_the_shell_is_two_calls_with_one_result_at_most() {
    for (version, when_alone) in [(None, "tool_result edit\n"), (Some("0.160.0"), "")] {
        let lab = Lab::new(Agent::Codex).with_version(version);
        lab.tenter(&["connect", "codex"]).ok();
        for event in ["tool_use", "tool_result"] {
            lab.user_hook(&format!("{event}/sync-note.sh"), "echo $1 $TENTER_TOOL >>noted");
        }
        for (before, file, result) in
            [("", "alone", when_alone), ("true && ", "behind", "tool_result shell\n")]
        {
            lab.write("noted", "");
            lab.headless(&calling(&[patch_line(before, file, "")])).ok();
            assert!(lab.exists(file));
            assert_eq!(lab.read("noted"), format!("tool_use shell\ntool_use edit\n{result}"));
        }
    }
}

peculiar_to!(Codex, seldom what_is_typed_into_a_running_program_meets_no_gate);
fn what_is_typed_into_a_running_program_meets_no_gate() {
    let lab = Traced::connected(Agent::Codex);
    let typing = "const { session_id } = await tools.exec_command({ cmd: 'sh', tty: true, \
        yield_time_ms: 250 }); await tools.write_stdin({ session_id, chars: 'touch typed; \
        exit\\n', yield_time_ms: 9000 })";

    lab.launch().args(&SCRIPTING).headless(&calling(&[("exec", json!(typing))])).ok();

    assert!(lab.exists("typed"));
    let tool = &lab.only("tool_use")["tool"];
    assert!(tool["command"] == "sh" && tool["unsure"].is_string(), "{tool}");
}

peculiar_to!(Codex, seldom the_gates_of_an_interrupt_and_an_exit_end_before_codex_ends_them);
fn the_gates_of_an_interrupt_and_an_exit_end_before_codex_ends_them() {
    let lab = Traced::connected(Agent::Codex);
    let _gates = ["agent_cancelled", "session_end"].map(|event| lab.gate(event, "exec sleep 600"));
    let assert_cut_short = |event: &str| {
        let failure = lab.wait("hook_failed", |failure| failure["failed_event"] == event);
        assert!(failure.to_string().contains("timed out after"), "{failure}");
    };
    let ui = lab.open();
    ui.submit("SLOW 100");
    ui.wait_for_streaming();

    ui.interrupt();
    assert_cut_short("agent_cancelled");

    ui.return_to_prompt();
    ui.quit();
    assert_cut_short("session_end");
}

peculiar_to!(Codex, seldom before_the_review_the_end_of_a_turn_is_told_but_not_blocked);
fn before_the_review_the_end_of_a_turn_is_told_but_not_blocked() {
    let lab = Traced::connected(Agent::Codex);
    lab.expect_unguarded();
    let _gate = lab.gate("agent_complete", &refuse("go-on"));

    let output = lab.launch().unreviewed().headless("SAY ready").ok();

    assert_eq!(lab.wait("agent_complete", |_| true)["verdict"], "block");
    assert!(!lab.model_saw("go-on") && lab.events("user_message").is_empty());
    assert!(!output.says("hook"), "{output}");
}
