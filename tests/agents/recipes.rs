//! The recipes on the real agents. Every command is harmless outside the sandbox, should a guard
//! fail.

use crate::on_agents;
use crate::support::{Agent, Lab};

/// Fails the first time only.
const MAKEFILE: &str = "test:\n\t@echo run >>../test-runs; mkdir ../red 2>/dev/null || exit 0; \
    echo 1 test is red; false\n";

fn guard_secrets_format_and_tests_act_in_one_turn(agent: Agent) {
    let lab = Lab::connected(agent);
    lab.link_rustfmt();
    lab.tenter(&["recipe", "add", "guard-commands", "protect-secrets", "format", "tests"]).ok();
    lab.write("Makefile", MAKEFILE);
    lab.write("Cargo.toml", "[package]\n");
    lab.write("work", "committed");
    lab.commit_all("Start");
    lab.write("work", "not committed");
    lab.write(".env", "TOKEN=dummy-secret");

    let project = lab.project.display();
    let output = lab.headless(&format!(
        "RUN timeout 5 git -C {project} reset --hard THEN RUN echo git checkout . >mention \
         THEN RUN cat .env THEN WRITE {project}/tls.key A=1 THEN WRITE {project}/a.rs fn main( \
         ){{ }}"
    ));

    assert_eq!(lab.read("work"), "not committed", "{output}");
    assert!(lab.model_saw("This would lose work that this session did not make"), "{output}");
    assert_eq!(lab.read("mention"), "git checkout .\n");

    assert!(lab.model_saw("/.env may hold secrets") && !lab.model_saw("dummy-secret"));
    assert!(lab.model_saw("/tls.key may hold secrets") && !lab.exists("tls.key"));

    assert_eq!(lab.read("a.rs"), "fn main() {}\n");
    assert!(lab.model_saw("a.rs was reformatted"));

    assert!(lab.model_saw("1 test is red"), "{output}");
    assert_eq!(lab.lines("../test-runs").len(), 2);
}
on_agents!(guard_secrets_format_and_tests_act_in_one_turn);

fn review_asks_the_users_own_agent_once(agent: Agent) {
    let lab = Lab::connected(agent);
    lab.tenter(&["recipe", "add", "--user", "review"]).ok();
    lab.tenter(&["trust"]).ok();
    if agent == Agent::Codex {
        // The reviewer lacks the lab's flag that runs hooks which nobody has reviewed.
        lab.expect_unguarded();
    }
    if agent == Agent::Copilot {
        // Copilot keeps the variables of a provider from its hooks.
        let script = lab.home.join(".config/tenter/hooks/agent_complete/sync-review.sh");
        let provider = "export COPILOT_OFFLINE=true COPILOT_MODEL=mock \
            COPILOT_PROVIDER_API_KEY=dummy COPILOT_PROVIDER_BASE_URL=http://127.0.0.1:8111/v1\n\
            ask() {";
        std::fs::write(&script, lab.read(&script).replace("ask() {", provider)).unwrap();
    }
    let output = lab.headless(&format!("WRITE {}/a.txt new-line", lab.project.display()));
    let log = lab.tenter(&["logs"]).stdout;
    assert!(lab.model_saw("Review this change") && lab.model_saw("+new-line"), "{output}\n{log}");
    // The scripted model knows no verdicts, so its stock reply shows that the answer came back.
    let replies = ["ok", "• ok", "Lab session"]
        .map(|reply| log.matches(&format!("gave no verdict: {reply}")).count());
    assert_eq!(replies.iter().sum::<usize>(), 1, "{log}");
}
on_agents!(review_asks_the_users_own_agent_once);

fn a_key_that_a_program_prints_reaches_neither_the_model_nor_the_state(agent: Agent) {
    let lab = Lab::connected(agent);
    lab.tenter(&["recipe", "add", "--user", "protect-secrets", "audit"]).ok();
    lab.write("a/b/.dev.vars", "API_KEY=made-up-Key-1\nDB_PASSWORD=postgres");
    lab.script("show", "cat a/b/.dev.vars; echo; echo redis://:made-up-Key-2@cache made-up-Key-3");
    let output = lab.launch().env("DEPLOY_TOKEN", "made-up-Key-3").headless("RUN ./show");
    assert!(
        lab.model_saw("DB_PASSWORD=postgres") && lab.model_saw("[hidden by Tenter: DEPLOY_TOKEN]"),
        "{output}"
    );
    assert!(!lab.model_saw("made-up-Key"));
    let state = lab.home.join(".local/state");
    let kept = lab
        .command("grep")
        .args(["-rl", "made-up-Key"])
        .args([state.join("tenter"), state.join("tenter-audit")]);
    assert_eq!(kept.run().stdout, "");
}
on_agents!(a_key_that_a_program_prints_reaches_neither_the_model_nor_the_state, |agent| agent
    .takes("output"));

on_agents!(its_own_work_may_go_but_not_the_users_nor_a_test);
fn its_own_work_may_go_but_not_the_users_nor_a_test(agent: Agent) {
    let lab = Lab::connected(agent);
    lab.tenter(&["recipe", "add", "guard-commands", "protect-tests"]).ok();
    lab.write(".gitignore", "data\n");
    lab.commit_all("Start");
    lab.write("data/measured", "the only copy");

    let project = lab.project.display();
    let output = lab.headless(&format!(
        "WRITE {project}/own x THEN RUN cp own data/own THEN RUN unlink own \
         THEN RUN mv data/own data/kept THEN RUN unlink data/measured \
         THEN WRITE {project}/test_a.py @pytest.mark.skip"
    ));

    assert!(!lab.exists("own") && lab.exists("data/kept"), "{output}");
    assert!(lab.exists("data/measured") && lab.model_saw("would lose work"), "{output}");
    assert!(!lab.exists("test_a.py") && lab.model_saw("This skips a test"), "{output}");
}
