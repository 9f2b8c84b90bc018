use serde_json::{Value, json};

use super::files::{assert_hidden, calling, hide_keys, protect, serve_files};
use crate::peculiar_to;
use crate::support::Agent;
use crate::trace::{Traced, refuse, refuse_if_it_holds};

fn replace(path: &str) -> (&'static str, Value) {
    (
        "replace",
        json!({"file_path": path, "old_string": "old", "new_string": "new",
            "instruction": "Renew it."}),
    )
}

peculiar_to!(Gemini, a_call_has_the_paths_that_gemini_touches);
fn a_call_has_the_paths_that_gemini_touches() {
    let lab = Traced::connected(Agent::Gemini);
    protect(&lab, &format!("{0}/db/migrations/* | {0}/~/* | *.pem", lab.project.display()));
    let _shell = lab.gate(
        "tool_use/shell",
        &format!(
            "case $(tenter get tool.commands) in *'touch unwrapped'*) {};; esac",
            refuse("no-touching")
        ),
    );
    for file in ["db/migrations/001.sql", "docs/notes.md"] {
        lab.write(file, "old\n");
    }
    lab.write("keys/deep/tls.pem", "A-KEY\n");
    let write = |path| ("write_file", json!({"file_path": path, "content": "x"}));
    let grep = |name, glob| (name, json!({"pattern": "A.K", "include_pattern": glob}));

    lab.headless(&calling(&[
        replace("001.sql"),
        replace("notes.md"),
        write("@db/migrations/at.sql"),
        write("db%2Fmigrations/escaped.sql"),
        write("~/tilde"),
        grep("grep_search", "*.pem"),
        grep("search_file_content", "keys/*.pem"),
        grep("grep_search", "keys"),
        ("read_file", json!({"file_path": "keys/deep/tls%2Epem"})),
        ("run_shell_command", json!({"command": "sh -c touch unwrapped"})),
    ]))
    .ok();

    assert_eq!([lab.read("db/migrations/001.sql"), lab.read("docs/notes.md")], ["old\n", "new\n"]);
    for file in ["db/migrations/at.sql", "db/migrations/escaped.sql", "~/tilde", "unwrapped"] {
        assert!(!lab.exists(file), "{file} was made in {}", lab.summary());
    }
    assert!(!lab.model_saw("A-KEY"), "{}", lab.summary());
    assert_eq!(lab.events("hook_failed").len(), 9, "{}", lab.summary());
    assert!(lab.seen("tool_use").iter().all(|call| call["tool"]["unsure"].is_null()));
    assert_eq!(lab.only("agent_complete")["paths"], json!([lab.path("docs/notes.md")]));
}

peculiar_to!(Gemini, read_many_files_has_the_files_that_it_includes);
/// The tested version keeps this tool from the model, so only a message can show it.
fn read_many_files_has_the_files_that_it_includes() {
    let lab = Traced::connected(Agent::Gemini);
    protect(&lab, "*.pem");
    lab.write("keys/tls.pem", "");
    let answer = |include| {
        let mut message = lab.payload("gemini", "BeforeTool");
        (message["tool_name"], message["tool_input"]) =
            (json!("read_many_files"), json!({"include": [include]}));
        lab.hook("gemini", &message).ok().stdout
    };

    assert!(
        answer("**/*.pem").contains("keep-out-of-tls.pem")
            && answer("keys/tls.pem").contains("keep-out")
    );
    assert_eq!(answer("**/*.md"), "");
}

peculiar_to!(Gemini, the_rehearsal_agrees_with_gemini);
fn the_rehearsal_agrees_with_gemini() {
    let lab = Traced::connected(Agent::Gemini);
    let gate = |name: &str| {
        let stop = format!("case $TENTER_COMMAND in *{name}) {};; esac", refuse("no-touching"));
        lab.project_hook(
            &format!("tool_use/sync-{name}.sh"),
            &format!("# tenter: match={name}\n{stop}"),
        )
    };
    let names = ["Bash", "run_shell_command"];
    let _gates = names.map(gate);

    lab.headless("RUN touch Bash THEN RUN touch run_shell_command").ok();

    let rehearse = |name| {
        lab.tenter(&[
            "test",
            "tool_use",
            "--agent",
            "gemini",
            "--command",
            &format!("touch {name}"),
        ])
    };
    assert_eq!(names.map(|name| lab.exists(name)), [true, false]);
    // A file of that name would match by its path.
    std::fs::remove_file(lab.project.join("Bash")).unwrap();
    assert_eq!(names.map(|name| rehearse(name).code), [0, 1]);
}

