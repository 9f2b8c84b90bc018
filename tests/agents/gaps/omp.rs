use serde_json::{Value, json};

use super::plugins::{HIDE_KEYS, call, keep_out};
use crate::peculiar_to;
use crate::support::{Agent, Lab};
use crate::trace::{Traced, refuse, refuse_if_it_holds};

fn mounted(name: &str, input: &Value) -> String {
    call("write", &json!({"path": format!("xd://{name}"), "content": input.to_string()}))
}

peculiar_to!(Omp, whatever_runs_a_program_is_a_shell_call);
fn whatever_runs_a_program_is_a_shell_call() {
    let lab = Traced::connected(Agent::Omp);
    let kept = lab.write(lab.home.join("x/kept"), "");
    let folder = lab.home.join("x");
    let body = format!(
        "case $TENTER_COMMAND in *old) tenter reply --command 'touch new';; *rm*|*touch*) \
         {};; esac",
        refuse("not-that")
    );
    let _gate = lab.gate("tool_use/shell", &body);
    let start = |name, program, args: Value| {
        call("hub", &json!({"op": "start", "name": name, "application": program, "args": args}))
    };
    let steps = [
        start("a", "rm", json!(["-rf", folder])),
        start("b", "touch", json!(["old"])),
        start("c", "sh", json!([])),
        call("hub", &json!({"op": "send", "name": "c", "text": "touch typed"})),
        call("hub", &json!({"op": "send", "name": "c", "text": "exit"})),
        call("hub", &json!({"op": "wait", "name": "c"})),
        call("eval", &json!({"language": "js", "code": "await Bun.$`touch evaluated`"})),
        mounted("bash", &json!({"command": "touch mounted"})),
    ];

    lab.headless(&steps.join(" THEN ")).ok();

    assert!(
        kept.exists()
            && ["old", "typed", "evaluated", "mounted"].iter().all(|file| !lab.exists(file))
    );
    assert!(lab.model_saw("not-that") && lab.model_saw("run this instead: touch new"));
    let calls = lab.events("tool_use");
    assert_eq!(calls.len(), steps.len(), "{}", lab.summary());
    assert_eq!(calls[0]["native"]["start"], json!(lab.project));
    let removal = &lab.wait("tool_use", |call| call["tool"]["input"]["name"] == "a")["tool"];
    assert_eq!(
        (&removal["commands"], &removal["paths"]),
        (&json!([["rm", "-rf", folder]]), &json!([folder]))
    );
    let code = &lab.wait("tool_use", |call| call["tool"]["name"] == "eval")["tool"];
    assert!(code["commands"].is_null() && code["unsure"].is_string(), "{code}");
}

