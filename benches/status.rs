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
use support::sandbox::{PATIENCE, poll, repository};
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

    println!(
        "\n| a change shows in `watch` | target | median | slowest of {ROUNDS} |\n|---|---|---|---|"
    );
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
        rows.iter().find(|row| row["pane"] == stage.panes[pane].id).unwrap()["pid"]
            .as_u64()
            .unwrap()
    };
    let turn = |round: usize, both: [&'static str; 2]| both[round % 2];
    report(&mut lines, "reported by a hook", "100 ms", |round| {
        let mut message =
            stage.sandbox.payload("claude", turn(round, ["UserPromptSubmit", "Stop"]));
        message["session_id"] = "hooked".into();
        stage.sandbox.hook("claude", &message).ok();
        ("session", "hooked".to_owned(), turn(round, ["working", "finished"]))
    });
    report(&mut lines, "reported in Claude Code's session file", "100 ms", |round| {
        let content = turn(round, [r#"{"status":"busy"}"#, r#"{"status":"waiting"}"#]);
        stage.sandbox.write(
            stage.sandbox.home.join(format!(".claude/sessions/{}.json", pid_in(0))),
            content,
        );
        ("pane", stage.panes[0].id.clone(), turn(round, ["working", "question"]))
    });
    let tty = stage.panes[1].format("#{pane_tty}");
    report(&mut lines, "shown only on the screen", "1 s", |round| {
        write_to(&tty, &screen("claude", turn(round, ["running", "permission"])));
        ("pane", stage.panes[1].id.clone(), turn(round, ["working", "permission"]))
    });
    report(&mut lines, "the process dies", "1 s", |round| {
        kill(pid_in(2 + round));
        ("pane", stage.panes[2 + round].id.clone(), "done")
    });
    watch.kill().unwrap();
    watch.wait().unwrap();

    println!(
        "\n| a derived event's script runs | target | median | slowest of {ROUNDS} |\n\
         |---|---|---|---|"
    );
    stage.report_derived("api_error", "codex", "UserPromptSubmit", Some("error"));
    stage.report_derived("agent_cancelled", "gemini", "BeforeAgent", Some("interrupted"));
    stage.report_derived("session_end", "codex", "UserPromptSubmit", None);
}

/// `change` makes a change, and says by which field and reason its line is known.
fn report(
    lines: &mut Lines<BufReader<ChildStdout>>,
    name: &str,
    target: &str,
    change: impl Fn(usize) -> (&'static str, String, &'static str),
) {
    let time = |round: usize| {
        wait_for_another_phase(round);
        let start = Instant::now();
        let (field, value, reason) = change(round);
        let mut rows =
            lines.by_ref().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        assert!(rows.any(|row| row[field] == value && word(&row) == reason));
        start.elapsed()
    };
    print_times(name, target, time);
}

/// Another moment in the daemon's cycle each time.
fn wait_for_another_phase(round: usize) {
    std::thread::sleep(Duration::from_millis(300 + 137 * round as u64 % 650));
}

fn print_times(name: &str, target: &str, time: impl FnMut(usize) -> Duration) {
    let mut times: Vec<Duration> = (0..ROUNDS).map(time).collect();
    times.sort();
    println!(
        "| {name} | {target} | {} ms | {} ms |",
        times[ROUNDS / 2].as_millis(),
        times[ROUNDS - 1].as_millis()
    );
}

fn screen(agent: &str, name: &str) -> String {
    let recorded =
        fs::read_to_string(repository(&format!("tests/recordings/{agent}/screens/{name}.txt")))
            .unwrap();
    format!("\x1b[H\x1b[2J{}", recorded.trim_end())
}

fn kill(pid: u64) {
    let pid = rustix::process::Pid::from_raw(pid.try_into().unwrap()).unwrap();
    rustix::process::kill_process(pid, Signal::KILL).unwrap();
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
            &format!(
                "cat {}; read -r _",
                sandbox.write("idle", screen("claude", "idle")).display()
            ),
        );
        let tmux = Tmux::start(&sandbox);
        let panes: Vec<Pane> =
            (0..PANES).map(|_| tmux.new_window()).inspect(|pane| pane.enter("claude")).collect();
        sandbox.statuses_in(&tmux).tenter(&["daemon", "start"]).run().ok();
        sandbox.statuses().wait_for(&["finished"; PANES]);
        Self { sandbox, tmux, panes }
    }

    /// A stand-in for `agent` reports a prompt, and then shows the screen `ending` or dies.
    fn report_derived(&self, event: &str, agent: &str, prompt: &str, ending: Option<&str>) {
        let sandbox = &self.sandbox;
        sandbox.user_hook(&format!("{event}/mark.sh"), "touch \"$HOME/$1-$2\"");
        sandbox.write("running", screen(agent, "running"));
        sandbox.script(
            sandbox.bin.join(agent),
            &format!("cat running; tenter hook {agent} <prompt; read -r _"),
        );
        print_times(&format!("`{event}`"), "2 s", |round| {
            let (session, mut message) =
                (format!("{event}-{round}"), sandbox.payload(agent, prompt));
            message["session_id"] = session.clone().into();
            sandbox.write("prompt", message.to_string());
            let pane = self.tmux.new_window();
            let tty = pane.format("#{pane_tty}");
            pane.enter(agent);
            let is_ours = |row: &&Value| row["session"] == session && row["pane"] == pane.id;
            let pid =
                poll(|| sandbox.statuses().rows().iter().find(is_ours)?["pid"].as_u64()).unwrap();
            wait_for_another_phase(round);
            let start = Instant::now();
            match ending {
                Some(name) => write_to(&tty, &screen(agent, name)),
                None => kill(pid),
            }
            while !sandbox.home.join(format!("{event}-{session}")).exists() {
                assert!(start.elapsed() < PATIENCE, "{event} did not fire");
                std::thread::sleep(Duration::from_millis(2));
            }
            let took = start.elapsed();
            self.tmux.run(&["kill-pane", "-t", &pane.id]);
            took
        });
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
