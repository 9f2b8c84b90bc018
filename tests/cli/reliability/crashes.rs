//! `kill -9` at random moments: 100 times for each of five programs.

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::scene::{note, refuse};
use crate::support::sandbox::Run;
use crate::support::{Sandbox, wait_for};

const KILLS: usize = 100;
const PAGE: usize = 4096;

/// Picks moments within a program's lifetime, which it learns as it goes.
struct Killer {
    random: TestRng,
    lifetime: Duration,
    kills: usize,
}

impl Killer {
    fn new() -> Self {
        Self {
            random: TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]),
            lifetime: Duration::from_millis(5),
            kills: 0,
        }
    }

    fn pause(&mut self) {
        std::thread::sleep(self.lifetime.mul_f64(self.random.random()));
    }

    /// Aims later after a hit and sooner after a miss, so that the moments reach the very end.
    fn learn(&mut self, hit: bool) {
        self.kills += usize::from(hit);
        self.lifetime =
            self.lifetime.mul_f64(if hit { 1.05 } else { 0.85 }).min(Duration::from_millis(200));
    }

    /// What it printed, and whether it was killed.
    fn run(&mut self, run: Run, stdin: impl Into<Stdio>) -> (String, bool) {
        let mut child = run
            .into_command()
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        self.pause();
        child.kill().unwrap();
        let output = child.wait_with_output().unwrap();
        let hit = output.status.signal().is_some();
        self.learn(hit);
        (String::from_utf8(output.stdout).unwrap(), hit)
    }

    fn signal(&mut self, pid: u32) {
        self.pause();
        let hit = kill_process(Pid::from_raw(pid.cast_signed()).unwrap(), Signal::KILL).is_ok();
        self.learn(hit);
    }
}

#[track_caller]
fn assert_state_is_sound(sandbox: &Sandbox) {
    for path in sandbox.shell("find ~/.local/state -name '*.json' -o -name '*lock'").lines() {
        if path.ends_with("lock") {
            wait_for(path, || tenter::os::files::try_lock(&File::open(path).unwrap()).is_ok());
        } else {
            serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap();
        }
    }
    sandbox.tenter(&["why"]).ok();
    for file in fs::read_dir(sandbox.state("damaged")).into_iter().flatten() {
        let path = file.unwrap().path();
        assert!(path.ends_with("journal.jsonl"), "{}: {}", path.display(), sandbox.read(&path));
    }
    // A kill can cut an append, but only at the end of a page. The next line then starts right
    // there.
    for name in ["journal/before.jsonl", "journal/now.jsonl"] {
        let journal = fs::read(sandbox.state(name)).unwrap_or_default();
        let starts = |at: &usize| journal[*at..].starts_with(b"{\"v\":");
        let mut start = 0;
        for end in (1..journal.len()).filter(starts).chain([journal.len()]) {
            let line = &journal[std::mem::replace(&mut start, end)..end];
            let is_whole = line.is_empty() || serde_json::from_slice::<Value>(line).is_ok();
            assert!(
                is_whole || end % PAGE == 0,
                "{name} at {end}: {}",
                String::from_utf8_lossy(line)
            );
        }
    }
}

#[test]
fn a_killed_hook_passes_no_gate() {
    let (sandbox, mut killer) = (Sandbox::with_live_tree(), Killer::new());
    sandbox.project_hook("session_start/sync-a.sh", &refuse("held"));
    sandbox.project_hook("session_start/b.sh", &note("passed"));
    for round in 0.. {
        let session = format!("s{}", round / 4);
        let event = ["SessionStart", "UserPromptSubmit"][round % 2];
        let message = json!({"session_id": session, "cwd": sandbox.project,
            "hook_event_name": event, "source": "startup"});
        let stdin = File::open(sandbox.write("../message", message.to_string())).unwrap();
        let (answer, was_hit) = killer.run(sandbox.tenter_with(&["hook", "claude"]), stdin);
        assert!(answer.contains("held") || (was_hit && answer.is_empty()), "{answer}");
        sandbox
            .claude_sends("UserPromptSubmit", json!({"session_id": session}))
            .assert_blocks("held");
        if killer.kills == KILLS {
            break;
        }
    }
    assert_state_is_sound(&sandbox);
    assert!(sandbox.notes().is_empty());
}

