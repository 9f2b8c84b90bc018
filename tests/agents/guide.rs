//! The guide's commands print what it shows, with a real agent's turn between them.

use itertools::Itertools;
use regex_lite::Regex;

use crate::peculiar_to;
use crate::support::sandbox::repository;
use crate::support::{Agent, Lab};

/// `…` stands for any text, and times and the widths of columns differ from run to run.
fn fits(shown: &str, printed: &str) -> bool {
    let time = Regex::new(r"\d+ ms").unwrap();
    let lines = |text: &str| {
        let text = time.replace_all(text, "0 ms");
        text.lines().map(|line| line.split_whitespace().join(" ")).join("\n")
    };
    let pattern = regex_lite::escape(&lines(shown)).replace('…', ".*");
    Regex::new(&format!("(?s)^{pattern}$")).unwrap().is_match(&lines(printed))
}

/// Each command of a block, with its output.
fn steps(block: &str) -> Vec<(String, String)> {
    let mut steps: Vec<(String, String)> = Vec::new();
    for line in block.lines() {
        match (line.strip_prefix("$ "), line.strip_prefix("> "), steps.last_mut()) {
            (Some(command), ..) => steps.push((command.to_owned(), String::new())),
            (_, Some(more), Some((command, _))) => command.extend(["\n", more]),
            (.., last) => last.unwrap().1.extend([line, "\n"]),
        }
    }
    steps
}

peculiar_to!(Claude, each_step_prints_what_is_shown);
fn each_step_prints_what_is_shown() {
    let mut lab = Lab::new(Agent::Claude);
    let shop = lab.home.join("shop");
    std::fs::rename(&lab.project, &shop).unwrap();
    lab.project = shop;
    lab.write("checkout.js", "checkFraud(card);\ncharge(card, total);\nsendReceipt(order);\n");
    lab.commit_all("Start");
    let guide = std::fs::read_to_string(repository("docs/guide.md")).unwrap();
    assert!(guide.split_whitespace().count() <= 2000);
    let guide = guide.replace("/tmp/", &format!("{}/tmp/", lab.root.display()));
    let parts = Regex::new("(?s)```console\n(.*?)```|<!-- The agent's script: (.*?) -->").unwrap();
    let mut commands = 0;
    for part in parts.captures_iter(&guide) {
        if let Some(script) = part.get(2) {
            lab.headless(script.as_str()).ok();
            assert!(lab.model_saw("This project uses pnpm."));
            continue;
        }
        for (command, shown) in steps(&part[1]) {
            let line =
                format!("exec 2>&1\n{command}\ncode=$?; pwd > \"$TMPDIR/place\"; exit $code");
            let output = lab.command("sh").args(["-c", &line]).run();
            assert!(fits(&shown, &output.stdout), "$ {command}\n{shown}\n{output}");
            output.exits(i32::from(shown.contains("\nblocked:")));
            lab.project = lab.read(lab.root.join("tmp/place")).trim_end().into();
            commands += 1;
        }
    }
    assert!(commands > 10);
    let job = guide.lines().find(|line| line.starts_with("tenter run --strict")).unwrap();
    let words = shlex::split(&job.replace("$TASK", "RUN rm checkout.js")).unwrap();
    let words: Vec<&str> = words[4..].iter().map(String::as_str).collect();
    lab.launch().asking().env("LAB_WRAP", "tenter run --strict").command(&words).run().exits(3);
}
