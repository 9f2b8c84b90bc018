//! How soon a change of status shows, and what the daemon costs. `scripts/bench` runs this.
#![expect(clippy::disallowed_methods, clippy::print_stdout, reason = "a program of its own")]

#[path = "../tests/support/mod.rs"]
mod support;

use std::fs;
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{ChildStdout, Stdio};
use std::time::{Duration, Instant};

use rustix::process::Signal;
use serde_json::Value;
use support::sandbox::repository;
use support::status::word;
use support::{Pane, Sandbox, Tmux};

const PANES: usize = 50;
const ROUNDS: usize = 20;
const IDLE_FOR: Duration = Duration::from_secs(20);

struct Stage {
    sandbox: Sandbox,
    tmux: Tmux,
    panes: Vec<Pane>,
}

fn main() {
    let stage = Stage::new();
    let (idle, ticking) = (stage.cost(false), stage.cost(true));
    println!("\n| with {PANES} agent panes | target | measured |\n|---|---|---|");
    println!("| CPU of the daemon and tmux, all idle | under 2% of a core | {idle:.2}% |");
    println!("| the same, with each pane redrawn once a second | | {ticking:.2}% |");
    println!("| the daemon's peak memory | under 20 MB | {:.1} MB |", stage.peak_megabytes());

    println!("\n| a change shows in `watch` | target | median | slowest of {ROUNDS} |\n|---|---|---|---|");
    let mut watch = stage
        .sandbox
        .tenter_with(&["watch", "--json"])
        .into_command()
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines();
    let rows = stage.sandbox.statuses().rows();
    let pid_in = |pane: usize| {
        rows.iter().find(|row| row["pane"] == stage.panes[pane].id).unwrap()["pid"].as_u64().unwrap()
    };
    let turn = |round: usize, both: [&'static str; 2]| both[round % 2];
    report(&mut lines, "reported by a hook", "100 ms", |round| {
        let mut message = stage.sandbox.payload("claude", turn(round, ["UserPromptSubmit", "Stop"]));
        message["session_id"] = "hooked".into();
        stage.sandbox.hook("claude", &message).ok();
        ("session", "hooked".to_owned(), turn(round, ["working", "finished"]))
    });
    report(&mut lines, "reported in Claude Code's session file", "100 ms", |round| {
        let content = turn(round, [r#"{"status":"busy"}"#, r#"{"status":"waiting"}"#]);
        stage.sandbox.write(stage.sandbox.home.join(format!(".claude/sessions/{}.json", pid_in(0))), content);
        ("pane", stage.panes[0].id.clone(), turn(round, ["working", "question"]))
    });
    let tty = stage.panes[1].format("#{pane_tty}");
    report(&mut lines, "shown only on the screen", "1 s", |round| {
        write_to(&tty, &screen(turn(round, ["running", "permission"])));
        ("pane", stage.panes[1].id.clone(), turn(round, ["working", "permission"]))
    });
    report(&mut lines, "the process dies", "1 s", |round| {
        let pid = rustix::process::Pid::from_raw(pid_in(2 + round).try_into().unwrap()).unwrap();
        rustix::process::kill_process(pid, Signal::KILL).unwrap();
        ("pane", stage.panes[2 + round].id.clone(), "done")
    });
    watch.kill().unwrap();
    watch.wait().unwrap();
}

/// `change` makes a change, and says by which field and reason its line is known.
fn report(
    lines: &mut Lines<BufReader<ChildStdout>>,
    name: &str,
    target: &str,
    change: impl Fn(usize) -> (&'static str, String, &'static str),
) {
    let time = |round: usize| {
        // Another moment in the daemon's cycle each time.
        std::thread::sleep(Duration::from_millis(300 + 137 * round as u64 % 650));
        let start = Instant::now();
        let (field, value, reason) = change(round);
        let mut rows = lines.by_ref().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        assert!(rows.any(|row| row[field] == value && word(&row) == reason));
        start.elapsed()
    };
    let mut times: Vec<Duration> = (0..ROUNDS).map(time).collect();
    times.sort();
    println!(
        "| {name} | {target} | {} ms | {} ms |",
        times[ROUNDS / 2].as_millis(),
        times[ROUNDS - 1].as_millis()
    );
}

fn screen(name: &str) -> String {
    let recorded =
        fs::read_to_string(repository(&format!("tests/recordings/claude/screens/{name}.txt"))).unwrap();
    format!("\x1b[H\x1b[2J{}", recorded.trim_end())
}

fn write_to(tty: &str, text: &str) {
    use std::os::unix::fs::OpenOptionsExt;
    fs::OpenOptions::new()
        .write(true)
        .custom_flags(libc::O_NOCTTY)
        .open(tty)
        .unwrap()
        .write_all(text.as_bytes())
        .unwrap();
}

impl Stage {
    /// Each pane has a process named `claude` that shows a recorded screen.
    fn new() -> Self {
        let sandbox = Sandbox::new().with_daemon();
        if let Some(binary) = std::env::var_os("BENCH_STATIC") {
            fs::remove_file(sandbox.bin.join("tenter")).unwrap();
            sandbox.link("tenter", binary);
        }
        fs::create_dir_all(sandbox.home.join(".claude/sessions")).unwrap();
        sandbox.script(
            sandbox.bin.join("claude"),
            &format!("cat {}; read -r _", sandbox.write("idle", screen("idle")).display()),
        );
        let tmux = Tmux::start(&sandbox);
        let panes: Vec<Pane> =
            (0..PANES).map(|_| tmux.new_window()).inspect(|pane| pane.enter("claude")).collect();
        sandbox.statuses_in(&tmux).tenter(&["daemon", "start"]).run().ok();
        sandbox.statuses().wait_for(&["finished"; PANES]);
        Self { sandbox, tmux, panes }
    }

    fn daemon(&self) -> String {
        self.sandbox.tenter(&["daemon", "status", "--json"]).ok().json()["pid"].to_string()
    }

    /// In percent of a core: the daemon, the tmux clients that it starts, and the tmux server.
    fn cost(&self, redraw: bool) -> f64 {
        let pids = [self.daemon(), self.tmux.run(&["display-message", "-p", "#{pid}"])];
        let ticks = |pid: &String| -> f64 {
            let stat = self.sandbox.read(format!("/proc/{pid}/stat"));
            stat.rsplit(") ")
                .next()
                .unwrap()
                .split(' ')
                .skip(11)
                .take(4)
                .map(|field| field.parse::<f64>().unwrap())
                .sum()
        };
        let ttys: Vec<String> =
            self.panes.iter().filter(|_| redraw).map(|pane| pane.format("#{pane_tty}")).collect();
        std::thread::sleep(Duration::from_secs(3));
        let (start, before) = (Instant::now(), pids.iter().map(ticks).sum::<f64>());
        for second in 0..IDLE_FOR.as_secs() {
            for tty in &ttys {
                write_to(tty, &format!("\x1b[1;90H{second}s"));
            }
            std::thread::sleep(Duration::from_secs(1));
        }
        // A tick is a hundredth of a second.
        (pids.iter().map(ticks).sum::<f64>() - before) / start.elapsed().as_secs_f64()
    }

    fn peak_megabytes(&self) -> f64 {
        let status = self.sandbox.read(format!("/proc/{}/status", self.daemon()));
        let kilobytes = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:"))
            .unwrap()
            .trim_end_matches("kB")
            .trim();
        kilobytes.parse::<f64>().unwrap() * 1024.0 / 1e6
    }
}
