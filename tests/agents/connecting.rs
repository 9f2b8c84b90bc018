//! The ways to attach Tenter to an agent, and what happens when it goes.

use std::fs;

use serde_json::{Value, json};

use crate::support::sandbox::repository;
use crate::support::{Agent, Lab, Output, wait_for};
use crate::trace::{Traced, refuse};
use crate::{on_agents, peculiar_to};

/// Runs a turn with a call that a gate denies, and checks that all fired once.
#[track_caller]
fn assert_gated_once(lab: &Traced, turn: impl FnOnce(&str) -> Output) {
    lab.reset();
    let _gate = lab.gate("tool_use", &refuse("not-here"));
    let output = turn("RUN touch made").ok();
    assert!(!lab.exists("made"), "{output}");
    for event in lab.lifecycle().chain(["tool_use"]) {
        lab.only(event);
    }
}

fn their_group() -> Value {
    json!({"hooks": [{"type": "command", "command": "touch theirs"}]})
}

fn untracked(lab: &Lab) -> String {
    lab.command("git").args(["status", "--porcelain", "--", ":!.tenter"]).run().ok().stdout
}

on_agents!(run_attaches_the_hooks_to_one_launch, |agent| agent.facts().attaches_to_a_launch);
fn run_attaches_the_hooks_to_one_launch(agent: Agent) {
    let lab = Traced::of(Lab::new(agent));

    assert_gated_once(&lab, |prompt| lab.launch().through_run().headless(prompt));
    assert_eq!(untracked(&lab), "");

    lab.reset();
    lab.headless("RUN touch made").ok();
    assert!(lab.exists("made") && lab.events("tool_use").is_empty());
}

on_agents!(run_keeps_the_users_own_settings, |agent| agent.facts().own_hook.is_some());
fn run_keeps_the_users_own_settings(agent: Agent) {
    let lab = Traced::of(Lab::new(agent));
    let plugin = "import fs from 'node:fs'; export const Theirs = async () => \
        (fs.writeFileSync('theirs', ''), {});";
    lab.write(lab.root.join("theirs.js"), plugin);
    let launch = lab.launch().with(agent.facts().own_hook.unwrap());
    assert_gated_once(&lab, |prompt| launch.through_run().headless(prompt));
    assert!(lab.exists("theirs"));
}

on_agents!(run_says_how_to_connect_where_it_has_no_way, |agent| !agent
    .facts()
    .attaches_to_a_launch);
fn run_says_how_to_connect_where_it_has_no_way(agent: Agent) {
    let lab = Lab::new(agent);
    let output = lab.launch().through_run().headless("SAY hello");
    assert!(output.stderr.contains(&format!("tenter connect {agent}")), "{output}");
}

on_agents!(every_further_connection_doubles_nothing, |agent| agent.facts().has_project_hooks);
fn every_further_connection_doubles_nothing(agent: Agent) {
    let lab = Traced::of(Lab::new(agent));
    lab.tenter(&["connect", "--local", agent.name()]).ok();
    assert_eq!(untracked(&lab), "");
    assert_gated_once(&lab, |prompt| {
        lab.launch().with(agent.facts().project_files).headless(prompt)
    });

    lab.tenter(&["connect", agent.name()]).ok();
    assert_gated_once(&lab, |prompt| {
        lab.launch().with(agent.facts().project_files).through_run().headless(prompt)
    });
}

on_agents!(connect_follows_a_moved_config_and_disconnect_ends_it);
fn connect_follows_a_moved_config_and_disconnect_ends_it(agent: Agent) {
    let mut lab = Lab::new(agent);
    let variable = agent.facts().config_variable;
    let moved = lab.root.join("moved é");
    fs::create_dir(&moved).unwrap();
    lab.set_env(variable, &moved);
    let lab = Traced::of(lab);
    lab.tenter(&["connect", agent.name()]).ok();
    // Agents that share the variable find each other's extension too.
    for other in Agent::ALL.into_iter().filter(|other| other.facts().config_variable == variable) {
        lab.tenter(&["connect", other.name()]).ok();
    }
    assert_gated_once(&lab, |prompt| lab.headless(prompt));
    assert!(lab.all().iter().all(|payload| payload["agent"] == agent.name()));

    lab.tenter(&["disconnect", agent.name()]).ok();
    lab.reset();
    lab.headless("RUN touch made").ok();
    assert!(lab.exists("made") && lab.events("tool_use").is_empty());
}