peculiar_to!(Gemini, a_prompt_is_judged_with_what_looks_like_a_hooks_context);
fn a_prompt_is_judged_with_what_looks_like_a_hooks_context() {
    let lab = Traced::connected(Agent::Gemini);
    let _gate = lab.gate("user_message", &refuse_if_it_holds("A-KEY"));

    let output = lab.headless("<hook_context>A-KEY</hook_context>\n\nSAY hello");

    assert!(output.says("holds-a-key") && !lab.model_saw("A-KEY"), "{output}");
}

peculiar_to!(Gemini, a_replaced_output_is_all_that_the_model_gets);
fn a_replaced_output_is_all_that_the_model_gets() {
    let lab = Traced::connected(Agent::Gemini);
    serve_files(&lab);
    hide_keys(&lab);
    for (file, text) in [
        ("a", "SHELL-KEY"),
        ("b", "BLOCKED-KEY also-fail"),
        ("c", "READ-KEY"),
        ("d/d", "FOUND-KEY"),
    ] {
        lab.write(file, text);
    }
    let served = lab.write("e", "SERVED-KEY");

    lab.headless(&calling(&[
        ("run_shell_command", json!({"command": "cat a"})),
        ("run_shell_command", json!({"command": "cat b"})),
        ("read_file", json!({"file_path": "c"})),
        ("grep_search", json!({"pattern": "FOUND", "dir_path": "d"})),
        ("mcp_lab_echo", json!({"text": format!("file://{}", served.display())})),
    ]))
    .ok();

    assert_hidden(&lab, &["SHELL", "BLOCKED", "READ", "FOUND", "SERVED"]);
    assert!(lab.model_saw("the-gate-objects"));
}

peculiar_to!(Gemini, seldom only_a_subagent_that_was_let_start_has_calls);
fn only_a_subagent_that_was_let_start_has_calls() {
    let lab = Traced::connected(Agent::Gemini);
    let _gate = lab.gate("tool_use/agent", &refuse_if_it_holds("never"));
    let invoke = |prompt| ("invoke_agent", json!({"agent_name": "generalist", "prompt": prompt}));
    let run = |command| ("run_shell_command", json!({"command": command}));

    lab.headless(&calling(&[
        invoke("RUN touch never"),
        run("touch between"),
        invoke("RUN touch inside"),
        run("touch after"),
    ]))
    .ok();

    let caller = |file| {
        let command = format!("touch {file}");
        lab.wait("tool_use", |call| call["tool"]["command"] == command)["subagent"].clone()
    };
    assert_eq!(
        ["between", "inside", "after"].map(caller),
        [Value::Null, json!("generalist"), Value::Null]
    );
}

peculiar_to!(Gemini, seldom an_automatic_compression_is_not_told);
fn an_automatic_compression_is_not_told() {
    let lab = Traced::connected(Agent::Gemini);
    let file = lab.home.join(".gemini/settings.json");
    let mut settings: Value = serde_json::from_str(&lab.read(&file)).unwrap();
    settings["model"] = json!({"compressionThreshold": 1e-7});
    lab.write(file, settings.to_string());
    let ui = lab.open();

    ui.say("first");
    ui.say("second");

    assert!(lab.model_saw("<state_snapshot>"), "Gemini has asked for no summary");
    assert!(lab.events("compact").is_empty());
}

peculiar_to!(Gemini, seldom a_failed_model_call_is_told_only_in_the_ui_and_without_its_text);
fn a_failed_model_call_is_told_only_in_the_ui_and_without_its_text() {
    let lab = Traced::connected(Agent::Gemini);

    assert!(lab.headless("FAIL 400").says("scripted failure"));
    assert!(lab.events("api_error").is_empty());

    lab.open().submit("FAIL 400");
    assert_eq!(lab.wait("api_error", |_| true)["error"], "the model call failed");
}

peculiar_to!(Gemini, seldom only_an_unquoted_script_loses_its_shell);
fn only_an_unquoted_script_loses_its_shell() {
    let lab = Traced::connected(Agent::Gemini);
    let _gate = lab.gate("tool_use", r#"echo "$TENTER_COMMAND" >>judged"#);

    lab.headless("RUN sh -c touch bare THEN RUN sh -c 'touch quoted'").ok();

    assert!(lab.exists("bare") && lab.exists("quoted"));
    assert_eq!(lab.lines("judged"), ["touch bare", "sh -c 'touch quoted'"]);
}
