//! `doctor --prove` on the real agents: it holds, each of its checks can fail, and it touches
//! nothing of the user's.

use std::fs;

use serde_json::{Value, json};

use crate::on_agents;
use crate::support::sandbox::lab_folder;
use crate::support::tree::{assert_same, tree_of};
use crate::support::{Agent, Lab, Output};

const KEY: &str = "made-up-Key-4711";

fn connected(agent: Agent, flags: &[&str]) -> Lab {
    let lab = Lab::new(agent);
    if agent == Agent::Codex {
        // Codex knows a review by the hook's place, and Tenter's come after this one.
        let theirs = json!([{"hooks": [{"type": "command", "command": format!("touch {KEY}")}]}]);
        lab.write(
            lab.home.join(".codex/hooks.json"),
            json!({"hooks": {"PreToolUse": theirs}}).to_string(),
        );
    }
    lab.tenter(&[&["connect", agent.name()], flags].concat()).ok();
    if agent == Agent::Codex {
        let ui = lab.launch().unreviewed().start();
        ui.answer("Hooks need review", &["Down", "Enter"]);
        ui.wait_until_ready();
        ui.quit();
    }
    lab
}

/// Not through the link that the entries call.
fn prove(lab: &Lab) -> Output {
    let args = ["doctor", "--json", "--prove", lab.agent.name()];
    lab.command(env!("CARGO_BIN_EXE_tenter")).args(args).run()
}

/// The checks that an agent lets a hook make, and in which the proof must end with `holds`.
#[track_caller]
fn assert_all(lab: &Lab, output: &Output, holds: impl Fn(&str) -> bool) {
    let agent = lab.agent;
    let is_covered = |check| match check {
        "output" => agent.takes("output"),
        "prompt" => agent.headless_reports("user_message"),
        _ => true,
    };
    let installed = lab.read(lab_folder().join(format!("pkg/{agent}/.pinned")));
    let version = installed.trim().rsplit(['@', '=']).next().unwrap();
    let wanted =
        ["command", "edit", "output", "context", "end-of-turn", "status", "prompt"].map(|check| {
            json!([agent.name(), version, check, is_covered(check).then(|| holds(check))])
        });
    let lines = output.stdout.lines().map(|line| line.parse::<Value>().unwrap());
    let found = lines.map(|it| json!([it["agent"], it["version"], it["check"], it["holds"]]));
    assert_eq!(found.collect::<Vec<_>>(), wanted, "{output}");
}

/// How often something in the lab's network has tried to reach another machine, or a name server
/// on this one.
fn attempts_to_leave(lab: &Lab) -> u64 {
    let counters =
        lab.command("nstat").args(["--ignore", "--noupdate", "--json"]).run().ok().json();
    let count = |name| counters["kernel"][name].as_u64().unwrap_or(0);
    ["IpOutNoRoutes", "Ip6OutNoRoutes", "UdpNoPorts", "Udp6NoPorts"].map(count).iter().sum()
}

on_agents!(the_proof_holds_and_touches_nothing_of_the_users);
fn the_proof_holds_and_touches_nothing_of_the_users(agent: Agent) {
    let mut lab = connected(agent, &[]);
    for name in ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "GITHUB_TOKEN"] {
        lab.set_env(name, KEY);
    }
    let (file, entry) = agent.facts().mcp;
    let (file, entry) = (lab.home.join(file), entry.replace("{command}", KEY));
    lab.write(&file, joined(&lab.read(&file), &entry));
    lab.write(".env", format!("API_KEY={KEY}\n"));
    // What the agent is given passes through this.
    let (program, seen) = (lab.bin.join(agent.name()), lab.root.join("seen"));
    let real = fs::read_link(&program).unwrap();
    fs::remove_file(&program).unwrap();
    let look = format!("{{ env; grep -rs {KEY} ..; }} >>'{}'", seen.display());
    lab.script(program, &format!("{look}; exec '{}' \"$@\"", real.display()));
    let all = || [&lab.home, &lab.project, &lab.root.join("tmp")].map(|folder| tree_of(folder));
    let (before, processes, attempts) = (all(), lab.processes(), attempts_to_leave(&lab));

    assert_all(&lab, &prove(&lab).ok(), |_| true);

    let seen = lab.read(seen);
    assert!(seen.contains("HOME=") && !seen.contains(KEY), "{seen}");
    fs::remove_dir_all(lab.home.join(".local/state/tenter/proofs")).unwrap();
    all().iter().zip(&before).for_each(|(now, before)| assert_same(now, before));
    assert_eq!(lab.processes().iter().find(|pid| !processes.contains(pid)), None);
    assert_eq!(attempts_to_leave(&lab), attempts);
    lab.command("bash").args(["-c", ": >/dev/tcp/192.0.2.1/80"]).run().exits(1);
    assert!(attempts_to_leave(&lab) > attempts, "the count does not see an attempt");
}