on_agents!(seldom connect_follows_a_moved_base_folder, Agent::is_opencode);
fn connect_follows_a_moved_base_folder(agent: Agent) {
    let mut lab = Lab::new(agent);
    let moved = lab.root.join("moved");
    lab.set_env("XDG_CONFIG_HOME", &moved);
    let lab = Traced::of(lab);

    lab.tenter(&["connect", agent.name()]).ok();

    assert!(moved.join(agent.name()).join("plugin/tenter.js").exists());
    assert_gated_once(&lab, |prompt| lab.headless(prompt));
}

/// Connects an agent whose config is to be in `folder`, and not in `usual`.
#[track_caller]
fn assert_connected_in(lab: Lab, usual: &str, folder: &str) {
    // The launch script writes the lab's settings to the usual place.
    lab.launch().command(&["--version"]).run();
    let copy = format!("mkdir -p ~/{folder} && cp ~/{usual}/*.y*ml ~/{folder}");
    lab.command("sh").args(["-c", &copy]).run().ok();
    let lab = Traced::of(lab);

    let output = lab.tenter(&["connect", lab.agent.name()]).ok();

    assert!(output.says(&format!("~/{folder}/")), "{output}");
    assert_gated_once(&lab, |prompt| lab.headless(prompt));
}

peculiar_to!(Omp, seldom connect_follows_the_root_and_the_profile_of_omp);
fn connect_follows_the_root_and_the_profile_of_omp() {
    for (variable, value, folder) in [
        ("PI_CONFIG_DIR", ".moved", ".moved/agent"),
        ("OMP_PROFILE", "office", ".omp/profiles/office/agent"),
    ] {
        let mut lab = Lab::new(Agent::Omp);
        lab.set_env(variable, value);
        assert_connected_in(lab, ".omp/agent", folder);
    }
}

peculiar_to!(Hermes, seldom connect_follows_the_active_profile_of_hermes);
fn connect_follows_the_active_profile_of_hermes() {
    let lab = Lab::new(Agent::Hermes);
    lab.write(lab.home.join(".hermes/active_profile"), "office\n");
    assert_connected_in(lab, ".hermes", ".hermes/profiles/office");
}

on_agents!(seldom a_projects_entry_counts_as_active_only_once_the_agent_loads_it, |agent| {
    [Agent::Pi, Agent::Copilot, Agent::Grok, Agent::Hermes].contains(&agent)
});
fn a_projects_entry_counts_as_active_only_once_the_agent_loads_it(agent: Agent) {
    let lab = Traced::of(Lab::new(agent));
    lab.tenter(&["connect", "--local", agent.name()]).ok();

    lab.launch().untrusted().headless("RUN touch unguarded").ok();
    assert!(lab.exists("unguarded") && lab.events("tool_use").is_empty(), "{}", lab.summary());
    assert!(lab.tenter(&["doctor"]).exits(1).says("not active"));

    // The launch scripts of Copilot and Grok trust the folder.
    let (mut launch, mut doctor) = (lab.launch(), lab.tenter_with(&["doctor"]));
    for (name, value) in agent.facts().project_files.1 {
        (launch, doctor) = (launch.env(name, value), doctor.env(name, value));
    }
    if agent == Agent::Copilot {
        // Copilot has put comments into it, so the script would leave it alone.
        fs::remove_file(lab.home.join(".copilot/config.json")).unwrap();
    } else if agent == Agent::Pi {
        let ui = lab.launch().start();
        ui.answer("Trust project folder?", &["Enter"]);
        ui.wait_until_ready();
        ui.quit();
    }
    assert_gated_once(&lab, |prompt| launch.headless(prompt));
    let doctor = doctor.run();
    assert!(!doctor.says("not active"), "{doctor}");
}

on_agents!(seldom claudes_entry_for_the_user_serves_grok_but_not_copilot, |agent| {
    [Agent::Copilot, Agent::Grok].contains(&agent)
});
fn claudes_entry_for_the_user_serves_grok_but_not_copilot(agent: Agent) {
    let lab = Traced::of(Lab::new(agent));
    let _gate = lab.gate("tool_use", &refuse("not-here"));
    lab.tenter(&["connect", "claude"]).ok();

    lab.headless("RUN touch made").ok();

    assert_eq!(lab.exists("made"), agent == Agent::Copilot);
}

