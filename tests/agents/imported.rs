//! Scripts written for Claude Code do the same run by it directly, and imported and run through
//! Tenter.

use serde_json::{Value, json};

use crate::support::sandbox::repository;
use crate::support::{Agent, Lab};
use crate::{on_agents, peculiar_to};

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
    let lab = with_claude_hooks(if agent == Agent::Claude {
        Lab::new(agent)
    } else {
        Lab::connected(agent)
    });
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
        let is_possible = match told {
            "context-for-RUN" => lab.agent.headless_reports("user_message"),
            "feedback-on-notes.txt" => lab.agent.blocks_at("tool_result"),
            _ => true,
        };
        assert!(lab.model_saw(told) == is_possible, "the model never saw {told}\n{output}");
    }
    assert!(!lab.model_saw("feedback-on-deps.lock"));
    assert_eq!(lab.lines("../stops"), ["false", "true"]);
    // Once each. Where `ask` is a block, it ends the round before the script that keeps this list.
    let mut commands = lab.lines("../commands");
    commands.retain(|command| command.starts_with("touch") && command != "touch risky");
    assert_eq!(commands, ["touch allowed", "touch forbidden"]);
}

peculiar_to!(Claude, run_by_claude_directly);
fn run_by_claude_directly() {
    each_style_has_its_effect(&with_claude_hooks(Lab::new(Agent::Claude)));
}

fn run_through_tenter(agent: Agent) {
    each_style_has_its_effect(&imported(agent));
}
on_agents!(run_through_tenter);

peculiar_to!(Claude, ask_opens_claudes_dialog_either_way);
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

/// Settings with a hook for each event, matcher and entry.
fn write_settings(lab: &Lab, hooks: &[(&str, &str, Value)]) {
    let mut events = serde_json::Map::new();
    for (event, matcher, hook) in hooks {
        let groups = events.entry(*event).or_insert(json!([])).as_array_mut().unwrap();
        groups.push(json!({"matcher": matcher, "hooks": [hook]}));
    }
    lab.write(".claude/settings.json", json!({"hooks": events}).to_string());
}

fn command(line: &str) -> Value {
    json!({"type": "command", "command": line})
}

/// A hook that answers with these fields, which are jq's code, if its input fits `condition`.
fn answering(condition: &str, fields: &str) -> Value {
    let specific =
        format!("{{hookSpecificOutput: ({{hookEventName: .hook_event_name}} + {fields})}}");
    command(&format!("jq 'select({condition}) | {specific}'"))
}

fn import(lab: &Lab) {
    let output = lab.tenter(&["import", "claude"]).ok();
    assert!(!lab.read(".claude/settings.json").contains("command"), "{output}");
}

const HIDE: &str = concat!(
    r#"{updatedToolOutput: (.tool_response | walk(if type == "string" then sub("A-KEY"; "#,
    r#""hidden") else . end))}"#,
);

