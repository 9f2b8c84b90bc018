//! One tool call under Tenter, under its rivals, and through each shell entry.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::{Value, json};

use super::race::{Race, verdict};
use super::stage::{Project, home_after_a_reboot, home_for, program, shell, start_daemon};
use crate::support::Sandbox;

/// Name, file name prefix, and number of scripts.
const CASES: [(&str, &str, usize); 5] = [
    ("no script", "", 0),
    ("1 async", "a", 1),
    ("10 async", "a", 10),
    ("1 gate", "sync-", 1),
    ("10 gates", "sync-", 10),
];
/// Agent, its config, the shell that it runs entries with, the event, and a recording of that.
const ENTRIES: [(&str, &str, &str, &str, &str); 3] = [
    ("claude", ".claude/settings.json", "/bin/sh", "PreToolUse", "PreToolUse-Bash"),
    ("codex", ".codex/hooks.json", "/bin/bash", "PreToolUse", "PreToolUse"),
    ("gemini", ".gemini/settings.json", "/bin/bash", "BeforeTool", "BeforeTool"),
];

pub fn report(rounds: usize) {
    let (fresh, aged, installed) = (home_for("STATIC"), home_for("STATIC"), home_for("INSTALLED"));
    let reread = home_after_a_reboot();
    age(&aged);
    let (mut race, mut projects) = (Race::default(), Vec::new());
    for (column, sandbox) in [
        ("static", &fresh),
        ("aged", &aged),
        ("installed", &installed),
        ("pinned", &fresh),
        ("reread", &reread),
    ] {
        for (case, prefix, count) in CASES {
            let name = format!("{column} {case}");
            let project = Project::new(sandbox, &name);
            project.scripts(&format!(".tenter/hooks/tool_use/{prefix}"), count);
            if column == "pinned" {
                shell(sandbox, &project.name, "tenter trust --pin");
            }
            project.begin_a_turn();
            race.enter(&name, project.hook(), project.calls());
            projects.push((project, count));
        }
    }
    enter_rivals(&mut race, &fresh);
    enter_entries(&mut race, &fresh);
    [&fresh, &aged, &installed, &reread].into_iter().for_each(start_daemon);

    let ms = race.run(rounds);

    for (project, count) in projects {
        assert!(project.runs() >= count * rounds, "the scripts of {} did not run", project.name);
        assert_eq!(
            project.sandbox.tenter(&["why", &project.name, "--json"]).ok().json()["session"]["status"],
            "running"
        );
        project.sandbox.tenter(&["daemon", "status"]).ok();
    }
    print_targets(&ms, rounds);
    print_all(&ms);
}

/// 1,000 sessions that have ended, and a journal that has filled up and been rotated.
fn age(sandbox: &Sandbox) {
    sandbox.user_hook("session_end/sync-a.sh", "exit 0");
    let send = |event: &str| {
        format!(
            r#"echo '{{"session_id":"old-'$n'","hook_event_name":"{event}"}}' | TENTER_DAEMON=0 tenter hook claude"#
        )
    };
    let (start, prompt, end) = (send("SessionStart"), send("UserPromptSubmit"), send("SessionEnd"));
    let rotated = "~/.local/state/tenter/journal/before.jsonl";
    for batch in 0..10 {
        shell(
            sandbox,
            "",
            &format!("for n in $(seq {batch}00 {batch}99); do {start}; {prompt}; {end}; done"),
        );
    }
    shell(
        sandbox,
        "",
        &format!("until [ -e {rotated} ]; do n=1; {start}; {end}; done; rm -r ~/.config/tenter"),
    );
}