/// A settings file with `more` of its own format.
fn joined(settings: &str, more: &str) -> String {
    let Ok(Value::Object(more)) = more.parse() else { return settings.to_owned() + more };
    let mut settings: serde_json::Map<_, _> = serde_json::from_str(settings).unwrap_or_default();
    settings.extend(more);
    json!(settings).to_string()
}

on_agents!(every_check_fails_with_hooks_switched_off);
fn every_check_fails_with_hooks_switched_off(agent: Agent) {
    let mut lab = connected(agent, &[]);
    let all_off = r#"{"disableAllHooks": true}"#;
    let (file, setting) = match agent {
        Agent::Claude => (".claude/settings.json", all_off),
        Agent::Copilot => (".copilot/hooks/tenter.json", all_off),
        Agent::Qwen => (".qwen/settings.json", all_off),
        Agent::Gemini => (".gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#),
        Agent::Droid => (".factory/hooks.json", r#"{"hooksDisabled": true}"#),
        Agent::Pi => (".pi/agent/settings.json", r#"{"extensions": ["-extensions/tenter-pi.js"]}"#),
        Agent::Omp => (".omp/agent/config.yml", "disabledExtensions: [hook:pre:tenter:tenter.js]"),
        Agent::Grok => (".grok/requirements.toml", "allow_managed_hooks_only = true"),
        Agent::Kimi => (".kimi-code/config.toml", "[[hooks]]\nevent = 'No'\ncommand = 'true'\n"),
        Agent::Codex => (".codex/config.toml", ""),
        Agent::OpenCode | Agent::Kilo | Agent::Hermes => {
            let switch = if agent == Agent::Hermes { "SAFE_MODE" } else { "PURE" };
            lab.set_env(&format!("{}_{switch}", agent.name().to_uppercase()), "1");
            ("unused", "")
        }
    };
    let file = lab.home.join(file);
    let settings = lab.read(&file).replace("[features]", "[features]\nhooks = false");
    lab.write(&file, joined(&settings, setting));
    assert_all(&lab, &prove(&lab).exits(1), |_| false);
}

on_agents!(every_check_fails_with_the_entry_removed);
fn every_check_fails_with_the_entry_removed(agent: Agent) {
    let lab = connected(agent, &[]);
    lab.tenter(&["disconnect", agent.name()]).ok();
    assert_all(&lab, &prove(&lab).exits(1), |_| false);
}

on_agents!(every_check_fails_with_the_binary_gone);
fn every_check_fails_with_the_binary_gone(agent: Agent) {
    let lab = connected(agent, &[]);
    fs::remove_file(lab.bin.join("tenter")).unwrap();
    assert_all(&lab, &prove(&lab).exits(1), |_| false);
}

on_agents!(every_gate_fails_where_the_agent_takes_no_answer);
fn every_gate_fails_where_the_agent_takes_no_answer(agent: Agent) {
    let lab = connected(agent, &[]);
    fs::remove_file(lab.bin.join("tenter")).unwrap();
    let tenter = env!("CARGO_BIN_EXE_tenter");
    lab.script(lab.bin.join("tenter"), &format!("'{tenter}' \"$@\" >/dev/null"));
    let output = prove(&lab).exits(1);
    // The hooks still arrive, so the status may be right. `tenter run` sends Kimi back by itself.
    assert_all(&lab, &output, |check| match check {
        "status" => output.says(r#""status","holds":true"#),
        _ => check == "end-of-turn" && agent == Agent::Kimi,
    });
}

on_agents!(a_projects_own_connection_is_proved, |agent| agent.facts().has_project_hooks);
fn a_projects_own_connection_is_proved(agent: Agent) {
    let mut lab = connected(agent, &["--local"]);
    for (name, value) in agent.facts().project_files.1 {
        lab.set_env(name, value);
    }
    assert_all(&lab, &prove(&lab).ok(), |_| true);
}
