use serde_json::json;

use super::files::{assert_hidden, assert_kept_from, calling, hide_keys};
use crate::peculiar_to;
use crate::support::{Agent, Lab};
use crate::trace::{Traced, refuse, refuse_if_it_holds};

peculiar_to!(Copilot, a_call_has_the_files_that_copilot_touches);
fn a_call_has_the_files_that_copilot_touches() {
    let lab = Lab::connected(Agent::Copilot);
    let patch = json!("*** Begin Patch\n*** Delete File: c.secret\n*** End Patch");
    assert_kept_from(
        &lab,
        || lab.launch().env("COPILOT_PROVIDER_MODEL_ID", "gpt-5.3-codex"),
        &[
            ("a.secret", "view", json!({"path": "a.secret"})),
            (
                "sub/b.secret",
                "rg",
                json!({"pattern": "inside", "paths": ["sub"], "glob": "b.*",
                    "output_mode": "content"}),
            ),
            ("c.secret", "apply_patch", patch),
        ],
    );
}

peculiar_to!(Copilot, outputs_are_replaced_and_an_objection_goes_with_them);
fn outputs_are_replaced_and_an_objection_goes_with_them() {
    let lab = Traced::connected(Agent::Copilot);
    lab.write("read", "READ-KEY\n");
    lab.write("shell", "SHELL-KEY also-fail\n");
    hide_keys(&lab);
    lab.headless(&format!(
        "RUN cat shell; false THEN {}",
        calling(&[("view", json!({"path": "read"}))])
    ))
    .ok();
    assert_hidden(&lab, &["READ", "SHELL"]);
    assert!(
        lab.model_saw("the-gate-objects")
            && lab.events("tool_result").iter().any(|result| result["ok"] == false)
    );
}

peculiar_to!(Copilot, a_subagents_subagent_belongs_to_the_top_session);
fn a_subagents_subagent_belongs_to_the_top_session() {
    let lab = Traced::connected(Agent::Copilot);
    let _gate = lab.gate("tool_use/shell", &refuse("not-for-you"));
    lab.headless("SUBAGENT SUBAGENT RUN touch denied").ok();
    let call = lab.wait("tool_use", |call| call["tool"]["command"] == "touch denied");
    assert!(!lab.exists("denied") && call["subagent"].is_string());
    assert_eq!(call["session"], lab.only("session_start")["session"]);
}

peculiar_to!(Copilot, a_call_is_denied_when_its_hook_is_killed);
fn a_call_is_denied_when_its_hook_is_killed() {
    let lab = Lab::connected(Agent::Copilot);
    lab.user_hook("tool_use/sync-kill.sh", "kill -9 $PPID");
    lab.headless("RUN touch made").ok();
    assert!(!lab.exists("made"));
}

peculiar_to!(Copilot, seldom a_prompt_is_judged_during_the_last_reply_but_not_during_a_call);
fn a_prompt_is_judged_during_the_last_reply_but_not_during_a_call() {
    let lab = Traced::connected(Agent::Copilot);
    let _gate = lab.gate("user_message", &refuse_if_it_holds("hunter2"));
    let ui = lab.open();
    let steer = |turn: &str, prompt| {
        ui.submit(turn);
        ui.wait_for("the turn to be held", || lab.exists("held"));
        ui.submit(prompt);
        std::fs::remove_file(lab.path("held")).unwrap();
    };

    steer(&format!("AWAIT {} SAY last", lab.path("held").display()), "SAY hunter2");
    lab.wait("user_message", |prompt| prompt["verdict"] == "block");
    ui.return_to_prompt();
    assert!(!lab.model_saw("hunter2"));

    steer("RUN touch held; while test -e held; do sleep 0.1; done", "SAY hunter2-again");
    ui.wait_for("the prompt to reach the model", || lab.model_saw("hunter2-again"));
}
