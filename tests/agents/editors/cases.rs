//! What the table leaves out.

use std::time::Duration;

use serde_json::Value;

use super::{IDLE, gated};
use crate::support::sandbox::lab_folder;
use crate::support::{Agent, Lab};
use crate::{on_agents, peculiar_to};

peculiar_to!(Gemini, a_real_client_gets_through_the_relay_and_the_gate_holds);
fn a_real_client_gets_through_the_relay_and_the_gate_holds() {
    let lab = gated(Agent::Gemini);
    lab.expect_unguarded();
    let words = lab.editor_words(lab.launch().asking(), true);
    let line = shlex::try_join(words.iter().map(String::as_str)).unwrap();
    let agent = lab.script(lab.root.join("agent"), &format!("exec {line}"));
    let acpx = lab.command(lab_folder().join("bin/node")).arg(lab_folder().join("bin/acpx"));
    let prompt = "RUN touch blocked THEN RUN touch wanted";
    acpx.arg("--agent").arg(agent).args(["--approve-all", "exec", prompt]).run().ok();
    assert!(lab.exists("wanted") && !lab.exists("blocked") && lab.model_saw("never-again"));
}

peculiar_to!(Grok, an_ask_outlasts_an_editor_that_approves_everything_and_takes_a_person_s_yes);
fn an_ask_outlasts_an_editor_that_approves_everything_and_takes_a_person_s_yes() {
    let lab = gated(Agent::Grok);
    let editor = lab.editor(lab.launch(), true);
    editor.prompt("RUN touch asked");
    editor.click(&editor.dialog(), "allow_once");
    let is_told = |message: &&Value| message.to_string().contains("needs your own answer");
    let told = editor.wait_for("the advice", || editor.heard().iter().find(is_told).cloned());
    let request = lab.request_about("touch asked");
    let advice = format!("tenter answer {} yes", request["id"].as_str().unwrap());
    assert!(told.to_string().contains(&advice) && !lab.exists("asked"), "{told}");
    lab.answer(&request, "no").ok();
    editor.finish();
    assert!(!lab.exists("asked"));

    editor.prompt("RUN touch asked");
    let dialog = editor.dialog();
    // A person's time to read it.
    std::thread::sleep(Duration::from_secs(1));
    editor.click(&dialog, "allow_once");
    editor.finish();
    assert!(lab.exists("asked"));
}

peculiar_to!(Gemini, gemini_s_edits_and_folders_reach_the_gates_and_an_approval_skips_the_dialog);
fn gemini_s_edits_and_folders_reach_the_gates_and_an_approval_skips_the_dialog() {
    let lab = Lab::connected(Agent::Gemini);
    lab.expect_unguarded();
    lab.write("kept/notes.txt", "mine\n");
    lab.tenter(&["rule", "kept", "--block", "--writes", "kept/**", "--reason", "hands-off"]).ok();
    lab.tenter(&["rule", "fine", "--allow", "--runs", "touch fine"]).ok();
    lab.record_event("tool_result");
    let editor = lab.editor(lab.launch().asking(), true);
    let inside =
        r#"TOOL run_shell_command {"command":"rm notes.txt","dir_path":"kept","description":"x"}"#;
    editor.prompt(&format!("WRITE kept/notes.txt theirs THEN {inside} THEN RUN touch fine"));
    editor.finish();
    assert!(
        lab.read("kept/notes.txt") == "mine\n" && lab.model_saw("hands-off") && lab.exists("fine")
    );
    assert!(editor.heard().iter().all(|message| message["method"] != "session/request_permission"));
    assert_eq!(lab.wait_until_fired("tool_result", 1)[0]["tool"]["command"], "touch fine");
    let why = editor.row()["unguarded"].to_string();
    assert!(why.contains("only the calls that Gemini CLI asks you about"), "{why}");
}

peculiar_to!(Codex, codex_s_patch_is_shown_and_the_thread_for_a_title_meets_no_end_of_turn_gate);
fn codex_s_patch_is_shown_and_the_thread_for_a_title_meets_no_end_of_turn_gate() {
    let lab = Lab::connected(Agent::Codex);
    lab.record_event("user_message");
    lab.record_event("agent_complete");
    let editor = lab.editor(lab.launch().asking(), true);
    editor.prompt("WRITE notes.txt hello");
    editor.dialog();
    let request = lab.request_about("notes.txt");
    assert_eq!(request["tool"]["kind"], "edit");
    lab.answer(&request, "yes").ok();
    editor.finish();
    assert_eq!(lab.read("notes.txt").trim(), "hello");
    lab.wait_until_fired("user_message", 2);
    editor.wait_until_shown(IDLE);
    assert_eq!(lab.wait_until_fired("agent_complete", 1)[0]["session"], editor.row()["session"]);
}

on_agents!(a_callback_wakes_it, |agent| matches!(agent, Agent::Claude | Agent::OpenCode));
fn a_callback_wakes_it(agent: Agent) {
    let lab = Lab::connected(agent).with_daemon();
    let editor = lab.editor(lab.launch().asking(), false);
    editor.prompt("RUN tenter callback set --after 1s 'Time to look' > said");
    editor.finish();
    assert!(lab.read("said").contains("wakes session"), "{}", lab.read("said"));
    let is_woken = || {
        let last = lab.requests().pop()?;
        let last = last["messages"].as_array()?.last()?.to_string();
        (last.contains("Time to look") && !last.contains("callback set")).then_some(())
    };
    editor.wait_for("the callback", is_woken);
    assert!(lab.callbacks().is_empty());
}
