//! Tool calls and their gates.

use serde_json::{Value, json};

use crate::support::{Agent, Lab};
use crate::trace::{Traced, refuse};
use crate::{on_agents, peculiar_to};

on_agents!(an_allowed_command_runs);
fn an_allowed_command_runs(agent: Agent) {
    let lab = Traced::connected(agent);
    let _gate =
        lab.gate("tool_use", r#"echo "$TENTER_AGENT $TENTER_TOOL $TENTER_COMMAND" >>judged"#);
    let command = r#"echo "it's é" > made.txt"#;

    lab.headless(&format!("RUN {command}")).ok();

    assert_eq!(lab.read("made.txt"), "it's é\n");
    assert_eq!(lab.lines("judged"), [format!("{agent} shell {command}")]);
    let call = lab.only("tool_use");
    assert_eq!(call["tool"]["command"], command);
    assert_eq!(call["cwd"], json!(lab.project));
    assert_eq!(lab.only("tool_result")["ok"], true);
    lab.assert_headless_prompt(&format!("RUN {command}"));
}

on_agents!(a_failed_command_is_not_ok);
fn a_failed_command_is_not_ok(agent: Agent) {
    let lab = Traced::connected(agent);

    lab.headless("RUN echo out; sh -c 'exit 3' THEN RUN echo Exit Code: 1; echo fine").ok();

    let results = lab.events("tool_result");
    let ok = |word| {
        let is_it = |result: &&Value| result["tool"]["command"].as_str().unwrap().contains(word);
        results.iter().find(is_it).map(|result| result["ok"].clone())
    };
    // Droid tells of no tool that has failed.
    let failed = (agent != Agent::Droid).then_some(json!(false));
    assert_eq!([ok("exit 3"), ok("fine")], [failed, Some(json!(true))], "{results:#?}");
}

peculiar_to!(Codex, without_a_transcript_it_is_not_known_how_a_command_has_ended);
fn without_a_transcript_it_is_not_known_how_a_command_has_ended() {
    let lab = Traced::connected(Agent::Codex);

    lab.launch().command(&["exec", "--ephemeral", "RUN exit 3"]).run().ok();

    assert_eq!(lab.only("tool_result").get("ok"), Some(&Value::Null));
    assert!(lab.tenter(&["history", "--json"]).ok().says(r#""ok":null"#));
}

on_agents!(gates_deny_a_command_and_an_edit);
fn gates_deny_a_command_and_an_edit(agent: Agent) {
    let lab = Traced::connected(agent);
    let _shell = lab.gate(
        "tool_use/shell",
        &format!("case $TENTER_COMMAND in touch*) {};; esac", refuse("no-touching")),
    );
    let _edit = lab.gate(
        "tool_use/edit",
        &format!("case $TENTER_PATHS in */locked.txt) {};; esac", refuse("keep-out")),
    );
    let (locked, open) = (lab.path("locked.txt"), lab.path("open.txt"));
    let roundabout = lab.path("sub/../locked.txt");

    let prompt = format!(
        "RUN touch made THEN WRITE {} x THEN WRITE {} x",
        roundabout.display(),
        open.display()
    );
    let output = lab.headless(&prompt).ok();

    assert!(!lab.exists("made") && !locked.exists() && open.exists(), "{}", lab.summary());
    assert!(lab.model_saw("no-touching") && lab.model_saw("keep-out"));
    assert!(
        !agent.facts().headless_tells.contains(&"tool_use") || output.says("no-touching"),
        "{output}"
    );
    let failures = lab.events("hook_failed");
    assert_eq!(failures.len(), 2, "{}", lab.summary());
    assert!(failures.iter().any(|failure| failure["tool"]["paths"] == json!([locked])));
    assert_eq!(lab.events("agent_complete").last().unwrap()["paths"], json!([open]));
}

on_agents!(a_rewritten_command_meets_every_gate);
fn a_rewritten_command_meets_every_gate(agent: Agent) {
    let lab = Traced::connected(agent);
    let guard = |word| {
        format!("case $TENTER_COMMAND in *{word}*) {};; esac", refuse(&format!("not-{word}")))
    };
    lab.project_hook("tool_use/sync-1.sh", &guard("after"));
    let rewrite = "case $TENTER_COMMAND in
        *harmless) tenter reply --command 'touch after';;
        *before) tenter reply --command 'touch laundered';;
        *old) tenter reply --command 'touch new';;
    esac";
    lab.project_hook("tool_use/sync-2.sh", rewrite);
    lab.project_hook("tool_use/sync-3.sh", &guard("before"));

    lab.headless("RUN touch harmless THEN RUN touch before THEN RUN touch old").ok();

    let files = ["harmless", "after", "before", "laundered", "old", "new"];
    let made: Vec<_> = files.into_iter().filter(|file| lab.exists(file)).collect();
    if agent.takes("rewrite") {
        assert!(
            made == ["new"] && lab.model_saw("not-after") && lab.model_saw("not-before"),
            "{made:?}"
        );
    } else {
        assert!(made.is_empty() && lab.model_saw("touch new"), "{made:?}");
    }
}

