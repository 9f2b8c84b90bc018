use serde_json::json;

use super::files::assert_kept_from;
use crate::peculiar_to;
use crate::requests::Desk;
use crate::support::{Agent, Lab};
use crate::trace::{Traced, demand, refuse, refuse_if_it_holds};

peculiar_to!(Kimi, a_call_has_the_files_that_kimi_touches);
fn a_call_has_the_files_that_kimi_touches() {
    let lab = Lab::connected(Agent::Kimi);
    assert_kept_from(
        &lab,
        || lab.launch(),
        &[
            ("sub/a.secret", "Read", json!({"path": r"sub\a.secret"})),
            ("../home/b.secret", "Read", json!({"path": "~/b.secret"})),
            (
                "sub/c.secret",
                "Grep",
                json!({"pattern": "inside", "glob": "c.*", "output_mode": "content"}),
            ),
            ("sub/d.secret", "Bash", json!({"command": "cat d.*", "cwd": lab.path("sub")})),
        ],
    );
}

peculiar_to!(Kimi, a_failed_call_has_a_result_and_a_declined_one_has_none);
fn a_failed_call_has_a_result_and_a_declined_one_has_none() {
    let desk = Desk::asking(Agent::Kimi, &[]);
    let lab = &desk.lab;
    lab.user_hook(
        "tool_result/sync-note.sh",
        r#"echo "$TENTER_COMMAND $(tenter get ok)" >>results"#,
    );
    lab.answer(&desk.stop_at("declined"), "use-another-name").ok();
    desk.model_gets("use-another-name");

    lab.answer(&desk.stop_at("missing/file"), "yes").ok();

    desk.ui.wait_for("the result", || lab.read("results").contains("false"));
    assert_eq!(lab.lines("results"), ["touch missing/file false"]);
}

peculiar_to!(Kimi, a_subagent_in_the_background_ends_no_turn);
fn a_subagent_in_the_background_ends_no_turn() {
    let lab = Traced::connected(Agent::Kimi);
    let ui = lab.open();
    let task = "RUN until [ -e go ]; do sleep 0.1; done";
    ui.submit(&format!(
        "TOOL Agent {}",
        json!({"description": "d", "prompt": task, "run_in_background": true})
    ));
    lab.wait("api_response", |_| true);
    assert!(lab.events("agent_complete").is_empty());
    lab.write("go", "");
    lab.wait("agent_complete", |_| true);
    assert!(lab.only("subagent_complete")["subagent"].is_string());
}

peculiar_to!(Kimi, a_hook_that_kimi_rejects_switches_all_off_and_doctor_says_so);
fn a_hook_that_kimi_rejects_switches_all_off_and_doctor_says_so() {
    for (timeout, is_active) in [(600, true), (601, false)] {
        let lab = Traced::of(Lab::new(Agent::Kimi));
        let theirs = format!("[[hooks]]\nevent = 'Stop'\ncommand = 'true'\ntimeout = {timeout}\n");
        lab.write(lab.home.join(".kimi-code/config.toml"), theirs);
        lab.tenter(&["connect", "kimi"]).ok();
        let _gate = lab.gate("tool_use", &refuse("not-here"));

        lab.headless("RUN touch made").ok();

        assert_eq!(lab.exists("made"), !is_active);
        assert_eq!(
            lab.tenter(&["doctor"]).says("config.toml:1: Kimi rejects this hook's `timeout`"),
            !is_active
        );
    }
}

peculiar_to!(Kimi, the_end_of_a_turn_without_a_ui_is_gated_or_the_run_is_refused);
fn the_end_of_a_turn_without_a_ui_is_gated_or_the_run_is_refused() {
    let lab = Traced::connected(Agent::Kimi);
    let _gate = lab.gate("agent_complete", &demand("tests"));

    let plain = lab.launch().command(&["-p", "SAY ungated"]).run();
    assert!(plain.code == 1 && plain.says("`tenter run`") && !lab.model_saw("ungated"), "{plain}");

    lab.reset();
    let json = ["--output-format", "stream-json", "-p", "SUBAGENT SAY sub"];
    let output = lab.launch().through_run().command(&json).run().ok();

    assert!(lab.exists("tests"), "{output}");
    assert!(output.stdout.lines().all(|line| line.starts_with('{')), "{output}");
    let ends = lab.events("agent_complete");
    assert_eq!(ends.iter().map(|end| &end["verdict"]).collect::<Vec<_>>(), ["block", "pass"]);
    assert_eq!(ends[0]["message"], "done");
    assert_eq!(lab.only("subagent_complete")["message"], "sub");
    lab.only("session_start");
    lab.only("user_message");
}

