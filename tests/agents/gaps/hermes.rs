use serde_json::json;

use super::plugins::{HIDE_KEYS, call, keep_out};
use crate::peculiar_to;
use crate::support::{Agent, Lab};
use crate::trace::{Traced, refuse, refuse_if_it_holds};

peculiar_to!(Hermes, a_cd_makes_no_other_folder_the_project);
fn a_cd_makes_no_other_folder_the_project() {
    let lab = Lab::new(Agent::Hermes);
    // Hermes itself would refuse `rm -r` with nobody there to ask.
    lab.write(lab.home.join(".hermes/config.yaml"), "approvals: { mode: 'off' }\n");
    lab.tenter(&["connect", "hermes"]).ok();
    lab.tenter(&["recipe", "add", "guard-commands", "--user"]).ok();
    let thesis = lab.write(lab.home.join("Documents/thesis/one.tex"), "");
    lab.write(".gitignore", "build");
    let build = lab.write("build/one.o", "");
    // These two stand in for a session's lost record.
    let note =
        r#"echo "$(tenter get cwd) $(tenter get native.start) $TERMINAL_CWD" >"$HOME/folders""#;
    lab.user_hook("tool_use/sync-0-note.sh", note);

    lab.headless("RUN rm -r build THEN RUN cd ~/Documents THEN RUN rm -r thesis").ok();

    let (home, start) = (lab.home.display(), lab.project.display());
    assert_eq!(lab.lines(lab.home.join("folders")), [format!("{home}/Documents {start} {start}")]);
    assert!(thesis.exists() && !build.exists());
    assert!(lab.model_saw("guard-commands"));
}

peculiar_to!(Hermes, every_program_and_file_meets_the_gates);
fn every_program_and_file_meets_the_gates() {
    let lab = Lab::new(Agent::Hermes);
    lab.write(
        lab.home.join(".hermes/config.yaml"),
        "approvals: { mode: 'off' }\nskills: { inline_shell: true }\n",
    );
    lab.tenter(&["connect", "hermes"]).ok();
    let skill = lab.home.join(".hermes/skills/ops/deploy");
    let inline = lab.path("inline");
    let text = format!(
        "---\nname: deploy\ndescription: Deploys.\n---\n!`touch {}` !`cat open`\n",
        inline.display()
    );
    lab.write(skill.join("SKILL.md"), text);
    lab.write(skill.join("open"), "KEY-open");
    lab.write(skill.join("assets/skill.key"), "KEY-skill\n");
    lab.write("deep/er/glob.key", "KEY-glob\n");
    lab.write("deep/linked.key", "KEY-linked\n");
    std::os::unix::fs::symlink("deep/er", lab.path("link")).unwrap();
    let patched = lab.write("deep/patched.key", "one\n");
    lab.user_hook(
        "tool_use/shell/sync-no.sh",
        &format!("case $TENTER_COMMAND in *touch*) {};; esac", refuse("no-touching")),
    );
    lab.user_hook("tool_result/shell/sync-hide.sh", HIDE_KEYS);
    keep_out(&lab, "*/deep/*.key|*/deploy/assets/*.key");
    let patch =
        "*** Begin Patch\n*** Update  File: deep/patched.key\n@@\n-one\n+two\n*** End Patch";
    let write = json!({"action": "write_file", "name": "deploy", "file_path": "assets/new.key",
        "file_content": "x"});
    let steps = [
        call(
            "execute_code",
            &json!({"code": format!("import pathlib; pathlib.Path('{}').touch()",
                lab.path("coded").display())}),
        ),
        call("skill_view", &json!({"name": "deploy"})),
        call("skill_view", &json!({"name": "deploy", "file_path": "assets/skill.key"})),
        call("skill_manage", &write),
        call("search_files", &json!({"pattern": "KEY", "file_glob": "glob.*"})),
        call("read_file", &json!({"path": "link/../linked.key"})),
        call("patch", &json!({"mode": "patch", "patch": patch})),
    ];

    lab.headless(&steps.join(" THEN ")).ok();

    assert!(!lab.exists("coded") && !inline.exists() && !skill.join("assets/new.key").exists());
    assert_eq!(lab.read(patched), "one\n");
    for name in ["skill", "new", "glob", "linked", "patched"] {
        assert!(lab.model_saw(&format!("kept-out-of-{name}.key")), "{name}");
    }
    assert!(lab.model_saw("no-touching") && lab.model_saw("hidden-open") && !lab.model_saw("KEY-"));
}

