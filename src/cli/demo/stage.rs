//! The demo's scratch home, in which made-up agents send real messages.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::cli::out;
use crate::config::Env;
use crate::os::standard_folders::HOME_VARIABLE;
use crate::os::{files, paths};

/// What it takes to find git and a shell, on Windows too.
const KEPT: [&str; 5] = ["PATH", "PATHEXT", "SystemRoot", "ProgramFiles", "TEMP"];

pub struct Stage {
    binary: PathBuf,
    pub home: PathBuf,
    variables: Vec<(&'static str, OsString)>,
    _folder: TempDir,
}

/// A session of one agent, in a project of its own.
#[derive(Clone, Copy)]
pub struct Actor {
    pub agent: &'static str,
    pub project: &'static str,
}

impl Stage {
    pub fn new(env: &Env) -> Result<Self> {
        let folder =
            TempDir::with_prefix("tenter-demo-").context("cannot make a scratch folder")?;
        let home = files::real_path(folder.path())?;
        let kept = KEPT.into_iter().filter_map(|name| Some((name, env.var_os(name)?)));
        let colour = out::has_colour().then(|| ("CLICOLOR_FORCE", "1".into()));
        let own = [(HOME_VARIABLE, home.clone().into()), ("TENTER_DAEMON", "0".into())];
        // The user's own tmux must not be found.
        let variables = kept.chain(colour).chain(own).chain([("TMUX_TMPDIR", home.clone().into())]);
        Ok(Self { binary: env.binary()?, variables: variables.collect(), home, _folder: folder })
    }

    pub fn write(&self, path: &str, text: &str) -> Result<()> {
        files::write_private(&self.home.join(path), text.as_bytes())
    }

    fn start(&self, folder: &str, args: &[&str], input: &str) -> Result<Child> {
        let mut command = Command::new(&self.binary);
        command.args(args).env_clear().envs(self.variables.clone());
        command.current_dir(self.home.join(folder)).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::piped()).spawn()?;
        child.stdin.take().context("no stdin")?.write_all(input.as_bytes())?;
        Ok(child)
    }

    /// What `tenter ARGS` prints in a project.
    pub fn tenter(&self, folder: &str, args: &[&str]) -> Result<String> {
        finish(self.start(folder, args, "")?)
    }

    /// Starts the hook of an event, as the actor's agent would.
    pub fn begin(&self, actor: Actor, event: &str, mut fields: Value) -> Result<Child> {
        let folder = self.home.join(actor.project);
        (fields["hook_event_name"], fields["session_id"]) = (json!(event), json!(actor.project));
        fields["cwd"] = json!(paths::text(&folder));
        self.start(actor.project, &["hook", actor.agent], &fields.to_string())
    }

    /// The same to its end. Returns the answer.
    pub fn send(&self, actor: Actor, event: &str, fields: Value) -> Result<Value> {
        Ok(finish(self.begin(actor, event, fields)?)?.parse().unwrap_or_default())
    }
}

pub fn finish(child: Child) -> Result<String> {
    let output = child.wait_with_output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "a command of the demo has failed: {}", errors.trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