peculiar_to!(Claude, every_field_has_the_same_effect_before_and_after_the_import);
fn every_field_has_the_same_effect_before_and_after_the_import() {
    for is_imported in [false, true] {
        let lab = Lab::new(Agent::Claude);
        let fragile = "case $(cat) in *fails*) exit 1;; *hangs*) sleep 30;; *garbles*) echo \
            '{\"decision\":1}';; esac";
        let redirect = concat!(
            r#"{permissionDecision: "allow", updatedInput: (.tool_input + {file_path: "#,
            r#""redirected"})}"#,
        );
        let rule = concat!(
            r#"{type: "addRules", rules: [{toolName: "Bash"}], behavior: "allow", "#,
            r#"destination: "session"}"#,
        );
        let approve = format!(
            "{{decision: {{behavior: \"allow\", updatedInput: {{command: \"touch swapped\"}}, \
             updatedPermissions: [{rule}]}}}}"
        );
        write_settings(
            &lab,
            &[
                (
                    "SessionStart",
                    "",
                    command(r#"echo 'export MARK=exported' >>"$CLAUDE_ENV_FILE""#),
                ),
                (
                    "PreToolUse",
                    "Bash",
                    json!({"type": "command", "command": fragile, "onFailure": "block",
                        "timeout": 3}),
                ),
                (
                    "PreToolUse",
                    "Write",
                    answering(r#".tool_input.file_path | endswith("original")"#, redirect),
                ),
                (
                    "PermissionRequest",
                    "Bash",
                    answering(r#".tool_input.command == "touch asked""#, &approve),
                ),
                ("PostToolUse", "Read", command("echo a-complaint >&2; exit 2")),
                ("PostToolUse", "Bash|Read", answering("true", HIDE)),
                (
                    "PostToolUse",
                    "Bash",
                    command(r#"grep -q 'touch last' && echo '{"continue":false}'; true"#),
                ),
            ],
        );
        lab.write("key.txt", "read=A-KEY");
        if is_imported {
            import(&lab);
        }

        let output = lab.launch().asking().headless(concat!(
            r#"RUN touch asked THEN RUN touch fails THEN RUN touch hangs THEN RUN touch "#,
            r#"garbles THEN WRITE original x THEN TOOL Read {"file_path":"key.txt"} "#,
            r#"THEN RUN sed s/read/shell/ key.txt; "#,
            r#"touch $MARK THEN RUN touch last THEN RUN touch beyond"#,
        ));

        let files =
            "asked swapped fails hangs garbles original redirected exported last beyond".split(' ');
        let made: Vec<_> = files.filter(|file| lab.exists(file)).collect();
        assert_eq!(
            made,
            ["swapped", "redirected", "exported", "last"],
            "imported: {is_imported}\n{output}"
        );
        assert!(
            ["read=hidden", "shell=hidden", "a-complaint"].iter().all(|text| lab.model_saw(text))
        );
        assert!(!lab.model_saw("A-KEY"), "imported: {is_imported}");
    }
}

peculiar_to!(Claude, a_hook_has_the_same_folders_before_and_after_the_import);
fn a_hook_has_the_same_folders_before_and_after_the_import() {
    let [native, imported] = [false, true].map(|is_imported| {
        let lab = Lab::new(Agent::Claude);
        let note = command(r#"echo "$CLAUDE_PROJECT_DIR $(pwd -P)" >>"$HOME/folders""#);
        write_settings(&lab, &[("PreToolUse", "Bash", note.clone()), ("Stop", "", note)]);
        lab.write("sub/file", "");
        if is_imported {
            import(&lab);
        }
        lab.commit_all("hooks");

        let prompt =
            r#"RUN cd sub THEN RUN true THEN TOOL EnterWorktree {"name":"w"} THEN RUN cd sub"#;
        lab.launch().args(&["--allowedTools=EnterWorktree"]).headless(prompt).ok();
        lab.launch().args(&["--worktree=v"]).headless("SAY hello").ok();

        lab.read(lab.home.join("folders")).replace(lab.project.to_str().unwrap(), "")
    });

    assert!(
        native.contains("\n /.claude/worktrees/w\n") && native.contains("worktrees/v"),
        "{native}"
    );
    assert_eq!(imported, native);
}

peculiar_to!(Claude, a_hook_answers_claudes_question_in_place_of_the_user);
fn a_hook_answers_claudes_question_in_place_of_the_user() {
    let lab = Lab::new(Agent::Claude);
    let answer = concat!(
        r#"{decision: {behavior: "allow", updatedInput: (.tool_input + {answers: {"Which "#,
        r#"colour?": "Mauve"}})}}"#,
    );
    write_settings(&lab, &[("PermissionRequest", "AskUserQuestion", answering("true", answer))]);
    import(&lab);
    let ui = lab.open();

    ui.submit("ASK");

    ui.wait_for("the answer to reach the model", || lab.model_saw("Mauve"));
}

peculiar_to!(Pi, under_pi_an_output_is_hidden_and_a_start_hooks_variable_is_set);
fn under_pi_an_output_is_hidden_and_a_start_hooks_variable_is_set() {
    let lab = Lab::connected(Agent::Pi);
    let start = r#"echo 'export MARK=exported' >>"$CLAUDE_ENV_FILE""#;
    write_settings(
        &lab,
        &[
            ("SessionStart", "", command(start)),
            ("PostToolUse", "Bash|Read", answering("true", HIDE)),
        ],
    );
    lab.write("key.txt", "read=A-KEY");
    lab.user_hook("tool_result/sync-list.sh", r#"echo "$TENTER_COMMAND" >>results"#);
    import(&lab);

    let output = lab
        .headless(r#"TOOL read {"path":"key.txt"} THEN RUN sed s/read/shell/ key.txt; touch $MARK"#)
        .ok();

    assert!(lab.exists("exported") && !lab.model_saw("claude-env"), "{output}");
    assert_eq!(lab.lines("results"), ["", "sed s/read/shell/ key.txt; touch $MARK"]);
    assert!(
        lab.model_saw("read=hidden") && lab.model_saw("shell=hidden") && !lab.model_saw("A-KEY")
    );
}
