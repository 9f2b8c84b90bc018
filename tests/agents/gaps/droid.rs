use serde_json::json;

use super::files::assert_kept_from;
use crate::peculiar_to;
use crate::support::{Agent, Lab};
use crate::trace::{Traced, refuse};

peculiar_to!(Droid, a_call_has_the_files_that_droid_touches);
fn a_call_has_the_files_that_droid_touches() {
    let lab = Lab::connected(Agent::Droid);
    assert_kept_from(
        &lab,
        || lab.launch(),
        &[
            ("a.secret", "Read", json!({"file_path": lab.path("a.secret")})),
            (
                "sub/b.secret",
                "Grep",
                json!({"pattern": "inside", "glob_pattern": "b.*", "output_mode": "content"}),
            ),
            (
                "c.secret",
                "Edit",
                json!({"file_path": lab.path("c.secret"), "old_str": "inside", "new_str": "x"}),
            ),
        ],
    );
}

peculiar_to!(Droid, the_users_own_hooks_still_run_wherever_they_are);
fn the_users_own_hooks_still_run_wherever_they_are() {
    let lab = Traced::of(Lab::new(Agent::Droid));
    let group =
        |file: &str| json!([{"hooks": [{"type": "command", "command": format!("touch {file}")}]}]);
    lab.write(
        lab.home.join(".factory/settings.json"),
        json!({"hooks": {"PreToolUse": group("in-settings")}}).to_string(),
    );
    lab.write(
        lab.home.join(".factory/hooks/hooks.json"),
        json!({"Stop": group("in-the-old-file")}).to_string(),
    );
    lab.tenter(&["connect", "droid"]).ok();
    let _gate = lab.gate("tool_use", &refuse("not-here"));

    lab.headless("RUN touch made").ok();

    assert!(lab.exists("in-settings") && lab.exists("in-the-old-file") && !lab.exists("made"));
    lab.only("agent_complete");
}

peculiar_to!(Droid, seldom a_failed_start_holds_no_run_and_only_why_tells_of_it);
fn a_failed_start_holds_no_run_and_only_why_tells_of_it() {
    let lab = Traced::connected(Agent::Droid);
    let _gate = lab.gate("session_start", &refuse("not-set-up"));

    let output = lab.headless("RUN touch made").ok();

    assert_eq!(lab.only("session_start")["verdict"], "block");
    assert!(lab.exists("made") && lab.events("user_message").is_empty());
    assert!(!output.says("not-set-up") && lab.tenter(&["why"]).says("not-set-up"), "{output}");
}

peculiar_to!(Droid, seldom an_event_in_the_hooks_file_hides_it_in_the_settings);
fn an_event_in_the_hooks_file_hides_it_in_the_settings() {
    let lab = Lab::new(Agent::Droid);
    let group =
        |file: &str| json!([{"hooks": [{"type": "command", "command": format!("touch {file}")}]}]);
    let settings = json!({"hooks": {"PreToolUse": group("alone"), "Stop": group("hidden")}});
    lab.write(lab.home.join(".factory/settings.json"), settings.to_string());
    lab.write(lab.home.join(".factory/hooks.json"), json!({"Stop": group("first")}).to_string());

    lab.headless("RUN true").ok();

    assert_eq!(["alone", "first", "hidden"].map(|file| lab.exists(file)), [true, true, false]);
}
