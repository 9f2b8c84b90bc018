//! The gates hold on older versions too. `tests/lab/install.sh` puts these beside the pinned ones.

use serde_json::json;

use crate::support::{Agent, Lab};
use crate::trace::{Traced, demand, refuse, refuse_if_it_holds};
use crate::{on_agents, peculiar_to};

fn older(agent: Agent) -> Option<&'static str> {
    match agent {
        Agent::Claude => Some("2.1.200"),
        Agent::Codex => Some("0.160.0"),
        Agent::Kimi => Some("2.1.0"),
        _ => None,
    }
}

fn connected(agent: Agent) -> Traced {
    let lab = Lab::new(agent).with_version(older(agent));
    lab.tenter(&["connect", agent.name()]).ok();
    Traced::of(lab)
}

on_agents!(the_gates_hold, |agent| older(agent).is_some());
fn the_gates_hold(agent: Agent) {
    let lab = connected(agent);
    let _prompts = lab.gate("user_message", &refuse_if_it_holds("hunter2"));
    let _calls = lab.gate(
        "tool_use",
        "case $TENTER_COMMAND$(tenter get tool.paths) in *denied*) exit 1;; esac",
    );
    let _end = lab.gate("agent_complete", &demand("tests"));
    let project = lab.project.display();

    lab.headless("SAY hunter2");
    lab.headless(&format!("RUN touch denied THEN WRITE {project}/denied x THEN RUN touch made"));

    assert!(!lab.model_saw("hunter2"));
    assert!(
        !lab.exists("denied") && lab.exists("made") && lab.exists("tests"),
        "{}",
        lab.summary()
    );
    assert!(lab.tenter(&["doctor"]).says(older(agent).unwrap()));
}

peculiar_to!(Codex, a_patch_through_the_shell_meets_the_edit_gates_once);
fn a_patch_through_the_shell_meets_the_edit_gates_once() {
    for lab in [connected(Agent::Codex), Traced::connected(Agent::Codex)] {
        let judge = format!("case $(tenter get tool.paths) in */sub/*) {};; esac", refuse("no"));
        let _gate = lab.gate("tool_use/edit", &judge);
        lab.write("sub/kept", "");
        let step = |(before, file): (&str, &str)| {
            let patch = format!("*** Begin Patch\n*** Add File: {file}\n+x\n*** End Patch");
            let line = format!("{before} <<'END'\n{patch}\nEND\n");
            format!("TOOL exec_command {}", json!({"cmd": line, "login": false}))
        };
        let steps = [
            ("apply_patch", "sub/a"),
            ("cd sub && apply_patch", "b"),
            ("true && applypatch", "sub/c"),
            ("apply_patch", "open"),
        ];

        lab.headless(&steps.map(step).join(" THEN ")).ok();

        let is_made = ["sub/a", "sub/b", "sub/c", "open"].map(|file| lab.exists(file));
        assert_eq!(is_made, [false, false, false, true], "{}", lab.summary());
        let edits = lab.events("tool_use").into_iter().filter(|it| it["tool"]["kind"] == "edit");
        assert_eq!(edits.count(), steps.len(), "{}", lab.summary());
    }
}

peculiar_to!(Kimi, a_refused_prompt_that_is_kept_is_judged_with_the_next);
fn a_refused_prompt_that_is_kept_is_judged_with_the_next() {
    let lab = connected(Agent::Kimi);
    let _gate = lab.gate("user_message", &refuse_if_it_holds("hunter2"));
    lab.headless("SAY hunter2");
    let session = lab.only("session_start")["session"].as_str().unwrap().to_owned();

    lab.launch().resuming(&session).headless("SAY second");

    assert_eq!(lab.events("user_message")[1]["prompt"], "SAY hunter2\n\nSAY second");
    assert!(!lab.model_saw("hunter2"));
}

peculiar_to!(Claude, the_entry_has_the_events_of_the_version_that_runs);
fn the_entry_has_the_events_of_the_version_that_runs() {
    let has_newest =
        |lab: &Lab| lab.read(lab.home.join(".claude/settings.json")).contains("PreSkillShell");
    assert!(!has_newest(&connected(Agent::Claude)));

    let lab = Lab::connected(Agent::Claude).with_version(older(Agent::Claude));
    assert!(has_newest(&lab));
    lab.headless("SAY after-a-downgrade").ok();
    // The warning is a dialog, which would keep it from getting ready.
    lab.open().quit();

    let lab = lab.with_version(None);
    lab.headless("SAY after-an-upgrade").ok();
    assert!(has_newest(&lab));
    lab.tenter(&["disconnect", "claude"]).ok();
    assert!(!lab.read(lab.home.join(".claude/settings.json")).contains("hooks"));
}