fn enter_rivals(race: &mut Race, sandbox: &Sandbox) {
    for count in [1, 10] {
        let project = Project::new(sandbox, &format!("rivals {count}"));
        let (mut prek, mut lefthook) = (Vec::new(), BTreeMap::new());
        for path in project.scripts("parts/s", count) {
            let hook = json!({"id": path, "name": path, "entry": path, "language": "script",
                "always_run": true, "pass_filenames": false});
            prek.push(hook);
            lefthook.insert(path.clone(), json!({"run": path}));
        }
        // JSON is YAML too.
        let write = |file: &str, config: Value| {
            sandbox.write(format!("{}/{file}", project.name), config.to_string())
        };
        write(".pre-commit-config.yaml", json!({"repos": [{"repo": "local", "hooks": prek}]}));
        write("lefthook.yml", json!({"tool-use": {"commands": lefthook}}));
        shell(sandbox, &project.name, "git add -A; git commit -qm hooks");
        for (name, program, args) in [
            ("run-parts", "/usr/bin/run-parts".into(), &["parts"][..]),
            ("prek", program("PREK"), &["run"]),
            ("lefthook", program("LEFTHOOK"), &["run", "tool-use", "--no-auto-install"]),
        ] {
            race.enter(&format!("{name} {count}"), project.command(program, args), project.calls());
        }
    }
    let project = Project::new(sandbox, "by hand");
    let by_hand = "#!/bin/bash\ncommand=$(jq -r .tool_input.command)\n[[ $command != *--force* ]]";
    race.enter("jq", project.command(sandbox.script("../by-hand", by_hand), &[]), project.calls());
    race.enter("true", project.command("/bin/true", &[]), project.calls());
}

fn enter_entries(race: &mut Race, sandbox: &Sandbox) {
    for (agent, config, shell, event, recording) in ENTRIES {
        sandbox.tenter(&["connect", agent]).ok();
        let config: Value = serde_json::from_str(&sandbox.read(sandbox.home.join(config))).unwrap();
        let entry = config["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap();
        let project = Project::new(sandbox, agent);
        race.enter(
            agent,
            project.command(shell, &["-c", entry]),
            project.messages(agent, recording),
        );
    }
}

fn print_targets(ms: &BTreeMap<String, f64>, rounds: usize) {
    println!(
        "`/bin/true` took {:.2} ms; {rounds} rounds.\n\n| case | against | target | measured | \
         |\n|---|---|---|---|---|",
        ms["true"]
    );
    for (case, base, label, limit) in [
        ("no script", "true", "`/bin/true`", 1.8),
        ("1 async", "true", "`/bin/true`", 2.8),
        ("10 async", "true", "`/bin/true`", 2.8),
        ("1 gate", "true", "`/bin/true`", 3.9),
        ("1 gate", "prek 1", "prek", 0.2),
        ("10 gates", "run-parts 10", "run-parts", 1.15),
    ] {
        let ratio = ms[&format!("static {case}")] / ms[base];
        println!("| {case} | {label} | {limit} | {ratio:.2} | {} |", verdict(ratio <= limit));
    }
    let ratios =
        CASES.map(|(case, ..)| ms[&format!("aged {case}")] / ms[&format!("static {case}")]);
    let worst = ratios.into_iter().fold(0.0, f64::max);
    println!(
        "| the worst of these with 1,000 past sessions and a full journal | a new state | 1.1 | \
         {worst:.2} | {} |",
        verdict(worst <= 1.1)
    );
}

fn print_all(ms: &BTreeMap<String, f64>) {
    let ratio = |name: &str| {
        ms.get(name).map(|took| format!("{:.1}", took / ms["true"])).unwrap_or_default()
    };
    println!(
        "\nAs multiples of `/bin/true`:\n\n| | {} |\n|---|---|---|---|---|---|",
        CASES.map(|(case, ..)| case).join(" | ")
    );
    for (column, label) in [
        ("static", "Tenter, static"),
        ("aged", "the same, 1,000 past sessions"),
        ("pinned", "the same, a pinned tree"),
        ("reread", "the same, the binary read back from disk"),
        ("installed", "Tenter, `cargo install`"),
    ] {
        println!(
            "| {label} | {} |",
            CASES.map(|(case, ..)| ratio(&format!("{column} {case}"))).join(" | ")
        );
    }
    for rival in ["run-parts", "prek", "lefthook"] {
        println!(
            "| {rival} | | | | {} | {} |",
            ratio(&format!("{rival} 1")),
            ratio(&format!("{rival} 10"))
        );
    }
    println!("| bash and jq | | | | {} | |", ratio("jq"));
    let mut entries = "\nThe whole entry, with no script:\n\n| agent | runs it through | ms | \
        times `/bin/true` |\n|---|---|---|---|"
        .to_owned();
    for (agent, _, shell, ..) in ENTRIES {
        write!(entries, "\n| {agent} | `{shell} -c` | {:.1} | {} |", ms[agent], ratio(agent))
            .unwrap();
    }
    println!("{entries}");
}
