//! `tool.unsure`, and the gates that start because of it.

use serde_json::{Value, json};

use crate::scene::refuse;
use crate::support::Sandbox;

fn tool_seen(sandbox: &Sandbox, name: &str, input: &Value) -> Value {
    sandbox.user_hook("tool_use/sync-keep.sh", "cat >../payload");
    sandbox
        .claude_sends("PreToolUse", json!({"tool_name": name, "tool_input": input}))
        .assert_passed_by("sync-keep.sh");
    serde_json::from_str::<Value>(&sandbox.read("../payload")).unwrap()["tool"].take()
}

fn guarding(glob: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-a.sh", &format!("# tenter: match={glob}\n{}", refuse("no")));
    sandbox
}

#[test]
fn it_says_why_a_call_could_not_be_read_in_full() {
    let sandbox = Sandbox::new();
    sandbox.write("notes", "");
    for (name, input, why) in [
        ("Bash", json!({"command": "make && python x.py"}), None),
        ("Write", json!({"file_path": "a", "content": "x", "novel_flag": true}), None),
        ("mcp__chat__post", json!({"text": "hello"}), None),
        ("Bash", json!({"command": "echo 'a"}), Some("does not parse")),
        ("Bash", json!({"command": "cat $FILE"}), Some("`$FILE` is known only at run time")),
        ("Bash", json!({"command": {"line": "ls"}}), Some("`command` is not text")),
        ("PowerShell", json!({"command": "ls"}), Some("it is PowerShell")),
        ("Teleport", json!({"to": "a"}), Some("the tool `Teleport`")),
        ("Read", json!({"file_path": "a", "also": "b"}), Some("the field `Read.also`")),
        ("mcp__files__write", json!({"path": "new"}), Some("MCP tool")),
        ("mcp__files__show", json!({"what": ["notes"]}), Some("MCP tool")),
    ] {
        let unsure = tool_seen(&sandbox, name, &input).get("unsure").cloned().unwrap();
        assert!(
            why.map_or(unsure.is_null(), |why| unsure
                .as_str()
                .is_some_and(|text| text.contains(why))),
            "{input}: {unsure}"
        );
    }
}

#[test]
fn match_skips_no_call_that_could_hide_a_match() {
    let sandbox = guarding(".env");
    sandbox.write(".env", "");
    for command in [
        "cat .env; echo $(case a in a) echo b;; esac)",
        "cat .e\"nv\"; echo 'a",
        "cat $DIR/.env",
        "f=.env; cat $f",
        "echo .env | xargs cat",
        "cd $DIR && cat sub/.env",
        "cat ../pro*/.en?",
    ] {
        sandbox.before_command(command).assert_blocks("no");
    }
    for tool in ["Teleport", "mcp__files__read"] {
        sandbox
            .claude_sends("PreToolUse", json!({"tool_name": tool, "tool_input": {"path": ".env"}}))
            .assert_blocks("no");
    }
    for command in [
        "echo 'a",
        "cat $FILE",
        "echo .env $X",
        "git commit -m \"$(cat <<'EOF'\nIgnore .env\nEOF\n)\"",
    ] {
        sandbox.before_command(command).assert_silent();
    }
    sandbox.tenter(&["why"]).ok().saying(&["unsure: `$FILE` is known only at run time"]);
}

#[test]
fn a_gate_that_started_on_a_guess_approves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("a.md", "");
    sandbox.user_hook("tool_use/sync-a.sh", "# tenter: match=*.md\ntenter reply --allow");
    assert_eq!(sandbox.before_command("cat a.md").decision(), "allow");
    sandbox.before_command("rm -r $X # a.md").assert_passed_by("sync-a.sh");
}