peculiar_to!(Kimi, an_editor_is_not_taken_for_a_run_without_a_ui);
fn an_editor_is_not_taken_for_a_run_without_a_ui() {
    let lab = Traced::connected(Agent::Kimi);
    let _gate = lab.gate("agent_complete", "touch judged");
    let editor = lab.editor(lab.launch().asking(), false);
    editor.prompt("SAY hello");
    editor.wait_for("the gate", || lab.exists("judged").then_some(()));
}

peculiar_to!(Kimi, seldom a_prompt_sent_with_ctrl_s_meets_no_gate);
fn a_prompt_sent_with_ctrl_s_meets_no_gate() {
    let lab = Traced::connected(Agent::Kimi);
    let _gate = lab.gate("user_message", &refuse_if_it_holds("hunter2"));
    let ui = lab.open();
    assert!(lab.events("session_start").is_empty());
    ui.submit("RUN touch started; until test -e go; do sleep 0.1; done");
    ui.wait_for("the command", || lab.exists("started"));

    ui.type_text("SAY hunter2");
    ui.wait_for_text("> SAY hunter2");
    ui.press(&["C-s"]);
    ui.wait_until_gone("> SAY hunter2");
    lab.write("go", "");

    ui.wait_for("the model to get the prompt", || lab.model_saw("hunter2"));
    assert_eq!(lab.only("user_message")["verdict"], "pass");
}

peculiar_to!(Kimi, seldom a_second_failure_and_a_results_findings_wait_for_the_next_prompt);
fn a_second_failure_and_a_results_findings_wait_for_the_next_prompt() {
    let lab = Traced::connected(Agent::Kimi);
    lab.project_hook("tool_result/sync-1-note.sh", "tenter reply --context a-note");
    let count = r#"echo >>tries; echo "failure-$(wc -l <tries)" >&2; exit 1"#;
    let gate = lab.gate("agent_complete", count);
    let ui = lab.open();
    ui.submit("RUN true");
    lab.wait("agent_complete", |end| end["attempt"] == 2);
    ui.wait_until_ready();
    drop(gate);
    assert!(lab.model_saw("failure-1") && !lab.model_saw("failure-2") && !lab.model_saw("a-note"));

    let _gate = lab.gate("tool_result", &refuse("a-finding"));
    lab.reset();
    ui.submit("RUN true");
    ui.wait_for_text("failure-2");
    lab.wait("agent_complete", |_| true);
    ui.wait_until_ready();
    assert!(lab.model_saw("a-note") && !lab.model_saw("a-finding"));

    ui.say("next");
    assert!(lab.model_saw("a-finding"));
}

peculiar_to!(Kimi, seldom a_call_that_another_hook_blocked_counts_as_failed);
fn a_call_that_another_hook_blocked_counts_as_failed() {
    let lab = Traced::of(Lab::new(Agent::Kimi));
    let theirs = "[[hooks]]\nevent = 'PreToolUse'\ncommand = 'echo their-no >&2; exit 2'\n";
    lab.write(lab.home.join(".kimi-code/config.toml"), theirs);
    lab.tenter(&["connect", "kimi"]).ok();

    lab.headless("RUN touch made").ok();

    let result = lab.only("tool_result");
    assert!(result["ok"] == false && result["output"] == "their-no", "{result}");
    assert!(!lab.exists("made") && lab.events("session_end").is_empty());
}

peculiar_to!(Kimi, seldom version_2_1_waits_for_gates_and_reports_no_second_end);
fn version_2_1_waits_for_gates_and_reports_no_second_end() {
    let lab = Traced::of(Lab::new(Agent::Kimi).with_version(Some("2.1.0")));
    lab.tenter(&["connect", "kimi"]).ok();
    let _gates = [
        lab.gate("subagent_complete", &demand("by-the-subagent")),
        lab.gate("agent_complete", &demand("tests")),
    ];

    lab.headless("SUBAGENT SAY sub").ok();

    assert!(lab.exists("by-the-subagent") && lab.exists("tests"), "{}", lab.summary());
    for event in ["subagent_complete", "agent_complete"] {
        assert_eq!(lab.only(event)["verdict"], "block");
    }
    let call = lab.wait("tool_use", |call| call["tool"]["command"] == "touch by-the-subagent");
    assert!(call["subagent"].is_null(), "{call}");
}
