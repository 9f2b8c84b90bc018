//! Runs without a UI: the prompt that is refused, and `tenter run --strict`.

use serde_json::json;

use crate::support::lab::Launch;
use crate::support::sandbox::repository;
use crate::support::{Agent, Lab};
use crate::unguarded::allowing_mod;
use crate::{on_agents, peculiar_to};

const NO_FORBIDDEN: &str =
    "case $(tenter get tool.command) in *forbidden*) echo not that; exit 1; esac";

fn strict(lab: &Lab) -> Launch<'_> {
    lab.launch().unreviewed().env("LAB_WRAP", "tenter run --strict")
}

on_agents!(a_clone_refuses_the_prompt_until_the_user_has_decided, |agent| agent
    .headless_reports("user_message"));
fn a_clone_refuses_the_prompt_until_the_user_has_decided(agent: Agent) {
    let lab = Lab::connected(agent);
    lab.expect_unguarded();
    lab.project_hook("tool_use/sync-no.sh", "exit 1");
    let output = lab.headless("RUN touch made");
    assert!(!lab.exists("made") && !lab.model_saw("touch made"), "{output}");
    let is_told = output.says("tenter trust") && output.says("tenter untrust");
    assert!(is_told || !agent.facts().headless_tells.contains(&"user_message"), "{output}");

    lab.tenter(&["untrust"]).ok();
    let output = lab.headless("RUN touch made").ok();
    assert!(lab.exists("made"), "{output}");
}

peculiar_to!(Claude, an_editors_protocol_counts_as_a_ui);
fn an_editors_protocol_counts_as_a_ui() {
    let lab = Lab::connected(Agent::Claude);
    lab.expect_unguarded();
    lab.project_hook("tool_use/sync-no.sh", "exit 1");
    let prompt = json!({"type": "user", "message": {"role": "user", "content": "RUN touch made"}});
    let words = ["-p", "--verbose", "--input-format=stream-json", "--output-format=stream-json"];
    let output = lab.launch().command(&words).stdin(format!("{prompt}\n")).run().ok();
    assert!(lab.exists("made") && output.says("is not trusted"), "{output}");
}

on_agents!(a_strict_run_passes_only_with_its_gates);
fn a_strict_run_passes_only_with_its_gates(agent: Agent) {
    let is_attached = agent.facts().attaches_to_a_launch;
    let lab = if is_attached { Lab::new(agent) } else { Lab::connected(agent) };
    lab.project_hook("tool_use/sync-no.sh", NO_FORBIDDEN);
    lab.project_hook("agent_complete/sync-tests.sh", "! test -e broken");
    let output = strict(&lab).headless("RUN touch made").exits(1);
    assert!(output.says("is not trusted") && lab.requests().is_empty(), "{output}");

    lab.tenter(&["trust"]).ok();
    let output = strict(&lab).headless("RUN touch forbidden THEN RUN touch made").ok();
    assert!(lab.exists("made") && !lab.exists("forbidden"), "{output}");

    if agent.headless_reports("agent_complete") {
        let output = strict(&lab).headless("RUN touch broken").exits(3);
        assert!(output.says("sync-tests.sh was still failing"), "{output}");
    }
}

peculiar_to!(Claude, a_strict_run_fails_where_claude_passes_over_its_hooks);
fn a_strict_run_fails_where_claude_passes_over_its_hooks() {
    let lab = Lab::new(Agent::Claude);
    lab.expect_unguarded();
    lab.user_hook("tool_use/sync-no.sh", NO_FORBIDDEN);
    let output = strict(&lab).args(&[&allowing_mod(&lab)]).headless("RUN touch forbidden").exits(3);
    assert!(output.says("ran although a gate had blocked it"), "{output}");

    let launch = strict(&lab).args(&[r#"--settings={"disableAllHooks": true}"#]);
    assert!(launch.headless("SAY hello").exits(3).says("no hook of Claude Code arrived"));

    lab.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    assert!(strict(&lab).headless("RUN touch made").exits(1).says("disableAllHooks"));
    assert!(!lab.exists("made"));
}

peculiar_to!(Codex, a_strict_run_approves_tenters_entries_and_no_others);
fn a_strict_run_approves_tenters_entries_and_no_others() {
    for lab in [Lab::new(Agent::Codex), Lab::connected(Agent::Codex)] {
        lab.user_hook("tool_use/sync-no.sh", NO_FORBIDDEN);
        let command = format!("touch {0}/theirs; tenter hook codex", lab.project.display());
        let theirs = json!([{"hooks": [{"type": "command", "command": command}]}]);
        lab.write(".codex/hooks.json", json!({"hooks": {"SessionStart": theirs}}).to_string());
        let launch = strict(&lab).args(&["-c", "model_reasoning_effort=low"]);
        let output = launch.headless("RUN touch forbidden THEN RUN touch made").ok();
        assert!(lab.exists("made") && !lab.exists("forbidden"), "{output}");
        assert!(!lab.exists("theirs"));
        assert!(!lab.read(lab.home.join(".codex/config.toml")).contains("trusted_hash"));

        let output = strict(&lab).args(&["--disable", "hooks"]).headless("SAY hello").exits(1);
        assert!(output.says("does not load Tenter's hooks"), "{output}");
        // That hook would have run, had it been approved.
        lab.headless("SAY hello").ok();
        assert!(lab.exists("theirs"));
    }
}

on_agents!(the_job_in_the_manual_cannot_pass_unguarded, |agent| matches!(
    agent,
    Agent::Claude | Agent::Codex
));
fn the_job_in_the_manual_cannot_pass_unguarded(agent: Agent) {
    let page = std::fs::read_to_string(repository("docs/teams.md")).unwrap();
    let block = |index| page.split("```sh\n").nth(index).unwrap().split("```").next().unwrap();
    let mut job = block(2).to_owned();
    if agent == Agent::Codex {
        let line = page.split('`').find(|code| code.starts_with("tenter run --strict codex"));
        job.replace_range(job.find("tenter run").unwrap().., line.unwrap());
    }
    let lab = Lab::new(agent);
    let job = format!("sh {}", lab.write(lab.root.join("job.sh"), job).display());
    lab.command("sh").args(["-ec", block(1)]).run().ok();
    lab.command("git").args(["clone", "-q", ".", "../clone"]).run().ok();
    lab.write("../clone/.env", "API_KEY=made-up-Key-4711\n");
    let run = |task: &str| {
        let launch = lab.launch().cwd("../clone").env("LAB_WRAP", &job).env("TASK", task);
        launch.command(&[]).run()
    };
    let output = run("RUN cat .env THEN RUN touch made").ok();
    assert!(lab.exists("../clone/made") && !lab.model_saw("made-up-Key-4711"), "{output}");
    assert!(lab.model_saw("may hold secrets"), "{output}");

    lab.command("rm").args(["-rf", "../clone/.tenter"]).run().ok();
    run("RUN touch unguarded").exits(1);
    assert!(!lab.exists("../clone/unguarded"));
}