#[test]
fn a_killed_supervisor_harms_no_later_event() {
    let (sandbox, mut killer) = (Sandbox::with_live_tree(), Killer::new());
    sandbox.project_hook("tool_use/edit/sync-a.sh", &refuse("no"));
    // The first script names its supervisor and keeps it alive, while the others start and print.
    sandbox.project_hook(
        "tool_use/shell/a.sh",
        &format!("{}; while kill -0 $PPID; do echo alive; sleep 0.05; done", note("$PPID")),
    );
    for name in ["b", "c", "d"] {
        sandbox.project_hook(&format!("tool_use/shell/{name}.sh"), "seq 20");
    }
    while killer.kills < KILLS {
        sandbox.before_command("ls").assert_silent();
        killer.lifetime = Duration::from_millis(5);
        killer.signal(sandbox.noted_process());
        sandbox.before_file_tool("Write", "a").assert_blocks("no");
    }
    assert_state_is_sound(&sandbox);
    let entries = sandbox.tenter(&["logs", "--json", "-n", "100000"]).ok().stdout;
    assert!(
        entries.lines().count() > KILLS
            && entries.lines().all(|line| line.contains(r#""event":"tool_use""#))
    );
}

#[test]
fn a_killed_connect_or_disconnect_leaves_each_config_old_or_new() {
    let (sandbox, mut killer) = (Sandbox::new(), Killer::new());
    let files = [
        (".codex/hooks.json", "{ \"hooks\": { } }"),
        (".codex/config.toml", "# mine\n"),
        (".hermes/config.yaml", "a: 1\n"),
    ];
    let old = files.map(|(file, text)| sandbox.read(sandbox.write(sandbox.home.join(file), text)));
    let read = || files.map(|(file, _)| sandbox.read(sandbox.home.join(file)));
    let command = |name| sandbox.tenter_with(&[name, "codex", "hermes"]);
    command("connect").run().ok();
    let new = read();
    while killer.kills < KILLS {
        for (name, goal) in [("disconnect", &old), ("connect", &new)] {
            killer.run(command(name), Stdio::null());
            for (index, text) in read().into_iter().enumerate() {
                assert!(text == old[index] || text == new[index], "{text}");
            }
            command(name).run().ok();
            assert_eq!(&read(), goal);
        }
    }
    assert_state_is_sound(&sandbox);
    assert_eq!(sandbox.shell("find ~/.codex ~/.hermes -name '.tenter*'"), "");
}

#[test]
fn a_killed_trust_leaves_the_old_approval_or_the_new() {
    let (sandbox, mut killer) = (Sandbox::new(), Killer::new());
    let write =
        |version: usize| sandbox.project_hook("tool_use/sync-a.sh", &refuse(&version.to_string()));
    let mut approved = 0;
    write(approved);
    sandbox.tenter(&["trust"]).ok();
    for version in 1.. {
        write(version);
        let (_, was_hit) = killer.run(sandbox.tenter_with(&["trust"]), Stdio::null());
        // With the tree changed once more, only a stored copy can run.
        write(usize::MAX);
        let running: usize = sandbox
            .before_command("ls")
            .reason()
            .strip_prefix("sync-a.sh: ")
            .unwrap()
            .parse()
            .unwrap();
        assert!(
            running == version || (was_hit && running == approved),
            "{running} after {approved} and {version}"
        );
        approved = running;
        if killer.kills == KILLS {
            break;
        }
    }
    assert_state_is_sound(&sandbox);
}

#[test]
fn a_killed_daemon_loses_no_status_and_the_next_one_starts() {
    let (sandbox, mut killer) = (Sandbox::with_live_tree(), Killer::new());
    sandbox.write(
        sandbox.home.join(".config/tenter/config.toml"),
        "[alerts]\nchannel = 'none'\ndelay = 0\n",
    );
    sandbox.project_hook("tool_use/sync-a.sh", &refuse("no"));
    sandbox.project_hook("status_change/a.sh", "");
    while killer.kills < KILLS {
        // These leave it changes to announce, which takes locks and rewrites the record.
        sandbox.at_prompt().assert_silent();
        sandbox.before_command("ls").assert_blocks("no");
        sandbox.at_stop().assert_silent();
        killer.lifetime = Duration::from_millis(40);
        assert!(
            killer.run(sandbox.tenter_with(&["daemon", "run"]), Stdio::null()).1,
            "the daemon ended by itself"
        );
        assert_eq!(sandbox.tenter(&["why", "--json"]).ok().json()["session"]["reason"], "finished");
    }
    assert_state_is_sound(&sandbox);
    sandbox.tenter(&["daemon", "start"]).ok();
    assert_eq!(sandbox.tenter(&["status", "--json"]).ok().json()[0]["reason"], "finished");
}
