//! Checkpoints and undo, in a usual repository and in a large one.

use std::collections::BTreeMap;
use std::fmt::Write;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rustix::process::{WaitOptions, getpid, set_child_subreaper, wait};
use serde_json::json;

use super::race::{median, time, verdict};
use super::stage::{Project, shell, use_binary};
use crate::support::Sandbox;

const ROUNDS: usize = 21;
const FILES_A_TURN: usize = 5;
const STATE: &str = "~/.local/state/tenter";
/// With its goal, and what that is a multiple of.
const CASES: [(&str, Option<f64>, &str); 8] = [
    ("the first prompt", Some(3.0), "git status"),
    ("the first prompt and a write at once", None, "git status"),
    ("a later prompt", Some(1.2), "git status"),
    ("the end of a turn", Some(1.2), "git status"),
    ("`diff`", None, "git status"),
    ("`undo`", None, "git status"),
    ("`undo --turns 20`", Some(2.0), "`undo`"),
    ("the end of a turn, with a gate there", None, "git status"),
];

pub fn name_of(number: usize) -> String {
    format!("module-{}/part-{}/file-{number}.rs", number / 500, number / 10 % 50)
}

/// Each file has about 2 KB, and packs to a third as source code does.
pub fn repository(sandbox: &Sandbox, files: usize) -> Project<'_> {
    let (project, mut random) =
        (Project::new(sandbox, "large"), TestRng::from_seed(RngAlgorithm::ChaCha, &[1; 32]));
    for number in 0..files {
        let mut text = String::new();
        (0..60).for_each(|_| {
            writeln!(
                text,
                "pub const VALUE_{:X}: u32 = {};",
                random.random::<u32>(),
                random.random::<u16>()
            )
            .unwrap();
        });
        sandbox.write(format!("large/{}", name_of(number)), text);
    }
    shell(
        sandbox,
        "large",
        "git config gc.auto 0; git add -A; git commit -qm files; git gc -q; sync; git status",
    );
    project
}

struct Clock<'a> {
    project: &'a Project<'a>,
    times: BTreeMap<&'static str, Vec<f64>>,
}

impl Clock<'_> {
    fn run(&self, program: &str, args: &[&str], input: &str) -> f64 {
        let (took, output) = time(&mut self.project.command(program, args), input);
        assert!(!output.starts_with('{'), "{output}");
        took.as_secs_f64() * 1000.0
    }

    fn send(&self, event: &str) -> f64 {
        let (cwd, call) = (self.project.sandbox.path("large"), json!({"command": "./script"}));
        let message = json!({"hook_event_name": event, "session_id": "s", "cwd": cwd,
            "prompt": "go on", "tool_name": "Bash", "tool_input": call});
        self.run("tenter", &["hook", "claude"], &message.to_string())
    }

    /// What goes on in the background must not slow down the next.
    fn note(&mut self, case: &'static str, ms: f64) {
        self.times.entry(case).or_default().push(ms);
        while wait(WaitOptions::empty()).is_ok() {}
    }
}

/// What the checkpoints take on disk that git does not share, as a share of the project's files.
fn share(sandbox: &Sandbox) -> f64 {
    let sum = |files: &str| {
        let sizes = shell(sandbox, "large", &format!("find {files} -printf '%s\\n'"));
        sizes.lines().map(|size| size.parse::<f64>().unwrap()).sum::<f64>()
    };
    100.0 * sum(&format!("{STATE}/checkpoints -type f -links 1")) / sum("module-* -type f")
}

/// The medians of the cases, and the first checkpoint's share of disk with and without a
/// repository.
fn measure(files: usize) -> (BTreeMap<&'static str, f64>, [f64; 2]) {
    let sandbox = Sandbox::new();
    use_binary(&sandbox, "STATIC");
    let project = repository(&sandbox, files);
    let mut clock = Clock { project: &project, times: BTreeMap::new() };
    let start_anew = |clock: &Clock| {
        shell(&sandbox, "", &format!("rm -rf {STATE}/checkpoints {STATE}/secret-files"));
        clock.send("SessionStart");
    };
    set_child_subreaper(Some(getpid())).unwrap();
    for _ in 0..7 {
        start_anew(&clock);
        let (prompt, call) = (clock.send("UserPromptSubmit"), clock.send("PreToolUse"));
        clock.note(CASES[0].0, prompt);
        clock.note(CASES[1].0, prompt + call);
        clock.note("a turn without a change", clock.send("Stop"));
    }
    let borrowed = share(&sandbox);
    for round in 0..2 * ROUNDS {
        if round == ROUNDS {
            sandbox.user_hook("agent_complete/sync-pass.sh", "true");
        }
        let edit = |first: usize, count| {
            let names: Vec<String> = (0..count)
                .map(|place| name_of((first + place * 977 + round * 131) % files))
                .collect();
            shell(
                &sandbox,
                "large",
                &format!("for file in {}; do echo {round} >>$file; done", names.join(" ")),
            );
        };
        edit(77, 1);
        clock.note(CASES[2].0, clock.send("UserPromptSubmit"));
        clock.send("PreToolUse");
        edit(0, FILES_A_TURN);
        clock.send("PostToolUse");
        clock.note(CASES[if round < ROUNDS { 3 } else { 7 }].0, clock.send("Stop"));
        clock.note("git status", clock.run("git", &["status"], ""));
    }
    for _ in 0..7 {
        clock.note(CASES[4].0, clock.run("tenter", &["diff"], ""));
        for (case, turns) in [(CASES[5].0, 1), (CASES[6].0, 20)] {
            let changed = || shell(&sandbox, "large", "git diff --name-only").lines().count();
            let before = changed();
            clock.note(
                case,
                clock.run("tenter", &["undo", "--yes", "--turns", &turns.to_string()], ""),
            );
            assert_eq!(before - changed(), turns * FILES_A_TURN);
            clock.run("tenter", &["undo", "--yes", "--redo"], "");
        }
    }
    shell(&sandbox, "large", "tenter untrust; mv .git ../moved; rm -r .tenter");
    start_anew(&clock);
    clock.note("copying", clock.send("UserPromptSubmit") + clock.send("PreToolUse"));
    set_child_subreaper(None).unwrap();
    (
        clock.times.into_iter().map(|(case, times)| (case, median(times))).collect(),
        [borrowed, share(&sandbox)],
    )
}

pub fn report() {
    let sizes = [5000, 50_000].map(measure);
    println!(
        "\nCheckpoints:\n\n| case | against | target | 5,000 files | 50,000 files | \
         |\n|---|---|---|---|---|---|"
    );
    for (case, goal, against) in CASES {
        let [usual, large] = sizes.each_ref().map(|(ms, _)| (ms[case] / ms[against], ms[case]));
        let [first, second] = [usual, large].map(|(ratio, ms)| format!("{ratio:.2} ({ms:.0} ms)"));
        let (target, word) =
            goal.map(|goal| (goal.to_string(), verdict(large.0 <= goal))).unwrap_or_default();
        println!(
            "| {case} | `{}` | {target} | {first} | {second} | {word} |",
            against.trim_matches('`')
        );
    }
    let [usual, large] = sizes.each_ref().map(|(ms, _)| ms["copying"]);
    println!(
        "| the first prompt and a write at once, with no repository | | | {usual:.0} ms | \
         {large:.0} ms | |"
    );
    for (place, case) in
        ["the first checkpoint on disk", "the same with no repository"].into_iter().enumerate()
    {
        let [usual, large] = sizes.each_ref().map(|(_, shares)| shares[place]);
        println!("| {case} | the project's files | | {usual:.0}% | {large:.0}% | |");
    }
}
