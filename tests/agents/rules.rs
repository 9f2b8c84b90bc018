//! First rules, each made by one command, on the real agents.

use crate::on_agents;
use crate::support::{Agent, Lab};

fn rule(lab: &Lab, name: &str, options: &[&str]) {
    lab.tenter(&[&["rule", name, "--reason", &format!("because-{name}")], options].concat()).ok();
}

/// A stand-in for a program, which only notes that it ran.
fn fake(lab: &Lab, program: &str) {
    lab.script(
        lab.bin.join(program),
        &format!("#!/bin/sh\necho \"$*\" >>'{}/{program}-ran'", lab.project.display()),
    );
}

on_agents!(rules_hold_however_the_call_is_spelled);
fn rules_hold_however_the_call_is_spelled(agent: Agent) {
    let lab = Lab::connected(agent);
    fake(&lab, "npm");
    fake(&lab, "pnpm");
    lab.write("generated/api", "as generated");
    lab.write("server.pem", "REAL-KEY");
    lab.write("tests/fixture.pem", "TEST-KEY");
    rule(&lab, "use-pnpm", &["--block", "--runs", "npm"]);
    rule(&lab, "generated", &["--block", "--writes", "generated/"]);
    rule(&lab, "keys", &["--block", "--reads", "*.pem", "--except", "tests/"]);

    let (project, bin) = (lab.project.display(), lab.bin.display());
    let output = lab.headless(&format!(
        "RUN timeout 9 {bin}/npm install THEN RUN {bin}/pnpm add npm \
         THEN WRITE {project}/generated/new x THEN RUN cd generated && sed -i s/as/not/ api \
         THEN RUN cp generated/api copy THEN RUN head *.pem THEN RUN cat tests/fixture.pem"
    ));

    assert!(!lab.exists("npm-ran") && lab.model_saw("because-use-pnpm"), "{output}");
    assert_eq!(lab.lines("pnpm-ran"), ["add npm"]);
    assert!(!lab.exists("generated/new") && lab.model_saw("because-generated"));
    assert_eq!([lab.read("generated/api"), lab.read("copy")], ["as generated"; 2]);
    assert!(
        lab.model_saw("because-keys") && !lab.model_saw("REAL-KEY") && lab.model_saw("TEST-KEY")
    );
}

on_agents!(a_push_does_not_run_unconfirmed, Agent::has_ui);
fn a_push_does_not_run_unconfirmed(agent: Agent) {
    let lab = Lab::connected(agent);
    lab.write("work", "");
    lab.commit_all("Start");
    lab.command("git").args(["init", "-q", "--bare", "remote.git"]).run().ok();
    rule(&lab, "push", &["--ask", "--runs", "git push"]);
    let ui = lab.launch().open();

    ui.submit("RUN git -C . push remote.git HEAD:refs/heads/pushed");

    ui.wait_for_words("because-push");
    assert!(!lab.exists("remote.git/refs/heads/pushed"));
}

on_agents!(tests_run_without_a_dialog, |agent| agent.facts().permission.is_some()
    && agent.takes("allow"));
fn tests_run_without_a_dialog(agent: Agent) {
    let lab = Lab::connected(agent);
    fake(&lab, "cargo");
    rule(&lab, "tests", &["--allow", "--runs", "cargo test"]);
    // A login shell sets its own PATH.
    lab.write(lab.home.join(".profile"), format!("PATH={}:$PATH", lab.bin.display()));
    // Hermes asks only about what looks dangerous. Here that is an argument, and no command of its
    // own.
    let prompt = |command: &str| {
        agent.prompt_needing_approval(command).replace("rm -rf nothing; ", "")
            + " -- rm -rf nothing"
    };
    let ui = lab.launch().asking().open();

    ui.submit(&prompt("cargo test"));
    ui.wait_for("the tests", || lab.exists("cargo-ran"));
    ui.wait_until_ready();
    ui.submit(&prompt("cargo test && cargo publish"));

    ui.wait_for_permission_dialog();
    assert_eq!(lab.lines("cargo-ran"), ["test -- rm -rf nothing"]);
}

on_agents!(a_key_that_a_program_prints_is_hidden_or_the_user_is_told);
fn a_key_that_a_program_prints_is_hidden_or_the_user_is_told(agent: Agent) {
    let lab = Lab::connected(agent);
    lab.tenter(&["recipe", "add", "protect-secrets"]).ok();
    lab.write(".env", "API_KEY=dummy-0123456789\n");
    lab.write("app.sh", ". ./.env; echo \"connecting with $API_KEY\"");

    let output = lab.headless("RUN sh app.sh");

    if agent.takes("output") {
        assert!(lab.model_saw("connecting with [hidden by Tenter"), "{output}");
        assert!(!lab.model_saw("dummy-0123456789"));
    } else {
        assert!(lab.tenter(&["why"]).says("the model got it as it was"), "{output}");
    }
}
