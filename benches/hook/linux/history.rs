//! Reading a large history and replaying it.

use std::fmt::Write;
use std::process::Command;
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use super::race::{Race, verdict};
use super::recipes::{commands, with_recipes};
use super::stage::{Project, home_for, shell};

const DAY_MS: u64 = 86_400_000;
const EVENTS_A_SESSION: u64 = 200;
const FOLDER: &str = ".local/state/tenter/history";
const SEARCH: &str = "history --grep 'no such text'";

pub fn report() {
    println!("\nThe history:\n\n| case | target | measured | against | |\n|---|---|---|---|---|");
    report_reading();
    report_replay();
}

/// Sends each everyday command through the recipes, and then fills 29 days with `count` copies of
/// those lines.
pub fn fill(project: &Project, count: u64) {
    let sandbox = project.sandbox;
    sandbox.write(sandbox.home.join(".config/tenter/config.toml"), "[history]\nmax_size = '4 GiB'");
    let [calls, results] = ["PreToolUse-Bash", "PostToolUse-Bash"]
        .map(|name| project.messages_for("claude", name, &commands()));
    for message in calls.iter().zip(&results).flat_map(|(call, result)| [call, result]) {
        sandbox.tenter_with(&["hook", "claude"]).stdin(message.as_str()).run().ok();
    }
    let real =
        shell(sandbox, "", &format!("grep -h ',.event.:.tool_' ~/{FOLDER}/*; rm ~/{FOLDER}/*"));
    let now =
        u64::try_from(SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis()).unwrap();
    let at = |number: u64| now - 29 * DAY_MS + number * (29 * DAY_MS / count);
    let (mut file, own) = (String::new(), format!("\"session\":\"{}\"", project.name));
    for (number, line) in (0..count).zip(real.lines().cycle()) {
        let rest = line[line.find(",\"event\"").unwrap()..]
            .replace(&own, &format!("\"session\":\"s{}\"", number / EVENTS_A_SESSION));
        writeln!(file, "\n{{\"v\":1,\"at\":{}{rest}", at(number)).unwrap();
        if file.len() > 4 << 20
            || number + 1 == count
            || at(number + 1) / DAY_MS != at(number) / DAY_MS
        {
            let name = format!("{FOLDER}/{}-{}.jsonl", at(number) / DAY_MS * DAY_MS, at(number));
            sandbox.write(sandbox.home.join(name), std::mem::take(&mut file));
        }
    }
}

fn race_of(project: &Project, lines: &[&str]) -> Race {
    let mut race = Race::default();
    for line in lines {
        race.enter(
            line,
            project.command("sh", &["-c", &format!("{line} >/dev/null || [ $? = 1 ]")]),
            [String::new()],
        );
    }
    race
}

fn report_reading() {
    let sandbox = home_for("STATIC");
    let project = with_recipes(&sandbox, "reading", ":");
    fill(&project, 1_000_000);
    let (day, search) = ("tenter history --since 3d --until 2d", format!("tenter {SEARCH}"));
    let (summary, grep) =
        ("tenter history --summary", format!("grep -riF 'no such text' ~/{FOLDER}"));
    let facts = shell(
        &sandbox,
        "",
        &format!(
            "/usr/bin/time -f %M -o peak {day} | wc -l; cat peak; du -sm ~/{FOLDER} | cut -f1"
        ),
    );
    let [listed, peak_kib, size]: [f64; 3] =
        facts.lines().map(|line| line.parse().unwrap()).collect::<Vec<_>>().try_into().unwrap();
    assert!(
        listed > 34_000.0
            && shell(&sandbox, "", "tenter history --grep 'GIT STATUS' | wc -l").len() > 5
    );

    let ms = race_of(&project, &[day, &search, summary, &grep]).run(5);

    let peak = peak_kib * 1024.0 / 1e6;
    println!(
        "| one day ({listed} events) of a million ({size} MiB) | 200 ms, 50 MB | {:.0} ms, \
         {peak:.0} MB | | {} |",
        ms[day],
        verdict(ms[day] <= 200.0 && peak <= 50.0)
    );
    let (took, ratio) = (ms[&search] / 1000.0, ms[&search] / ms[&grep]);
    println!(
        "| a search of all | 3 s | {took:.2} s | {ratio:.2} times `grep -riF` | {} |",
        verdict(took <= 3.0)
    );
    let (took, ratio) = (ms[summary] / 1000.0, ms[summary] / ms[&grep]);
    println!(
        "| a summary of all | 1.5 | {took:.2} s | {ratio:.2} times `grep -riF` | {} |",
        verdict(ratio <= 1.5)
    );
}

fn report_replay() {
    let sandbox = home_for("STATIC");
    let project = with_recipes(&sandbox, "replay", ":");
    fill(&project, 20_000);
    for (more, label) in [
        (":", "the four recipes"),
        ("tenter recipe add allow-read-only", "the same and `allow-read-only`"),
    ] {
        let said = shell(
            &sandbox,
            &project.name,
            &format!("{more}; /usr/bin/time -f %e -o ../took tenter replay"),
        );
        assert!(said.contains("Replayed 10000 calls"), "{said}");
        let took: f64 = sandbox.read("took").trim().parse().unwrap();
        let start = Instant::now();
        assert!((0..10_000).all(|_| Command::new("/bin/true").status().unwrap().success()));
        let ratio = took / start.elapsed().as_secs_f64();
        println!(
            "| a replay of 10,000 calls through {label} | 0.6 | {took:.1} s \
             | {ratio:.2} times 10,000 starts of `/bin/true` | {} |",
            verdict(ratio <= 0.6)
        );
    }
}