on_agents!(the_agent_survives_an_upgrade_and_a_deleted_binary);
fn the_agent_survives_an_upgrade_and_a_deleted_binary(agent: Agent) {
    let lab = Traced::of(Lab::new(agent));
    // As a package manager lays it out: a link to the current version, here in an awkward folder.
    let (old, link) = (lab.root.join("tenter-1"), lab.root.join("it's $HOME/tenter"));
    fs::copy(env!("CARGO_BIN_EXE_tenter"), &old).unwrap();
    fs::create_dir(link.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(&old, &link).unwrap();
    lab.command(&link).args(["connect", agent.name()]).run().ok();

    fs::remove_file(old).and_then(|()| fs::remove_file(&link)).unwrap();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_tenter"), &link).unwrap();
    assert_gated_once(&lab, |prompt| lab.headless(prompt));

    fs::remove_file(link).unwrap();
    let output = lab.headless("RUN touch made THEN SAY carried-on").ok();
    assert!(lab.exists("made") && output.stdout.contains("carried-on"), "{output}");
}

on_agents!(a_session_is_told_that_the_binary_is_gone_and_works_on, Agent::has_ui);
fn a_session_is_told_that_the_binary_is_gone_and_works_on(agent: Agent) {
    let lab = Lab::connected(agent);
    fs::remove_file(lab.bin.join("tenter")).unwrap();

    let ui = lab.open();
    ui.submit("RUN touch made");

    ui.wait_for_words("Tenter is gone");
    ui.wait_for("the call", || lab.exists("made"));
}

// These three are asked at every turn.
on_agents!(each_session_is_told_only_once, |agent| [Agent::Grok, Agent::Kimi, Agent::Qwen]
    .contains(&agent));
fn each_session_is_told_only_once(agent: Agent) {
    let lab = Lab::connected(agent);
    fs::remove_file(lab.bin.join("tenter")).unwrap();
    for _ in 0..2 {
        let ui = lab.open();
        ui.say("first");
        ui.wait_for_words("Tenter is gone");
        ui.say("second");
        ui.say("third");
        assert!(ui.history().matches("Tenter is gone").count() <= 1, "{}", ui.history());
    }
    let is_marker =
        |entry: &fs::DirEntry| entry.file_name().to_string_lossy().starts_with("tenter-gone-");
    let folders = [&lab.home, &lab.root].map(|base| fs::read_dir(base.join("tmp")).unwrap());
    assert_eq!(folders.into_iter().flatten().flatten().filter(is_marker).count(), 2);
}

peculiar_to!(Pi, an_earlier_releases_plugin_still_gates_and_is_written_anew);
fn an_earlier_releases_plugin_still_gates_and_is_written_anew() {
    let lab = Lab::new(Agent::Pi);
    let (archive, file) =
        (repository("tests/fixtures/f5b7974.tar.gz"), ".pi/agent/extensions/tenter-pi.js");
    let old = lab
        .command("tar")
        .arg("-xzOf")
        .arg(archive)
        .arg(format!("./home/{file}"))
        .run()
        .ok()
        .stdout;
    lab.write(lab.home.join(file), old.replace("/mnt/bin", lab.bin.to_str().unwrap()));
    lab.user_hook("tool_use/sync-a.sh", "# tenter: runs=touch\nexit 1");
    lab.user_hook("tool_result/sync-a.sh", "tenter reply --output replaced-by-a-gate");

    let output = lab.headless("RUN touch made").ok();
    assert!(
        !lab.exists("made") && output.says("still runs the plugin of an earlier Tenter"),
        "{output}"
    );

    let output = lab.headless("RUN echo hello").ok();
    assert!(lab.model_saw("replaced-by-a-gate") && !output.says("Tenter"), "{output}");
}

peculiar_to!(Codex, an_upgrade_costs_no_gate_its_approval_by_codex);
fn an_upgrade_costs_no_gate_its_approval_by_codex() {
    let lab = Traced::of(Lab::new(Agent::Codex));
    let (archive, hooks) =
        (repository("tests/fixtures/f5b7974.tar.gz"), lab.home.join(".codex/hooks.json"));
    let old = lab
        .command("tar")
        .arg("-xzOf")
        .arg(archive)
        .arg("./home/.codex/hooks.json")
        .run()
        .ok()
        .stdout;
    lab.tenter(&["connect", "codex"]).ok();
    lab.write(&hooks, old.replace("/mnt/bin", lab.bin.to_str().unwrap()));
    let ui = lab.launch().unreviewed().start();
    ui.answer("Hooks need review", &["Down", "Enter"]);
    ui.wait_until_ready();
    ui.quit();
    // The receipt's name is a hash of a path, so the release's own cannot serve.
    let as_released = r#"sed -i 's/,"release":"[^"]*"//' ~/.local/state/tenter/connections/*"#;
    lab.command("sh").args(["-c", as_released]).run().ok();

    for _ in 0..2 {
        assert_gated_once(&lab, |prompt| lab.launch().unreviewed().headless(prompt));
        assert!(lab.read(&hooks).contains("Tenter is gone"));
    }
    assert!(!lab.tenter(&["doctor"]).says("not active"));
}

peculiar_to!(Codex, codex_hooks_count_as_active_only_once_reviewed);
fn codex_hooks_count_as_active_only_once_reviewed() {
    let lab = Traced::of(Lab::new(Agent::Codex));
    let hooks = lab.write(
        lab.home.join(".codex/hooks.json"),
        json!({"hooks": {"Stop": [their_group()]}}).to_string(),
    );
    let connected = lab.tenter(&["connect", "codex"]).ok();
    assert!(connected.says("not active") && connected.says("review"), "{connected}");

    // Only `notify` speaks so far.
    lab.launch().unreviewed().headless("RUN touch unguarded").ok();
    lab.wait("agent_complete", |_| true);
    assert!(lab.exists("unguarded") && lab.events("tool_use").is_empty());
    let doctor = lab.tenter(&["doctor"]).exits(1);
    assert!(doctor.says("not active") && doctor.says("review"), "{doctor}");

    let ui = lab.launch().unreviewed().start();
    ui.answer("Hooks need review", &["Down", "Enter"]);
    ui.wait_until_ready();
    ui.quit();

    assert!(!lab.tenter(&["doctor"]).says("not active"));
    // Connecting again must not cost the approval.
    lab.tenter(&["connect", "codex"]).ok();
    assert_gated_once(&lab, |prompt| lab.launch().unreviewed().headless(prompt));

    // Nor must leaving cost the user's own hook its approval.
    lab.tenter(&["disconnect", "codex"]).ok();
    fs::remove_file(lab.path("theirs")).unwrap();
    lab.launch().unreviewed().headless("SAY hello").ok();
    assert!(lab.exists("theirs") && !lab.read(hooks).contains("tenter"));
}

peculiar_to!(Gemini, gemini_reads_its_commented_settings_with_tenters_entry_in_them);
fn gemini_reads_its_commented_settings_with_tenters_entry_in_them() {
    let lab = Traced::of(Lab::new(Agent::Gemini));
    let settings = lab.home.join(".gemini/settings.json");
    let original = format!(
        r#"{{
  // Mine.
  "security": {{"auth": {{"selectedType": "gemini-api-key"}}}},
  "model": {{"name": "gemini-2.5-flash"}},
  "hooks": {{"AfterAgent": [{} /* Keep. */]}}
}}"#,
        their_group()
    );
    lab.write(&settings, &original);

    lab.tenter(&["connect", "gemini"]).ok();
    assert_gated_once(&lab, |prompt| lab.headless(prompt));
    assert!(lab.exists("theirs"));

    lab.tenter(&["disconnect", "gemini"]).ok();
    assert_eq!(lab.read(settings), original);
}

