//! What the relay costs beside a bare pty. `scripts/bench` runs this.
#![expect(clippy::disallowed_methods, clippy::print_stdout, reason = "a program of its own")]

#[path = "../tests/support/mod.rs"]
mod support;

use std::fs::{self, File};
use std::io::{Read, Write};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::pty::{self, OpenptFlags};
use serde_json::json;
use support::Sandbox;
use support::sandbox::repository;

const ROUNDS: usize = 7;
const KEYS: usize = 500;
const MEGABYTES: usize = 100;
const WAYS: [&[&str]; 2] = [&["pi"], &["tenter", "run", "--typed", "pi"]];

fn main() {
    let sandbox = Sandbox::new();
    fs::remove_file(sandbox.bin.join("tenter")).unwrap();
    sandbox.link("tenter", std::env::var_os("BENCH_STATIC").expect("scripts/bench sets it"));
    let agent = |body: &str| sandbox.script(sandbox.bin.join("pi"), body);
    println!(
        "\n| through a pty | bare | under the relay | target | measured |\n|---|---|---|---|---|"
    );

    agent("stty raw -echo; printf .; exec cat");
    let [bare, relayed] = WAYS.map(|words| echo_of_a_key(&sandbox, words));
    let more = relayed.saturating_sub(bare);
    println!(
        "| a key and its echo | {bare:.0?} | {relayed:.0?} | under 1 ms more | {more:.0?} more |"
    );

    agent(":");
    let [bare, relayed] = whole_runs(&sandbox);
    let more = relayed.saturating_sub(bare);
    println!("| an agent's start and end | {bare:.1?} | {relayed:.1?} | | {more:.1?} more |");

    let changes = ["log", "-p", "-n", "200", "--color=always"];
    let changes = sandbox.command("git").cwd(repository("")).args(changes).run().ok().stdout;
    let picture = format!("\x1b_Gm=1;{}\x1b\\", "iVBO".repeat(1024));
    agent("exec cat output");
    for (name, part) in [("coloured text", changes), ("pictures", picture)] {
        let output = part.bytes().cycle().take(MEGABYTES * 1_000_000);
        sandbox.write("output", output.collect::<Vec<_>>());
        let [bare, relayed] = whole_runs(&sandbox);
        let ratio = relayed.div_duration_f64(bare);
        println!("| {MEGABYTES} MB of {name} | {bare:.2?} | {relayed:.2?} | 1.5 | {ratio:.2} |");
    }
    through_an_editor(&sandbox);
}

/// The agent is `cat`, so each message crosses the relay twice.
fn through_an_editor(sandbox: &Sandbox) {
    println!("\n| to an agent and back, in ACP | bare | under the relay |\n|---|---|---|");
    sandbox.script(sandbox.bin.join("gemini"), "exec cat");
    let ways: [&[&str]; 2] = [&["gemini"], &["tenter", "run", "--typed", "gemini", "--acp"]];
    for (name, bytes) in [("a word", 5), ("30 kB", 30_000)] {
        let update =
            json!({"sessionUpdate": "agent_message_chunk", "content": {"text": "x".repeat(bytes)}});
        let line =
            format!("{}\n", json!({"method": "session/update", "params": {"update": update}}));
        let [bare, relayed] = ways.map(|words| {
            let mut command = sandbox.command(words[0]).args(&words[1..]).into_command();
            let mut agent = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            let (mut input, mut output) = agent.stdin.take().zip(agent.stdout.take()).unwrap();
            let mut echo = vec![0; line.len()];
            let send = |_| {
                let start = Instant::now();
                input
                    .write_all(line.as_bytes())
                    .and_then(|()| output.read_exact(&mut echo))
                    .unwrap();
                start.elapsed()
            };
            let time = median((0..KEYS).map(send).collect());
            drop(input);
            agent.wait().unwrap();
            time
        });
        println!("| {name} | {bare:.0?} | {relayed:.0?} |");
    }
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

fn on_a_pty(sandbox: &Sandbox, words: &[&str]) -> (File, Child) {
    let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    pty::unlockpt(&master).unwrap();
    let name = pty::ptsname(&master, Vec::new()).unwrap().into_string().unwrap();
    let slave = || File::options().read(true).write(true).open(&name).unwrap();
    let mut command = sandbox.command("setsid").arg("--ctty").args(words).into_command();
    (master.into(), command.stdin(slave()).stdout(slave()).stderr(slave()).spawn().unwrap())
}

fn echo_of_a_key(sandbox: &Sandbox, words: &[&str]) -> Duration {
    let (mut terminal, mut child) = on_a_pty(sandbox, words);
    terminal.read_exact(&mut [0]).unwrap();
    let press = |_| {
        // At a typist's pace, each process has gone to sleep before the next key.
        std::thread::sleep(Duration::from_millis(10));
        let start = Instant::now();
        terminal.write_all(b"k").and_then(|()| terminal.read_exact(&mut [0])).unwrap();
        start.elapsed()
    };
    let times = (0..KEYS).map(press).collect();
    child.kill().and_then(|()| child.wait()).unwrap();
    median(times)
}

/// Bare and relayed, in turns.
fn whole_runs(sandbox: &Sandbox) -> [Duration; 2] {
    let mut buffer = vec![0; 64 << 10];
    let mut run = |words| {
        let start = Instant::now();
        let (mut terminal, mut child) = on_a_pty(sandbox, words);
        while terminal.read(&mut buffer).is_ok_and(|length| length > 0) {}
        assert!(child.wait().unwrap().success());
        start.elapsed()
    };
    let (bare, relayed) = (0..ROUNDS).map(|_| (run(WAYS[0]), run(WAYS[1]))).unzip();
    [median(bare), median(relayed)]
}
