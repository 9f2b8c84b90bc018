//! The scratch home and project in which an agent runs, with the model that it talks to.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::plan::Plan;
use crate::adapter::Agent;
use crate::config::{Env, SELF_NAME};
use crate::model::{Model, Server};
use crate::os::child::{self, Child, Exit};
use crate::os::lifeline::Lifeline;
use crate::os::process::{self, Process};
use crate::os::{files, paths, wait};
use crate::problem::Problem;
use crate::text::{self, Names};

/// Some agents take half a minute to start in a new home.
const LIMIT: Duration = Duration::from_mins(2);
/// What a program needs of the user's environment to start, and to find a shell.
const PASSED: Names = "SHELL USER LOGNAME LANG LD_LIBRARY_PATH NIX_LD NIX_LD_LIBRARY_PATH \
    SystemRoot SystemDrive windir ComSpec PATHEXT ProgramFiles ProgramData PSModulePath";
/// Their shims find a program through the user's home, and may load the user's variables.
const VERSION_MANAGERS: [&str; 5] = ["mise", "asdf", "volta", "nodenv", "pyenv"];

/// The user has pressed Ctrl-C.
#[derive(Debug, thiserror::Error)]
#[error("the proof was interrupted")]
pub struct Interrupted;

/// Dropping it ends all that was started in it, and removes it.
pub struct Stage {
    root: PathBuf,
    /// The agent's own, in the scratch home.
    pub folder: PathBuf,
    pub project: PathBuf,
    /// Tenter's tree and state there.
    pub hooks: PathBuf,
    pub state: PathBuf,
    pub program: PathBuf,
    variables: BTreeMap<String, OsString>,
    server: Server,
    heard: Arc<Mutex<String>>,
}

pub struct Ran {
    pub exit: Exit,
    pub printed: String,
}

impl Stage {
    pub fn new(env: &Env, agent: &Agent, plan: &Plan) -> Result<Self> {
        let (program, path) = programs(env, agent)?;
        let scratch = tempfile::TempDir::with_prefix("tenter-proof-");
        let scratch = scratch.context("cannot make a scratch folder")?;
        let root = files::real_path(scratch.path())?;
        let [home, project, temp] = ["home", "project", "tmp"].map(|name| root.join(name));
        let heard = Arc::new(Mutex::new(String::new()));
        let log = heard.clone();
        let hear = Box::new(move |request: &serde_json::Value| {
            *log.lock().unwrap_or_else(PoisonError::into_inner) += &request.to_string();
        });
        let server = Model { folder: project.clone(), hear, awaits: |_| {} }.start(0)?;
        let [config, local] = if cfg!(windows) {
            ["AppData/Roaming", "AppData/Local"]
        } else {
            [".config", ".local/state"]
        }
        .map(|name| home.join(name));
        let mut stage = Self {
            folder: home.join(&plan.folder),
            hooks: config.join(SELF_NAME).join("hooks"),
            state: local.join(SELF_NAME),
            variables: BTreeMap::new(),
            root,
            project,
            program,
            server,
            heard,
        };
        _ = scratch.keep();
        // A repository ends an agent's search for settings in the folders above.
        for folder in [
            &stage.folder,
            &temp,
            &stage.project.join(".git/objects"),
            &stage.project.join(".git/refs"),
        ] {
            files::private_dir(folder)?;
        }
        fs::write(stage.project.join(".git/HEAD"), "ref: refs/heads/main\n")?;

        let passed = PASSED.split_whitespace().chain(plan.passes.split_whitespace());
        let mut variables: BTreeMap<_, _> =
            passed.filter_map(|name| Some((name.to_owned(), env.var_os(name)?))).collect();
        let mut set = |names: Names, value: OsString| {
            variables.extend(names.split(' ').map(|name| (name.to_owned(), value.clone())));
        };
        let native = |path: &Path| path.components().collect::<PathBuf>().into_os_string();
        set("PATH", path);
        set("HOME USERPROFILE", native(&home));
        set("TMPDIR TEMP TMP XDG_RUNTIME_DIR", native(&temp));
        set("APPDATA", native(&config));
        set("LOCALAPPDATA", native(&local));
        // What an agent would send elsewhere, such as telemetry, goes to the model, which refuses it.
        set(
            "HTTP_PROXY HTTPS_PROXY http_proxy https_proxy",
            stage.fill("{url}", str::to_owned).into(),
        );
        set("NO_PROXY no_proxy", "127.0.0.1".into());
        set("NODE_USE_ENV_PROXY DO_NOT_TRACK NO_COLOR", "1".into());
        set("TENTER_DAEMON", "0".into());
        for (name, value) in &plan.variables {
            variables.insert(name.clone(), stage.fill(value, str::to_owned).into());
        }
        stage.variables = variables;
        Ok(stage)
    }