peculiar_to!(Gemini, gemini_hooks_count_as_active_only_in_a_trusted_folder);
fn gemini_hooks_count_as_active_only_in_a_trusted_folder() {
    let lab = Traced::of(Lab::new(Agent::Gemini));
    let connected = lab.tenter(&["connect", "gemini"]).ok();
    assert!(connected.says("not active") && connected.says("trust"), "{connected}");

    let ui = lab.launch().asking().untrusted().start();
    // By its number: if Gemini dropped an arrow key while it starts, Enter would trust the folder.
    ui.answer("Trust folder", &["3"]);
    ui.wait_until_ready();
    assert!(lab.read(lab.home.join(".gemini/trustedFolders.json")).contains("DO_NOT_TRUST"));
    ui.say("unguarded");
    ui.quit();
    assert!(lab.events("user_message").is_empty());
    assert!(lab.tenter(&["doctor"]).exits(1).says("not active"));

    fs::remove_file(lab.home.join(".gemini/trustedFolders.json")).unwrap();
    assert_gated_once(&lab, |prompt| lab.headless(prompt));
    assert!(!lab.tenter(&["doctor"]).says("not active"));
}

peculiar_to!(Claude, claude_hooks_that_are_switched_off_count_as_not_active);
fn claude_hooks_that_are_switched_off_count_as_not_active() {
    let lab = Traced::connected(Agent::Claude);
    lab.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);

    lab.headless("SAY hello").ok();

    assert!(lab.events("user_message").is_empty());
    assert!(lab.tenter(&["doctor"]).exits(1).says("disableAllHooks"));
}

