use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde_json::Value;
use tempfile::TempDir;

use super::out::{self, BAD, BOLD, DIM, GOOD, PLAIN, paint};
use crate::config::Env;
use crate::os::standard_folders::HOME_VARIABLE;
use crate::os::{files, paths, wait};

/// What Claude Code sent its hooks in one session, with this in place of the project's path.
const RECORDING: &str = include_str!("session.jsonl");
const RECORDED_PROJECT: &str = "/home/user/project";
const SCRIPTS: [(&str, &str, &str); 2] = [
    ("tool_use/shell", "sync-no-force-push.sh", include_str!("sync-no-force-push.sh")),
    ("agent_complete", "announce.sh", include_str!("announce.sh")),
];

/// Watch hooks allow and block calls, in a scratch project with no agent and nothing of yours
/// touched
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter demo")]
pub struct Args {}

struct Stage {
    binary: PathBuf,
    home: PathBuf,
    project: PathBuf,
    /// What Windows needs of the user's environment to find and start a shell.
    system: Vec<(&'static str, OsString)>,
}

pub fn run(env: &Env) -> Result<()> {
    let scratch = TempDir::with_prefix("tenter-demo-").context("cannot make a scratch folder")?;
    let home = files::real_path(scratch.path())?;
    let needed = ["PATH", "PATHEXT", "SystemRoot", "ProgramFiles", "TEMP"];
    let needed = needed.into_iter().filter(|_| cfg!(windows));
    let system = needed.filter_map(|name| Some((name, env.var_os(name)?))).collect();
    let stage = Stage { binary: env.binary()?, project: home.join("project"), home, system };
    std::fs::create_dir_all(stage.project.join(".git"))?;

    out::styled(BOLD, "1. A scratch project gets two scripts");
    for (event, name, source) in SCRIPTS {
        std::fs::write(stage.home.join(name), source)?;
        stage.tenter(&["install", event, &stage.home.join(name).to_string_lossy()], "")?;
        say!("\n   .tenter/hooks/{event}/{name}");
        out::indented("     ", DIM, source);
    }

    say!("\n{}", paint(BOLD, "2. A recording of a Claude Code session goes through `tenter hook`"));
    say!("   {}\n", paint(DIM, "No agent is running. The scripts and the answers are real."));
    let project = Value::from(paths::text(&stage.project)).to_string();
    for line in RECORDING.lines() {
        let message = line.replace(RECORDED_PROJECT, project.trim_matches('"'));
        let answer = stage.tenter(&["hook", "claude"], &message)?;
        narrate(
            &serde_json::from_str(&message)?,
            &serde_json::from_str(&answer).unwrap_or_default(),
        );
    }

    say!("\n{}\n", paint(BOLD, "3. `tenter logs` shows every run"));
    out::indented("   ", PLAIN, &stage.finished_log()?);
    say!("\nThe scratch project is removed. For your own: `tenter connect`, then `tenter init`.");
    Ok(())
}

fn narrate(message: &Value, answer: &Value) {
    match message["hook_event_name"].as_str().unwrap_or_default() {
        "PreToolUse" => {
            let command = message["tool_input"]["command"].as_str().unwrap_or_default();
            match answer["hookSpecificOutput"]["permissionDecisionReason"].as_str() {
                Some(reason) => say!(
                    "   {}  $ {command}\n            the model reads: {reason}",
                    paint(BAD.bold(), "blocked")
                ),
                None => say!("   {}  $ {command}", paint(GOOD.bold(), "allowed")),
            }
        }
        "Stop" => say!("   {}", paint(DIM, "the turn ends")),
        _ => {}
    }
}

impl Stage {
    fn tenter(&self, args: &[&str], input: &str) -> Result<String> {
        let mut command = Command::new(&self.binary);
        command.args(args).env_clear().env(HOME_VARIABLE, &self.home);
        command.envs([("PATH", "/usr/bin:/bin"), ("TENTER_DAEMON", "0")]).envs(self.system.clone());
        let mut child = command
            .current_dir(&self.project)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        child.stdin.take().context("no stdin")?.write_all(input.as_bytes())?;
        let output = child.wait_with_output()?;
        ensure!(output.status.success(), "`tenter {}` failed in the scratch project", args[0]);
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// The log, once the async script has ended for each turn.
    fn finished_log(&self) -> Result<String> {
        let turns = RECORDING.matches(r#""hook_event_name":"Stop""#).count();
        let ends = |log: &str| {
            log.lines().filter(|line| line.contains(" async ") && line.contains(" end: ")).count()
        };
        let finished = || self.tenter(&["logs"], "").ok().filter(|log| ends(log) >= turns);
        let log = wait::until(Duration::from_secs(30), Duration::from_millis(10), finished);
        let log = log.context("the async script did not finish")?;
        Ok(log.lines().filter(|line| !line.contains(" start: ")).join("\n"))
    }
}
