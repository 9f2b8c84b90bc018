//! Scripts written for Claude Code do the same run by it directly, and imported and run through Tenter.

use crate::on_agents;
use crate::support::sandbox::repository;
use crate::support::{Agent, Lab};

/// A project with the hooks and settings of `claude_hooks/`.
fn with_claude_hooks(lab: Lab) -> Lab {
    for file in std::fs::read_dir(repository("tests/agents/claude_hooks")).unwrap() {
        let file = file.unwrap();
        lab.write(lab.path(".claude").join(file.file_name()), lab.read(file.path()));
    }
    lab
}

fn imported(agent: Agent) -> Lab {
    // Claude Code is left for `import` to connect.
    let lab = with_claude_hooks(if agent == Agent::Claude { Lab::new(agent) } else { Lab::connected(agent) });
    let output = lab.tenter(&["import", "claude"]).ok();
    assert!(!lab.read(".claude/settings.json").contains("command"), "{output}");
    lab
}

fn each_style_has_its_effect(lab: &Lab) {
    let output = lab.headless(&format!(
        "RUN touch allowed THEN RUN touch forbidden THEN RUN touch risky \
         THEN WRITE {0}/deps.lock pinned THEN WRITE {0}/notes.txt hello",
        lab.project.display()
    ));
    let files = ["allowed", "forbidden", "risky", "deps.lock", "notes.txt"];
    let made: Vec<_> = files.into_iter().filter(|file| lab.exists(file)).collect();
    assert_eq!(made, ["allowed", "notes.txt"], "{output}");
    for told in [
        "context-for-RUN",
        "refused-by-exit-two",
        "are-you-sure",
        "refused-in-json",
        "feedback-on-notes.txt",
        "one-more-thing",
    ] {
        assert!(lab.model_saw(told), "the model never saw {told}\n{output}");
    }
    assert!(!lab.model_saw("feedback-on-deps.lock"));
    assert_eq!(lab.lines("../stops"), ["false", "true"]);
    // Once each. Where `ask` is a block, it ends the round before the script that keeps this list.
    let mut commands = lab.lines("../commands");
    commands.retain(|command| command.starts_with("touch") && command != "touch risky");
    assert_eq!(commands, ["touch allowed", "touch forbidden"]);
}

#[test]
fn run_by_claude_directly() {
    each_style_has_its_effect(&with_claude_hooks(Lab::new(Agent::Claude)));
}

fn run_through_tenter(agent: Agent) {
    each_style_has_its_effect(&imported(agent));
}
on_agents!(run_through_tenter);

#[test]
fn ask_opens_claudes_dialog_either_way() {
    for lab in [with_claude_hooks(Lab::new(Agent::Claude)), imported(Agent::Claude)] {
        let ui = lab.open();
        ui.submit("RUN touch risky");
        ui.wait_for_permission_dialog();
        assert!(ui.screen().contains("are-you-sure") && !lab.exists("risky"), "{}", ui.screen());
        ui.approve();
        ui.wait_for("the command to run", || lab.exists("risky"));
    }
}