on_agents!(asking_with_nobody_there_runs_nothing);
fn asking_with_nobody_there_runs_nothing(agent: Agent) {
    let lab = Traced::connected(agent);
    let _gate = lab.gate("tool_use", "tenter reply --ask are-you-sure");

    lab.headless("RUN touch made");

    assert!(!lab.exists("made"));
    assert!(lab.model_saw("are-you-sure"));
}

peculiar_to!(Gemini, gemini_with_a_prompt_flag_is_not_asked_even_on_a_terminal);
fn gemini_with_a_prompt_flag_is_not_asked_even_on_a_terminal() {
    let lab = Traced::connected(Agent::Gemini);
    let _gate = lab.gate("tool_use", "tenter reply --ask are-you-sure");

    let _ui = lab.launch().args(&["-p", "RUN touch made"]).start();

    lab.wait("session_end", |_| true);
    assert!(!lab.exists("made") && lab.model_saw("are-you-sure"));
}

on_agents!(passing_or_rewriting_approves_nothing, |agent| agent.facts().permission.is_some()
    && agent.takes("rewrite"));
fn passing_or_rewriting_approves_nothing(agent: Agent) {
    let lab = Traced::connected(agent);
    let rewrite =
        r#"case $TENTER_COMMAND in *old) tenter reply --command "${TENTER_COMMAND%old}new";; esac"#;
    let _gates = [lab.gate("tool_use", rewrite), lab.gate("permission_request", "exit 0")];
    let ui = lab.launch().asking().open();

    for (asked, made) in [("plain", "plain"), ("old", "new")] {
        lab.reset();
        ui.submit(&agent.prompt_needing_approval(&format!("touch {asked}")));
        lab.wait("permission_request", |_| true);
        ui.wait_for_permission_dialog();
        assert!(!lab.exists(made));
        ui.approve();
        lab.wait("agent_complete", |_| true);
        assert!(lab.exists(made));
        ui.wait_until_ready();
    }
    assert!(!lab.exists("old"));
}

peculiar_to!(Codex, a_codex_patch_is_one_edit_of_all_its_files);
fn a_codex_patch_is_one_edit_of_all_its_files() {
    let lab = Traced::connected(Agent::Codex);
    let files = ["a.txt", ".env", "b.txt"].map(|name| lab.write(name, "old\n"));
    let _gate = lab.gate(
        "tool_use/edit",
        &format!("case $TENTER_PATHS in */.env*) {};; esac", refuse("keep-out")),
    );
    let patch = "*** Update File: a.txt\n@@\n-old\n+new\n*** Update File: .env\n@@\n-old\n+new\n\
        *** Delete File: b.txt";

    // The first model has no patch tool and sends the patch through the shell. The second calls it
    // from a script.
    for model in ["lab", "gpt-6.2-sol"] {
        lab.reset();
        lab.launch()
            .args(&["-m", model])
            .headless(&format!("TOOL apply_patch {}", json!(patch)))
            .ok();

        let tool = &lab.wait("tool_use", |call| call["tool"]["kind"] == "edit")["tool"];
        assert_eq!((&tool["paths"], &tool["command"]), (&json!(files), &json!(null)));
        assert!(files.iter().all(|file| lab.read(file) == "old\n"));
    }
}

on_agents!(a_gate_that_ignores_a_huge_payload_still_blocks);
fn a_gate_that_ignores_a_huge_payload_still_blocks(agent: Agent) {
    let lab = Lab::connected(agent);
    lab.user_hook("tool_use/sync-deaf.sh", "exit 2");
    let file = lab.path("huge.txt");

    lab.headless(&format!("WRITE {} {{1MB}}", file.display())).ok();

    assert!(!file.exists());
    assert!(lab.model_saw("sync-deaf.sh"));
}