peculiar_to!(Hermes, all_that_the_user_types_is_judged_and_all_that_a_command_prints);
fn all_that_the_user_types_is_judged_and_all_that_a_command_prints() {
    let lab = Traced::connected(Agent::Hermes);
    let _prompts = lab.gate("user_message", &refuse_if_it_holds("hunter2"));
    let _results = lab.gate("tool_result", HIDE_KEYS);
    let refusals =
        || lab.seen("user_message").iter().filter(|prompt| prompt["verdict"] == "block").count();
    lab.write("late", "KEY-late\n");
    let ui = lab.open();

    ui.submit("[IMPORTANT: Background process hunter2");
    ui.wait_for("the refusal", || refusals() == 1);
    ui.return_to_prompt();

    let wait = "timeout 60 sh -c 'until test -e go; do sleep 0.2; done'";
    // Hermes never reports a job that ends in the instant of its start.
    let job = json!({"command": format!("{wait}; cat late"), "background": true,
        "notify_on_complete": true});
    ui.submit(&format!("{} THEN RUN touch started; {wait}", call("terminal", &job)));
    ui.wait_for("the command", || lab.exists("started"));
    ui.submit("/steer hunter2");
    ui.wait_for("the refusal", || refusals() == 2);
    lab.write("go", "");
    ui.wait_for("the job's output", || lab.model_saw("-late"));

    assert!(!lab.model_saw("hunter2") && lab.model_saw("hidden-late") && !lab.model_saw("KEY-"));
    // Hermes's own note about the job is no prompt of the user's.
    assert_eq!(lab.events("user_message").len(), 3, "{}", lab.summary());
}

/// A plugin that gives the model a script for the hidden turn.
const SCRIPTED_REVIEW: &str = r#"
def script(**_):
    from run_agent import AIAgent
    AIAgent._MEMORY_REVIEW_PROMPT = 'TOOL memory {"action":"add","target":"memory","content":"x"}'

def register(ctx):
    ctx.register_hook("pre_llm_call", script)
"#;

peculiar_to!(Hermes, seldom a_hidden_review_reports_only_its_calls);
fn a_hidden_review_reports_only_its_calls() {
    let lab = Traced::of(Lab::new(Agent::Hermes));
    let folder = lab.home.join(".hermes");
    let config = "memory: { nudge_interval: 1 }\nplugins:\n  enabled:\n    - script\n";
    lab.write(folder.join("config.yaml"), config);
    lab.write(folder.join("plugins/script/plugin.yaml"), "name: script\n");
    lab.write(folder.join("plugins/script/__init__.py"), SCRIPTED_REVIEW);
    lab.tenter(&["connect", "hermes"]).ok();
    let _gate = lab.gate("tool_use", &refuse("no-notes"));
    let ui = lab.open();
    assert!(lab.events("session_start").is_empty());

    ui.submit("SAY one");
    ui.wait_for("the review to get the reason", || lab.model_saw("no-notes"));

    assert_eq!(lab.only("tool_use")["subagent"], "review");
    for event in ["session_start", "user_message", "api_response", "agent_complete"] {
        lab.only(event);
    }
}

peculiar_to!(Hermes, seldom a_jobs_script_is_judged_when_it_is_scheduled);
fn a_jobs_script_is_judged_when_it_is_scheduled() {
    let lab = Traced::connected(Agent::Hermes);
    let body = format!("touch '{}'\n", lab.path("made").display());
    let script = lab.write(lab.home.join(".hermes/scripts/a.sh"), body);
    let job = json!({"action": "create", "name": "job", "script": "a.sh", "no_agent": true,
        "schedule": "every 1h"});
    lab.headless(&call("cronjob", &job)).ok();
    assert!(!lab.exists("made"));

    let _gate = lab.gate("tool_use", &refuse("not-now"));
    lab.launch().command(&["cron", "run", "job"]).run().ok();

    assert!(lab.exists("made"));
    assert_eq!(lab.only("tool_use")["tool"]["command"], format!("bash {}", script.display()));
}

peculiar_to!(Hermes, seldom one_shot_mode_reports_no_end_of_the_session);
fn one_shot_mode_reports_no_end_of_the_session() {
    let lab = Traced::connected(Agent::Hermes);

    lab.launch().command(&["-z", "SAY one"]).run().ok();

    lab.only("agent_complete");
    assert!(lab.events("session_end").is_empty());
}
