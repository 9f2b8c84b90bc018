//! The arguments and variables with which an event's scripts are called.

use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::job::Job;
use super::shorten::{self, MAX_ARGUMENT};
use super::{CHAIN_VARIABLE, Payload, claude_script, facts};
use crate::config::Env;
use crate::event::Tool;
use crate::hooks::tree::script::Script;
use crate::os::files;
use crate::os::real_paths::RealPaths;
use crate::shell;
use crate::text::{self, Names};

/// Names the file that holds the whole payload, for `tenter get`.
pub const PAYLOAD_VARIABLE: &str = "TENTER_PAYLOAD";
/// Those that only some events set, and that a nested hook must not inherit.
pub const OCCASIONAL: Names = "TENTER_TOOL TENTER_COMMAND TENTER_PATHS TENTER_VERDICT TENTER_REPLY TENTER_UNSURE \
    TENTER_ONLY_READS TENTER_MATCH TENTER_RUNS TENTER_READS TENTER_WRITES TENTER_DELETES";

#[derive(Debug, Serialize, Deserialize)]
pub struct Arguments {
    pub event: String,
    pub session: Option<String>,
    time: String,
    /// The folder where the session started.
    pub start: String,
    argument: String,
    variables: Vec<(String, String)>,
    /// Why a gate must not judge this call.
    unfit: Option<String>,
    /// The command and the paths are whole in the variables, but not in `$4`.
    is_argument_cut: bool,
}

impl Arguments {
    pub fn new(env: &Env, payload: &Payload) -> Self {
        let (argument, whole) = shorten::argument(payload);
        let session = payload.session.unwrap_or("none");
        let mut unfit = None;
        let mut variables = Vec::new();
        let mut set = |name: &str, value: &str| {
            if value.contains('\0') {
                unfit = Some("the call holds a NUL byte, which a script cannot be given");
            }
            if value.len() > MAX_ARGUMENT {
                unfit = Some("the command or its paths are over 128 KiB, more than a script can be given");
            }
            variables
                .push((name.to_owned(), value[..value.floor_char_boundary(MAX_ARGUMENT)].replace('\0', "")));
        };
        for prefix in ["TENTER", "SX"] {
            set(&format!("{prefix}_EVENT"), payload.event.name());
            set(&format!("{prefix}_SESSION_ID"), session);
            set(&format!("{prefix}_CWD"), &payload.start.to_string_lossy());
        }
        set("TENTER_AGENT", payload.agent.unwrap_or_default());
        set("TENTER_STATE_DIR", &state_dir(env, session).to_string_lossy());
        set("TENTER_PROJECT", &payload.project.to_string_lossy());
        if payload.is_rehearsal {
            set("TENTER_REHEARSAL", "1");
        }
        if let Some(verdict) = payload.verdict {
            set("TENTER_VERDICT", verdict);
        }
        if let Some(tool) = payload.tool() {
            set("TENTER_TOOL", tool.kind.name());
            set("TENTER_COMMAND", tool.command.as_deref().unwrap_or_default());
            set("TENTER_PATHS", &tool.paths.join("\n"));
            set(
                "TENTER_UNSURE",
                tool.facts
                    .as_ref()
                    .map_or(&tool.unsure, |facts| &facts.unsure)
                    .as_deref()
                    .unwrap_or_default(),
            );
            if let Some(places) = only_reads(tool, payload.project) {
                set("TENTER_ONLY_READS", &places);
            }
        }
        Self {
            event: payload.event.name().to_owned(),
            session: payload.session.map(|session| session.replace('\0', "")),
            time: payload.time.to_owned(),
            start: payload.start.to_string_lossy().into_owned(),
            argument,
            variables,
            unfit: unfit.map(str::to_owned),
            is_argument_cut: !whole,
        }
    }

    /// Why `gate` would judge only a part of this call.
    pub(super) fn unfit_for(&self, gate: &Script) -> Option<&str> {
        const FOURTH_ARGUMENT: [&str; 6] = ["$4", "${4", "argv", "ARGV", "$args", "param("];
        self.unfit.as_deref().or_else(|| {
            (self.is_argument_cut && !gate.options().hides_payload && gate.may_use(&FOURTH_ARGUMENT)).then_some(
                "as JSON the call is over 128 KiB, more than `$4` can hold; let the script use `tenter get` instead",
            )
        })
    }

    pub fn agent(&self) -> Option<&str> {
        self.variables.iter().find(|(name, _)| name == "TENTER_AGENT").map(|(_, agent)| agent.as_str())
    }

    pub(super) fn prepare(&self, env: &Env, job: &Job, command: &mut Command) {
        let script = job.script;
        if job.claude_input.is_some() {
            claude_script::prepare(env, job, command);
        } else {
            let session = self.session.as_deref().unwrap_or("none");
            let payload = if script.options().hides_payload { "{}" } else { &self.argument };
            command.args([self.event.as_str(), session, &self.time, payload]);
        }
        for name in OCCASIONAL.split(' ') {
            command.env_remove(name);
        }
        command.envs(self.variables.iter().chain(job.variables).map(|(name, value)| (name, value)));
        command.env("TENTER_HOOKS_DIR", &script.tree).env("SX_HOOKS_DIR", &script.tree);
        command.env(PAYLOAD_VARIABLE, job.payload.path()).env("PATH", env.path_with_self());
        command.env(
            CHAIN_VARIABLE,
            format!("{}{}:", env.var(CHAIN_VARIABLE).unwrap_or_default(), script.identity()),
        );
        if script.pinned {
            // A `__pycache__` beside a helper would be a change to the tree.
            command.env("PYTHONDONTWRITEBYTECODE", "1");
        }
        // A user's gate still judges a session whose folder was deleted.
        let workdir = script.workdir.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("/"));
        command.current_dir(workdir).env("PWD", workdir);
    }
}

/// If a shell line only reads: the real folders and files that it looks at, one a line.
fn only_reads(tool: &Tool, project: &Path) -> Option<String> {
    let line =
        tool.facts.as_ref().filter(|facts| facts.is_as_given && !tool.has_unseen_paths)?.line.as_ref()?;
    let (folders, real) =
        (line.invocations.iter().map(|command| command.folder.as_deref()), RealPaths::default());
    let folders: Vec<&Path> = folders.collect::<Option<_>>().filter(|_| line.only_reads)?;
    let files = tool.paths.iter().chain(&tool.cut_paths).chain(tool.reads.all()).map(Path::new);
    let places = folders.into_iter().chain(files).filter(|path| !shell::is_stream(path)).unique();
    let places = places.map(|path| real.of(path).to_string_lossy().replace(['\n', '\0'], "?")).collect();
    Some(facts::fitting(places, facts::MAX_BYTES, project).listed.join("\n"))
}

/// Made if it can be: a script that needs it finds out for itself.
pub fn state_dir(env: &Env, session: &str) -> PathBuf {
    let Some(state) = env.scratch.as_deref().or(env.state_dir().ok()) else { return PathBuf::new() };
    let folder = state.join("sessions").join(text::safe_name(session).as_ref()).join("scratch");
    let _ = files::private_dir(&folder);
    folder
}
