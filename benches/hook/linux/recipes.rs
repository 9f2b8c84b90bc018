//! What a user pays: everyday commands through the recipes, beside another guard.

use serde_json::json;

use super::race::{Race, verdict};
use super::stage::{Project, home_for, program, shell, start_daemon};
use crate::support::Sandbox;

/// One a line, with `\n` for a line end.
const COMMANDS: &str = include_str!("../commands.txt");
const RECIPES: &str = "guard-commands protect-secrets format tests";
const FILES: &str = "mkdir src tests; for f in README.md package.json src/main.rs src/lib.rs \
    tests/test_app.py; do seq 200 >$f; done; git add -A; git commit -qm files; echo \
    API_KEY=dummy-0123456789 >.env";

/// Each row, what it is held against, and its target.
const ROWS: [(&str, &str, Option<f64>); 12] = [
    ("the four recipes", "/bin/true", Some(2.5)),
    ("the same and `allow-read-only`", "/bin/true", Some(4.0)),
    ("the four and `guard-services`", "/bin/true", None),
    ("cc-safety-net", "/bin/true", None),
    ("the four recipes", "cc-safety-net", Some(1.0)),
    ("after a call, with a secret hidden in 4 KB of output", "/bin/true", Some(6.0)),
    ("a pipeline of 300 commands", "/bin/true", Some(40.0)),
    ("a pinned tree with a 30 MB `_lib`", "a small one", Some(1.1)),
    ("after a call, with no secret in 4 KB of output", "/bin/true", Some(2.5)),
    ("the four recipes, from `cargo install`", "the four recipes", Some(1.3)),
    ("with `allow-read-only`, from `cargo install`", "the same and `allow-read-only`", Some(1.3)),
    (
        "after a call, from `cargo install`",
        "after a call, with no secret in 4 KB of output",
        Some(1.3),
    ),
];

pub fn commands() -> Vec<String> {
    COMMANDS.lines().map(|line| line.replace(r"\n", "\n")).collect()
}

/// A small project with the four recipes, in which `more` has run.
pub fn with_recipes<'a>(sandbox: &'a Sandbox, name: &str, more: &str) -> Project<'a> {
    let project = Project::new(sandbox, name);
    shell(sandbox, name, &format!("{FILES}; tenter recipe add {RECIPES}; {more}"));
    project
}

pub fn report(rounds: usize) {
    let (sandbox, commands) = (home_for("STATIC"), commands());
    let project = |name: &str, more: &str| with_recipes(&sandbox, name, more);
    let mut race = Race::default();
    let mut enter = |row: &str, project: &Project, commands: &[String]| {
        race.enter_answering(
            row,
            project.hook(),
            project.messages_for("claude", "PreToolUse-Bash", commands),
        );
    };
    let four = project("four", ":");
    enter(ROWS[0].0, &four, &commands);
    enter(ROWS[1].0, &project("reading", "tenter recipe add allow-read-only"), &commands);
    enter(ROWS[2].0, &project("services", "tenter recipe add guard-services"), &commands);
    enter(ROWS[6].0, &project("long", ":"), &[["cat README.md"; 300].join(" | ")]);
    let large = "mkdir -p .tenter/hooks/_lib; head -c 30M /dev/urandom >.tenter/hooks/_lib/data; \
        tenter trust --pin";
    enter(ROWS[7].0, &project("large", large), &commands);
    enter("a small one", &project("small", "tenter trust --pin"), &commands);

    let installed = home_for("INSTALLED");
    enter(ROWS[9].0, &with_recipes(&installed, "four", ":"), &commands);
    let reading = with_recipes(&installed, "reading", "tenter recipe add allow-read-only");
    enter(ROWS[10].0, &reading, &commands);

    let (calls, after) =
        (four.messages_for("claude", "PreToolUse-Bash", &commands), project("after", ":"));
    let rival = program("SAFETY_NET");
    race.enter_answering(
        "cc-safety-net",
        four.command(&rival, &["hook", "--coding-cli"]),
        calls.clone(),
    );
    race.enter("/bin/true", four.command("/bin/true", &[]), calls);
    let results = |project: &Project, end: &str| {
        project.messages("claude", "PostToolUse-Bash").map(|message| {
            let mut message: serde_json::Value = serde_json::from_str(&message).unwrap();
            message["tool_response"]["stdout"] = json!("test passed in 3 ms\n".repeat(200) + end);
            message.to_string()
        })
    };
    let plain = project("plain", ":");
    race.enter_answering(ROWS[8].0, plain.hook(), results(&plain, "done"));
    let plain = with_recipes(&installed, "plain", ":");
    race.enter_answering(ROWS[11].0, plain.hook(), results(&plain, "done"));
    let results = results(&after, "dummy-0123456789");
    race.enter_answering(ROWS[5].0, after.hook(), results.clone());

    let answer = |program: &std::path::Path, args: &[&str], project: &Project, message: &str| {
        sandbox.command(program).args(args).cwd(&project.name).stdin(message).run().stdout
    };
    let tenter = sandbox.bin.join("tenter");
    let force = &four.messages_for("claude", "PreToolUse-Bash", &["git push --force"])[0];
    assert!(
        answer(&tenter, &["hook", "claude"], &four, force).contains("deny"),
        "the recipes are off"
    );
    assert!(
        answer(&rival, &["hook", "--coding-cli"], &four, force).contains("deny"),
        "the rival is off"
    );
    assert!(
        answer(&tenter, &["hook", "claude"], &after, &results[0]).contains("[hidden by Tenter")
    );
    [&sandbox, &installed].into_iter().for_each(start_daemon);

    let times = race.run_for_all_times(rounds.next_multiple_of(commands.len()));

    // A median would hide the few commands that start a script.
    let mean = |name: &str| {
        times[name].iter().sum::<f64>() / f64::from(u32::try_from(times[name].len()).unwrap())
    };
    println!("\nEveryday commands through the recipes, as means:\n");
    println!("| case | against | target | measured | |\n|---|---|---|---|---|");
    for (row, against, target) in ROWS {
        let ratio = mean(row) / mean(against);
        let (target, met) =
            target.map_or((String::new(), ""), |most| (most.to_string(), verdict(ratio <= most)));
        println!("| {row} | {against} | {target} | {ratio:.2} | {met} |");
    }
}
