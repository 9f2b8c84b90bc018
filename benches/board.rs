//! How soon the board and `status` show 200 sessions, with the daemon up. `scripts/bench` runs
//! this.
//!
//! It measures the binary that `BENCH_STATIC` names, else the one that cargo has built.
#![expect(clippy::disallowed_methods, clippy::print_stdout, reason = "a program of its own")]

#[path = "../tests/support/mod.rs"]
mod support;

use std::fs::File;
use std::io::Read;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};
use serde_json::json;
use support::Sandbox;

const SESSIONS: usize = 200;
const WARM_UP: usize = 3;
const ROUNDS: usize = 100;

fn main() {
    let sandbox = Sandbox::new();
    if let Some(binary) = std::env::var_os("BENCH_STATIC") {
        std::fs::remove_file(sandbox.bin.join("tenter")).unwrap();
        sandbox
            .link("tenter", std::fs::canonicalize(binary).expect("the binary to measure exists"));
    }
    add_sessions(&sandbox);
    let _daemon = sandbox.tenter_with(&["daemon", "run", "--linger", "3600"]).spawn();
    let records = sandbox.home.join(".local/state/tenter/records");
    support::wait_for("the daemon to announce every change", || {
        let files = std::fs::read_dir(&records).unwrap().map(|entry| entry.unwrap().path());
        let mut current =
            files.filter(|path| path.extension().is_some_and(|ending| ending == "json"));
        current.all(|path| sandbox.read(path).contains(r#""changes":[]"#))
    });
    assert_eq!(sandbox.statuses().rows().len(), SESSIONS);

    let tenter = |args: &[&str]| sandbox.tenter_with(args).into_command();
    let runners: [(&str, &dyn Fn() -> Duration); 5] = [
        ("/bin/true", &|| until_exit(sandbox.command("/bin/true").into_command())),
        ("tenter status", &|| until_exit(tenter(&["status"]))),
        ("tenter status --json", &|| until_exit(tenter(&["status", "--json"]))),
        ("tenter status --format tmux", &|| until_exit(tenter(&["status", "--format", "tmux"]))),
        ("tenter board", &|| until_first_frame(tenter(&["board"]))),
    ];
    let mut times = runners.map(|_| Vec::new());
    for round in 0..WARM_UP + ROUNDS {
        // Each takes each place in the order as often as the others.
        for place in (0..runners.len()).map(|place| (place + round) % runners.len()) {
            let took = runners[place].1();
            times[place].extend((round >= WARM_UP).then_some(took.as_secs_f64() * 1000.0));
        }
    }
    let medians = times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    });
    println!(
        "\n| {SESSIONS} sessions | median of {ROUNDS} | times `/bin/true` | goal |\n\
         |---|---|---|---|"
    );
    for ((name, _), median) in runners.iter().zip(medians) {
        let verdict = |holds| if holds { "met" } else { "**missed**" };
        let goal = match *name {
            "/bin/true" => String::new(),
            "tenter board" => format!("first frame within 50 ms: {}", verdict(median <= 50.0)),
            _ => format!("within 10 times: {}", verdict(median <= 10.0 * medians[0])),
        };
        println!("| `{name}` | {median:.2} ms | {:.1} | {goal} |", median / medians[0]);
    }
}

/// Each in a repository of its own: working, asking or finished.
fn add_sessions(sandbox: &Sandbox) {
    sandbox.write(sandbox.home.join(".config/tenter/config.toml"), "[alerts]\nchannel = 'none'\n");
    for number in 0..SESSIONS {
        let folder = format!("project-{number}");
        sandbox.stage_branch(&folder, "main");
        for name in
            ["UserPromptSubmit", ["PreToolUse-Bash", "PermissionRequest-Bash", "Stop"][number % 3]]
        {
            let mut message = sandbox.payload("claude", name);
            (message["session_id"], message["cwd"]) =
                (json!(folder), json!(sandbox.root.join(&folder)));
            sandbox.hook("claude", &message).ok();
        }
    }
}

fn until_exit(mut command: Command) -> Duration {
    let start = Instant::now();
    let output = command.stdin(Stdio::null()).stderr(Stdio::null()).output().unwrap();
    assert!(output.status.success());
    start.elapsed()
}

/// From the start until the last line of a frame with sessions in it has reached the terminal.
fn until_first_frame(mut command: Command) -> Duration {
    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
    let name = ptsname(&master, Vec::new()).unwrap().into_string().unwrap();
    let twin = File::options().read(true).write(true).open(name).unwrap();
    tcsetwinsize(&twin, Winsize { ws_row: 50, ws_col: 160, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
    command.stdin(twin.try_clone().unwrap()).stdout(twin);
    // SAFETY: `setsid` is safe between fork and exec. It keeps the board off the tester's own
    // terminal.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(&mut command, || {
            Ok(rustix::process::setsid().map(drop)?)
        })
    };
    let (mut terminal, mut drawn, mut buffer) =
        (File::from(master), String::new(), vec![0; 64 << 10]);

    let start = Instant::now();
    let mut board = command.spawn().unwrap();
    drop(command);
    while !drawn.contains("keys") {
        let length =
            terminal.read(&mut buffer).ok().filter(|length| *length > 0).expect("the board draws");
        drawn += &String::from_utf8_lossy(&buffer[..length]);
    }
    let took = start.elapsed();

    board.kill().and_then(|()| board.wait()).unwrap();
    assert!(drawn.contains("project-"));
    took
}