peculiar_to!(Omp, a_file_meets_the_gates_however_it_is_named);
fn a_file_meets_the_gates_however_it_is_named() {
    let lab = Lab::connected(Agent::Omp);
    lab.write("src/main.rs", "fn main() {}\n");
    lab.write(".env", "KEY-env\n");
    lab.write(lab.home.join("home.key"), "KEY-home\n");
    lab.write(
        ".omp/skills/deploy/SKILL.md",
        "---\nname: deploy\ndescription: Deploys.\n---\nRun it.\n",
    );
    lab.write(".omp/skills/deploy/skill.key", "KEY-skill\n");
    for name in ["json", "comma", "space", "glob", "suffix", "range", "list", "packed"] {
        lab.write(format!("deep/er/{name}.key"), format!("KEY-{name}\n"));
    }
    lab.command("tar").args(["-cf", "keys.tar", "deep/er/packed.key"]).run().ok();
    // Its tag is B686.
    let edited =
        ["moved", "noisy", "hidden"].map(|name| lab.write(format!("db/{name}.sql"), "one\n"));
    keep_out(&lab, "*/.env|*/deep/er/*.key|*/home.key|*/deploy/skill.key|*/keys.tar");
    let rule = format!(
        "case $TENTER_PATHS in *'{}'/db/*) {};; esac",
        lab.project.display(),
        refuse("no-edits")
    );
    lab.user_hook("tool_use/edit/sync-db.sh", &rule);
    let grep = |path: &str| call("grep", &json!({"pattern": "KEY", "path": path}));
    let read = |path: &str| call("read", &json!({"path": path}));
    let edit = |header: &str| format!("[{header}#B686]\nPUT 1.=1:\n+two");
    let steps = [
        grep("src; .env"),
        grep(r#"["deep/er/json.key"]"#),
        grep("src,deep/er/comma.key"),
        grep("src deep/er/space.key"),
        grep("deep/gl*.k?y"),
        read("suffix.key"),
        read("deep/er/range.key:1..2"),
        read("src/main.rs;deep/er/list.key"),
        read("keys.tar:deep/er/packed.key"),
        read("~home.key"),
        read("skill://deploy/skill.key"),
        read("db/moved.sql;db/noisy.sql;db/hidden.sql"),
        call("edit", &json!({"input": edit("wrong/moved.sql")})),
        call("edit", &json!({"input": edit("*** Update File: db/noisy.sql")})),
        call("edit", &json!({"path": "other", "input": edit("db/hidden.sql")})),
    ];

    lab.headless(&steps.join(" THEN ")).ok();

    let keys = ["json", "comma", "space", "glob", "suffix", "range", "list", "home", "skill"];
    for file in
        keys.map(|name| format!("{name}.key")).into_iter().chain([".env".into(), "keys.tar".into()])
    {
        assert!(lab.model_saw(&format!("kept-out-of-{file}")), "{file}");
    }
    assert!(!lab.model_saw("KEY-") && lab.model_saw("#B686]\\n1:one"));
    assert_eq!(edited.map(|file| lab.read(file)), ["one\n"; 3]);
}

peculiar_to!(Omp, output_is_replaced_for_code_and_from_the_background);
fn output_is_replaced_for_code_and_from_the_background() {
    let lab = Lab::connected(Agent::Omp);
    lab.write("for-code", "KEY-code\n");
    lab.write("late", "KEY-late\n");
    // The result of `eval` itself is left alone, so the code must get nothing that it could print.
    lab.user_hook(
        "tool_result/sync-hide.sh",
        &format!("test \"$(tenter get tool.name)\" = eval || {HIDE_KEYS}"),
    );
    let code = "console.log(JSON.stringify(await tool.read({path: 'for-code'})))";
    let steps = [
        call("eval", &json!({"language": "js", "code": code})),
        call("bash", &json!({"command": "cat late", "async": true})),
    ];
    let ui = lab.open();

    ui.submit(&steps.join(" THEN "));
    ui.wait_for("the job's output", || lab.model_saw("-late"));
    ui.wait_until_ready();
    ui.say("later");

    assert!(lab.model_saw("hidden-code") && lab.model_saw("hidden-late") && !lab.model_saw("KEY-"));
}

peculiar_to!(Omp, a_follow_up_is_judged);
fn a_follow_up_is_judged() {
    let lab = Traced::connected(Agent::Omp);
    let _gate = lab.gate("user_message", &refuse_if_it_holds("hunter2"));
    let ui = lab.open();
    ui.submit("RUN touch started; timeout 60 sh -c 'until test -e go; do sleep 0.2; done'");
    ui.wait_for("the command", || lab.exists("started"));

    // This key queues a prompt past the event `input`.
    ui.type_text("SAY hunter2");
    ui.wait_for_words("SAY hunter2");
    ui.press(&["C-q"]);
    lab.write("go", "");

    lab.wait("user_message", |prompt| prompt["verdict"] == "block");
    ui.return_to_prompt();
    ui.say("later");
    assert!(!lab.model_saw("hunter2"));
    assert_eq!(lab.events("hook_failed").len(), 1, "it is refused once, and not tried again");
}

peculiar_to!(Omp, seldom a_clear_keeps_the_sessions_id);
fn a_clear_keeps_the_sessions_id() {
    let lab = Traced::connected(Agent::Omp);
    let ui = lab.open();
    ui.say("one");

    ui.submit("/clear");
    ui.wait_until_gone("end-of-one");
    ui.say("two");

    let session = &lab.only("session_start")["session"];
    assert_eq!(&lab.only("session_clear")["session"], session);
    assert_eq!(&lab.wait("user_message", |it| it.to_string().contains("two"))["session"], session);
    assert!(lab.events("session_end").is_empty());
}

peculiar_to!(Omp, seldom a_command_is_judged_only_if_it_becomes_a_prompt);
fn a_command_is_judged_only_if_it_becomes_a_prompt() {
    let lab = Traced::connected(Agent::Omp);
    lab.write(".omp/commands/errand.md", "---\ndescription: d\n---\nSAY $ARGUMENTS\n");
    let _gate = lab.gate("user_message", &refuse_if_it_holds("hunter2"));
    let ui = lab.open();

    for (typed, judged) in [("/errand hunter2", "SAY hunter2"), ("$5 hunter2", "$5 hunter2")] {
        ui.submit(typed);
        lab.wait("user_message", |it| it["prompt"] == judged && it["verdict"] == "block");
        ui.return_to_prompt();
    }
    ui.say("between");
    assert!(!lab.model_saw("hunter2"));

    ui.submit("!echo hunter2 | tr a-z A-Z");
    ui.wait_for_text("HUNTER2");
    ui.wait_until_ready();
    ui.say("later");
    assert!(lab.model_saw("HUNTER2") && lab.events("tool_use").is_empty());
    assert_eq!(lab.events("user_message").len(), 4, "{}", lab.summary());
}

peculiar_to!(Omp, only_a_prompt_that_has_passed_is_sent_off_for_a_title);
fn only_a_prompt_that_has_passed_is_sent_off_for_a_title() {
    let lab = Traced::connected(Agent::Omp);
    let _gate = lab.gate("user_message", &refuse_if_it_holds("hunter2"));
    let ui = lab.launch().args(&["SAY the key is hunter2"]).start();
    lab.wait("user_message", |prompt| prompt["verdict"] == "block");
    ui.return_to_prompt();

    ui.submit("SAY mend the parser");

    ui.wait_for("a request for a title", || lab.model_saw(r"<user>\nSAY "));
    assert!(!lab.model_saw("hunter2"));
}

peculiar_to!(Omp, a_prompt_that_is_sent_during_a_slow_start_waits_for_its_gate);
fn a_prompt_that_is_sent_during_a_slow_start_waits_for_its_gate() {
    let lab = Traced::connected(Agent::Omp);
    let body = "touch judging; until test -e go; do sleep 0.1; done; tenter reply --context set-up";
    let _gate = lab.gate("session_start", &format!("# tenter: timeout=600\n{body}"));
    let ui = lab.open();
    ui.wait_for("the gate", || lab.exists("judging"));

    ui.submit("SAY early");
    lab.write("go", "");

    lab.wait("agent_complete", |_| true);
    let first = lab.requests().into_iter().find(|it| it["tools"].is_array()).unwrap().to_string();
    assert!(first.contains("SAY early") && first.contains("set-up"), "{first}");
}
