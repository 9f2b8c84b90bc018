//! The user's decisions are refused to what runs below an agent, unless that is a hook script.

use super::refusal;
use crate::status::Puppet;
use crate::support::{Sandbox, Tmux};

#[test]
fn below_an_agent_each_decision_is_refused_and_changes_nothing() {
    let sandbox = Sandbox::new().with_asks("");
    let (hook, request) = sandbox.hold("s1", "deploy");
    let agent = Puppet::start(&sandbox, &Tmux::start(&sandbox), "claude");
    sandbox.script(sandbox.root.join("team/tool_use/sync-x.sh"), "true");
    for command in [
        "answer s1 yes",
        "allow",
        "undo --yes",
        "off --for 5m",
        "off --session s1",
        "off",
        "rule all --allow --runs rm",
        "rule no-rm --block --runs rm --user",
        "trust --yes",
        "trust --live",
        "untrust",
        "init",
        "install tool_use ../team/tool_use/sync-x.sh",
        "enable sync-x.sh",
        "disable sync-ask.sh --user",
        "import claude",
        "disconnect",
        "recipe add audit",
        "recipe update",
        "recipe add ../team --yes",
        "phone http://127.0.0.1:1 --yes",
    ] {
        // A variable of a hook script is no proof of being one.
        agent.act(&format!("TENTER_CHAIN=x sh -c 'tenter {command}' 2> said; echo $? >> said"));
        let said = sandbox.read("said");
        assert!(
            said.contains("is the user's decision") && said.ends_with("\n1\n"),
            "{command}: {said}"
        );
    }
    assert!(!sandbox.exists(".tenter") && !sandbox.state("off").exists());
    agent.act("tenter send s1 --queue '!rm -rf .' 2> said");
    assert!(sandbox.read("said").contains("runs as a command"), "{}", sandbox.read("said"));
    agent.act("tenter list && tenter answer s1 > shown");
    assert!(sandbox.read("shown").contains("$ deploy"));

    sandbox.answer(&request, "no").ok();
    assert!(refusal(hook).is_some());
}

#[test]
fn each_of_the_users_own_commands_exists() {
    for (pattern, _) in tenter::config::USER_ONLY {
        let tenter = tenter::cli::definition();
        let mut words = pattern.split(' ').skip(1);
        assert!(
            words.try_fold(&tenter, |outer, word| outer.find_subcommand(word)).is_some(),
            "{pattern}"
        );
    }
}

#[test]
fn a_hook_script_may_answer() {
    let sandbox = Sandbox::new().with_asks("");
    let agent = Puppet::start(&sandbox, &Tmux::start(&sandbox), "claude");
    for script in ["session_start/sync-answer.sh", "session_start/answer.sh"] {
        let (hook, _) = sandbox.hold("s1", "deploy");
        let script = sandbox.user_hook(script, "CLAUDECODE=1 tenter answer s1 yes");
        agent.send(&["SessionStart-startup"]);
        assert_eq!(refusal(hook), None);
        std::fs::remove_file(script).unwrap();
    }
}