    /// Fills in the blanks of a plan.
    pub fn fill(&self, text: &str, quote: impl Fn(&str) -> String) -> String {
        let native = |path: &Path| quote(&path.components().collect::<PathBuf>().to_string_lossy());
        text.replace("{url}", &format!("http://127.0.0.1:{}", self.server.port))
            .replace("{folder}", &native(&self.folder))
            .replace("{project}", &native(&self.project))
    }

    /// Whether a request to the model has held `text`, which must need no escapes in JSON.
    pub fn model_saw(&self, text: &str) -> bool {
        self.heard.lock().unwrap_or_else(PoisonError::into_inner).contains(text)
    }

    /// Runs a program to its end. `goes_on` is asked several times a second.
    pub fn run(
        &self,
        program: &Path,
        args: &[&str],
        goes_on: &(dyn Fn() -> bool + Sync),
    ) -> Result<Ran> {
        let mut command = Command::new(program);
        command.args(args).env_clear().envs(&self.variables).env("PWD", &self.project);
        let mut lifeline = Lifeline::new()?;
        let mut child = Child::start(command.current_dir(&self.project).stdin(Stdio::null()))
            .with_context(|| format!("cannot start {}", program.display()))?;
        lifeline.tie(&child);
        let (kill, has_ended, mut printed) = (child.killer(), AtomicBool::new(false), Vec::new());
        let exit = std::thread::scope(|scope| {
            scope.spawn(|| {
                let is_over = || (has_ended.load(Ordering::Relaxed) || !goes_on()).then_some(());
                wait::until(Duration::MAX, Duration::from_millis(50), is_over);
                kill();
            });
            let exit = child.wait(LIMIT, &mut |_, bytes| {
                printed.extend_from_slice(bytes);
                printed.drain(..printed.len().saturating_sub(16 << 10));
            });
            has_ended.store(true, Ordering::Relaxed);
            exit
        });
        ensure!(goes_on(), Interrupted);
        let printed = text::decode(&printed).replace(&paths::text(&self.root), "SCRATCH");
        Ok(Ran { exit: exit?, printed })
    }

    /// What has left its agent's process group, and so was taken in by a process further up.
    fn strays(&self) -> Vec<Process> {
        let own = Process::of(std::process::id()).into_iter().flat_map(Process::lineage);
        let adopters = own.chain(Process::of(1)).unique_by(|process| process.id);
        let is_ours = |process: &Process| {
            let is_inside = |path: &Path| path.starts_with(&self.root);
            let variables = Process::variables(process.id.pid);
            variables.iter().any(|(name, value)| name == "HOME" && is_inside(value.as_ref()))
        };
        adopters.flat_map(|adopter| adopter.children()).filter(is_ours).collect()
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        // One that is killed leaves its own children, and on Windows it lets go of its files late.
        wait::until(Duration::from_secs(10), Duration::from_millis(50), || {
            let strays = self.strays();
            for stray in &strays {
                process::kill(stray.id);
            }
            strays.is_empty().then(|| files::if_present(fs::remove_dir_all(&self.root)).ok())?
        });
    }
}

/// The agent's program, and a `PATH` on which it finds its runtime without the user's home.
fn programs(env: &Env, agent: &Agent) -> Result<(PathBuf, OsString)> {
    let behind_a_shim = |name: &str| {
        let shim = env.which(name)?;
        let [folder, above] = [1, 2].map(|up| shim.ancestors().nth(up)?.file_name()?.to_str());
        let manager = above?.trim_start_matches('.').to_lowercase();
        let is_shim =
            VERSION_MANAGERS.contains(&manager.as_str()) && text::lists("shims bin", folder?);
        let mut ask = Command::new(env.which(&manager).filter(|_| is_shim)?);
        let told = child::output(ask.args(["which", name]).stdin(Stdio::null()), LIMIT)?;
        Some(PathBuf::from(told.stdout.trim())).filter(|path| path.is_file())
    };
    let found = [agent.program, "node", "bun"].map(behind_a_shim);
    let program = found[0].clone().or_else(|| env.which(agent.program));
    let missing = || Problem::new(format!("`{}` is not on PATH", agent.program), "install it");
    let folders = found.iter().flatten().filter_map(|path| path.parent().map(Path::to_owned));
    let path = env.var_os("PATH").unwrap_or_default();
    Ok((
        program.ok_or_else(missing)?,
        std::env::join_paths(folders.chain(std::env::split_paths(&path)))?,
    ))
}
