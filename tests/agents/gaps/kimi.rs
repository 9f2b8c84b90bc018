use serde_json::json;

use super::files::assert_kept_from;
use crate::peculiar_to;
use crate::requests::Desk;
use crate::support::{Agent, Lab};
use crate::trace::{Traced, refuse};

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
