//! `send` types into an idle agent's empty input box, and nowhere else.

use crate::support::{Agent, Lab, Ui};
use crate::{on_agents, peculiar_to};

pub fn send(lab: &Lab, ui: &Ui, session: &str, text: &str) {
    let sent = lab.tenter(&["send", session, text, "--timeout", "60"]);
    assert_eq!(sent.code, 0, "{sent}\n{}", ui.tmux.run(&["capture-pane", "-pe", "-t", &ui.id]));
}

/// Whether one message to the model holds `text`, newlines and all.
pub fn model_got(lab: &Lab, text: &str) -> bool {
    let quoted = serde_json::to_string(text).unwrap();
    lab.requests().iter().any(|request| request.to_string().contains(&quoted[1..quoted.len() - 1]))
}

fn exercise(lab: &Lab, ui: &Ui, session: &str) {
    // The fresh box, which most agents fill with a placeholder.
    let odd =
        "SAY one\nsecond line: #(touch pwned) \"it's\" $(touch pwned) 漢字 \x1b[201~\x03 end;";
    send(lab, ui, session, odd);
    ui.wait_for("the whole prompt", || {
        model_got(lab, &odd.replace('\x1b', "␛").replace('\x03', "␃"))
    });

    ui.wait_until_ready();
    ui.type_text("half a thought");
    ui.wait_for_text("half a thought");
    lab.send_is_refused(session, "input box is not empty");
    // With the cursor at its start, a draft stands where a placeholder would.
    ui.press(&["C-a"]);
    lab.send_is_refused(session, "input box is not empty");
    ui.press(&["C-e", "C-u"]);

    lab.script("hold", "touch held; until [ -e go ]; do sleep 0.1; done");
    let asks = lab.agent.facts().permission.is_some();
    send(
        lab,
        ui,
        session,
        &if asks { lab.agent.prompt_needing_approval("./hold") } else { "RUN ./hold".into() },
    );
    if asks {
        ui.wait_for_permission_dialog();
        lab.send_is_refused(session, "a dialog is open");
        ui.approve();
    }
    ui.wait_for("the command", || lab.exists("held"));
    lab.send_is_refused(session, "the agent is working");
    // Agents fold a long paste, and offer completions for a path.
    let long =
        format!("SAY long\n{}after-the-turn @hol", "a line of the long prompt\n".repeat(400));
    let waiting = lab.tenter_with(&["send", session, &long]).spawn();
    lab.write("go", "");
    let sent = waiting.wait();
    assert_eq!(sent.code, 0, "{sent}\n{}", ui.screen());
    ui.wait_for("the prompt that waited", || lab.model_saw("after-the-turn"));
    assert!(!lab.model_saw("intruder") && !lab.model_saw("half a thought") && !lab.exists("pwned"));

    send(lab, ui, session, lab.agent.facts().quit);
    ui.wait_for("the shell", || ui.format("#{pane_current_command}") == "bash");
    lab.tenter(&["send", session, "touch pwned"]).exits(1);
    assert!(!ui.screen().contains("lab$ touch"));
}

fn through_tmux(agent: Agent) {
    let lab = Lab::connected(agent).with_daemon();
    let ui = lab.launch().asking().open();
    lab.statuses_in(lab.tmux()).wait_for(&["ready"]);
    exercise(&lab, &ui, &ui.id);
}
on_agents!(through_tmux, Agent::has_ui);

fn through_the_relay(agent: Agent) {
    let lab = Lab::new(agent).with_daemon();
    let pane = lab.tmux().new_window();
    pane.enter("unset TMUX TMUX_PANE");
    let ui = lab.launch().asking().through_run().start_in(pane);
    let rows =
        lab.statuses().try_wait(|rows| rows.iter().any(|row| row["pane"].is_string())).unwrap();
    exercise(&lab, &ui, rows[0]["pane"].as_str().unwrap());
}
on_agents!(through_the_relay, |agent| agent.facts().attaches_to_a_launch);

peculiar_to!(Hermes, into_the_other_interface_of_hermes);
fn into_the_other_interface_of_hermes() {
    let lab = Lab::connected(Agent::Hermes).with_daemon();
    let ui = lab.launch().args(&["--tui"]).open();
    lab.statuses_in(lab.tmux()).wait_for(&["ready"]);
    send(&lab, &ui, &ui.id, "SAY one\nsecond line");
    ui.wait_for("the whole prompt", || model_got(&lab, "SAY one\nsecond line"));
    ui.wait_until_ready();
    ui.type_text("half a thought");
    ui.wait_for_text("half a thought");
    lab.send_is_refused(&ui.id, "input box is not empty");
}

peculiar_to!(Claude, claude_s_suggestion_is_no_draft);
fn claude_s_suggestion_is_no_draft() {
    // Without hooks, since Claude drops a suggestion that comes before its `Stop` hook has ended.
    let lab = Lab::new(Agent::Claude).with_daemon();
    let ui = lab.launch().env("CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION", "true").open();
    ui.say("one");
    ui.say("two");
    ui.wait_for("a suggestion", || ui.screen().replace('\u{a0}', " ").contains("─\n❯ ok\n─"));
    lab.statuses_in(lab.tmux()).wait_for(&["finished"]);
    send(&lab, &ui, &ui.id, "SAY three");
    ui.wait_for("the prompt", || lab.model_saw("SAY three"));
}

peculiar_to!(Claude, claude_s_hint_after_a_failed_model_call_is_no_draft);
fn claude_s_hint_after_a_failed_model_call_is_no_draft() {
    let lab = Lab::connected(Agent::Claude).with_daemon();
    let ui = lab.launch().env("CLAUDE_CODE_MAX_RETRIES", "1").open();
    ui.submit("FAIL 500");
    ui.wait_for_text("Send a message to try again");
    send(&lab, &ui, &ui.id, "SAY again");
    ui.wait_for("the prompt", || lab.model_saw("SAY again"));
}

fn into_a_pane_in_copy_mode(agent: Agent) {
    let lab = Lab::connected(agent).with_daemon();
    let ui = lab.open();
    lab.statuses_in(lab.tmux()).wait_for(&["ready"]);
    for (mode, word) in [("copy-mode", "one"), ("choose-tree", "two")] {
        ui.tmux.run(&[mode, "-t", &ui.id]);
        let prompt = format!("SAY {word}\nsecond line");
        send(&lab, &ui, &ui.id, &prompt);
        ui.wait_for("the whole prompt", || model_got(&lab, &prompt));
    }
}
on_agents!(into_a_pane_in_copy_mode, Agent::has_ui);