peculiar_to!(Claude, claude_still_makes_worktrees_and_meets_the_gates_there);
fn claude_still_makes_worktrees_and_meets_the_gates_there() {
    let lab = Traced::connected(Agent::Claude);
    let _gate = lab.gate(
        "tool_use",
        &format!("echo \"$TENTER_CWD\" >\"$HOME/folder\"; {}", refuse("not-here")),
    );
    lab.command("sh").args(["-c", "git add -A && git commit -qm hooks"]).run().ok();

    lab.launch().args(&["--worktree", "side"]).headless("RUN touch made").ok();

    assert!(
        lab.read(lab.home.join("folder")).trim().ends_with("/side") && lab.model_saw("not-here")
    );
}

peculiar_to!(OpenCode, an_opencode_server_gates_its_clients);
fn an_opencode_server_gates_its_clients() {
    let lab = Traced::connected(Agent::OpenCode);
    let _gate = lab.gate("tool_use", &refuse("not-here"));
    let server = lab.launch().command(&["serve", "--port", "4096"]).spawn();
    wait_for("the server", || server.stdout().contains("listening"));

    for _ in 0..2 {
        lab.reset();
        lab.launch().args(&["--attach", "http://127.0.0.1:4096"]).headless("RUN touch made").ok();
        lab.wait("agent_complete", |_| true);
        assert_eq!(lab.only("session_start")["source"], "startup");
    }
    assert!(!lab.exists("made") && lab.model_saw("not-here"));
}

on_agents!(the_tested_version_is_the_installed_one);
fn the_tested_version_is_the_installed_one(agent: Agent) {
    let lab = Lab::connected(agent);
    let report = lab.tenter(&["doctor", "--json"]).json();
    let row = report["agents"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["agent"] == agent.name())
        .unwrap();
    assert!(row["version"].is_string() && row["version"] == row["tested"], "{row}");
}

on_agents!(the_model_is_told_of_the_skill, |agent| agent != Agent::Hermes);
fn the_model_is_told_of_the_skill(agent: Agent) {
    let lab = Lab::new(agent);
    lab.tenter(&["connect", agent.name(), "--skill"]).ok();
    lab.headless("SAY hello").ok();
    assert!(lab.model_saw("tenter-hooks"));
}

peculiar_to!(Hermes, seldom hermes_finds_the_skill_only_in_a_folder_of_its_own);
fn hermes_finds_the_skill_only_in_a_folder_of_its_own() {
    let lab = Lab::new(Agent::Hermes);
    lab.tenter(&["connect", "claude", "hermes", "--skill"]).ok();
    let skill = |folder: &str| lab.home.join(folder).join("skills/tenter-hooks/SKILL.md");
    assert!(skill(".agents").exists() && skill(".claude").exists());

    lab.headless("SAY hello").ok();
    assert!(!lab.model_saw("tenter-hooks"));

    lab.write(skill(".hermes"), lab.read(skill(".agents")));
    lab.headless("SAY hello").ok();
    assert!(lab.model_saw("tenter-hooks"));
}