#[test]
fn a_list_that_is_cut_says_so_and_match_still_sees_all_of_it() {
    let sandbox = Sandbox::new();
    sandbox.shell("mkdir d; cd d; seq -f 'a-long-name-%g.txt' 5000 | xargs touch; touch zz.txt");
    let tool = tool_seen(&sandbox, "Bash", &json!({"command": "cat d/*"}));
    assert!(
        tool["unsure"].as_str().unwrap().starts_with("its list of paths was cut"),
        "{}",
        tool["unsure"]
    );
    assert!(!tool["paths"].to_string().contains("a-long-name-999.txt"));

    sandbox.user_hook("tool_use/sync-a.sh", &format!("# tenter: match=*.pem\n{}", refuse("pem")));
    sandbox.before_command("cat d/*").assert_passed_by("sync-keep.sh");
    sandbox.user_hook(
        "tool_use/sync-b.sh",
        &format!("# tenter: match=*-999.txt\n{}", refuse("the last")),
    );
    sandbox.before_command("cat d/*").assert_blocks("the last");
}

#[test]
fn paths_are_found_as_the_shell_and_the_kernel_find_them() {
    let sandbox = Sandbox::new();
    sandbox.shell(
        "mkdir -p a/deep 'app/[id]' ../far/in; touch a/deep/k a/.hidden 'app/[id]/k' \
        ../far/k; ln -s ../far/in link",
    );
    for (command, path) in [
        ("cat */*/k", "a/deep/k"),
        ("cat **/k", "a/deep/k"),
        ("cat a/.h*", "a/.hidden"),
        ("cat app/[id]/k", "app/[id]/k"),
        ("cat link/../k", "../far/k"),
    ] {
        let paths = tool_seen(&sandbox, "Bash", &json!({"command": command}))["paths"].take();
        assert!(
            paths.as_array().unwrap().contains(&json!(sandbox.path(path).canonicalize().unwrap())),
            "{command}: {paths}"
        );
    }
    assert_eq!(
        tool_seen(&sandbox, "Bash", &json!({"command": "cat a/*"}))["paths"],
        json!([sandbox.path("a/deep")])
    );
}

#[test]
fn a_folder_that_is_closed_to_tenter_is_not_taken_for_empty() {
    let sandbox = guarding("id_rsa");
    sandbox.shell("mkdir closed; touch closed/id_rsa; chmod 0 closed");
    for command in ["sudo cat closed/id_rsa", "sudo sh -c 'cat closed/*'"] {
        sandbox
            .answer_of(
                sandbox.tenter_as_a_user(&["hook", "claude"]).stdin(sandbox.call_text(command)),
            )
            .assert_blocks("no");
    }
    sandbox.shell("chmod 700 closed");
}

#[test]
fn a_turn_that_edits_more_files_than_are_kept_meets_the_gate_for_its_first() {
    let sandbox = Sandbox::new();
    sandbox
        .user_hook("agent_complete/sync-a.sh", "# tenter: match=*.sql\ntenter get unsure; exit 1");
    let files = std::iter::once("first.sql".to_owned())
        .chain((0..500).map(|number| format!("{number}.txt")));
    let patch: Vec<String> = files.map(|file| format!("*** Add File: {file}")).collect();
    let send = |event: &str| {
        let (cwd, input) = (&sandbox.project, json!({"command": patch.join("\n")}));
        let message = json!({"hook_event_name": event, "session_id": "s1", "cwd": cwd,
            "tool_name": "apply_patch", "tool_input": input});
        sandbox.answer_to("codex", &message)
    };
    send("PostToolUse").assert_silent();
    send("Stop").assert_blocks("its list of paths was cut");
}

#[test]
fn a_heredoc_that_outgrows_the_argument_only_as_json_is_judged() {
    let sandbox = Sandbox::new();
    let command = format!("cat >a.json <<'EOF'\n{}EOF\nrm last", "{\"a\":\"b\"}\n".repeat(10_000));
    sandbox.tenter(&["recipe", "add", "guard-commands", "protect-secrets"]).ok();
    sandbox.project_hook("tool_use/sync-z.sh", r#"printf %s "$TENTER_COMMAND" >seen"#);
    sandbox.before_command(&command).assert_passed_by("sync-z.sh");
    assert!(sandbox.read("seen") == command);

    sandbox.project_hook("tool_use/sync-z.sh", "case $4 in *'rm last'*) exit 1;; esac");
    sandbox.before_command(&command).assert_blocks("more than `$4` can hold");
}
