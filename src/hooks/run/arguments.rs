//! The arguments and variables with which an event's scripts are called.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::command_line::{CommandLine, harmless_to_cmd};
use super::job::Job;
use super::{CHAIN_VARIABLE, Payload, claude_script, shorten};
use crate::config::Env;
use crate::event::Tool;
use crate::facts::call;
use crate::facts::secrets::{self, Secrets};
use crate::hooks::tree::launcher;
use crate::hooks::tree::script::Script;
use crate::os::real_paths::RealPaths;
use crate::os::{files, paths, spawn};
use crate::text::{self, Names};

/// Names the file that holds the whole payload, for `tenter get`.
pub const PAYLOAD_VARIABLE: &str = "TENTER_PAYLOAD";
/// Those that only some events set, and that a nested hook must not inherit.
pub const OCCASIONAL: Names = "TENTER_TOOL TENTER_COMMAND TENTER_PATHS TENTER_VERDICT \
    TENTER_REPLY TENTER_UNSURE TENTER_NAMES_SECRET TENTER_ONLY_READS TENTER_MATCH TENTER_RUNS \
    TENTER_READS TENTER_WRITES TENTER_DELETES TENTER_LOSES";

#[derive(Debug, Serialize, Deserialize)]
pub struct Arguments {
    pub event: String,
    pub session: Option<String>,
    time: String,
    /// The folder where the session started.
    pub start: String,
    /// `$4` for each kind of command line, and whether the command and the paths in it are whole.
    fourth: Vec<(CommandLine, String, bool)>,
    variables: Vec<(String, String)>,
    /// Why a gate must not judge this call.
    unfit: Option<String>,
    pub secrets: Arc<Secrets>,
}

impl Arguments {
    pub fn new(env: &Env, payload: &Payload) -> Self {
        let fourth = CommandLine::ALL.iter().map(|line| {
            let (argument, is_whole) = shorten::argument(payload, *line);
            (*line, argument, is_whole)
        });
        let widest = CommandLine::ALL[0];
        let session = payload.session.unwrap_or("none");
        let mut unfit = None;
        let mut variables = Vec::new();
        let mut set = |name: &str, value: &str| {
            if value.contains('\0') {
                unfit =
                    Some("the call holds a NUL byte, which a script cannot be given".to_owned());
            }
            if value.len() > widest.max_bytes() {
                unfit = Some(format!(
                    "the command or its paths are over {}, more than a script can be given",
                    widest.limit()
                ));
            }
            variables.push((
                name.to_owned(),
                value[..value.floor_char_boundary(widest.max_bytes())].replace('\0', ""),
            ));
        };
        for prefix in ["TENTER", "SX"] {
            set(&format!("{prefix}_EVENT"), payload.event.name());
            set(&format!("{prefix}_SESSION_ID"), session);
            set(&format!("{prefix}_CWD"), &paths::text(payload.start));
        }
        set("TENTER_AGENT", payload.agent.unwrap_or_default());
        set("TENTER_STATE_DIR", &paths::text(&state_dir(env, session)));
        set("TENTER_PROJECT", &paths::text(payload.project));
        // Git's shell spells `$HOME` unlike any path that a script is given.
        if let Some(home) = env.home().ok().filter(|_| cfg!(windows)) {
            let home = paths::text(&files::resolve(home));
            set("TENTER_HOME", &home);
            set("HOME", &env.var("HOME").unwrap_or(home));
        }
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
            let spelled = tool.command.as_deref().or(tool.raw_input().map(RawValue::get));
            let spelled = spelled.filter(|_| tool.unsure.is_some());
            if let Some(name) = spelled.and_then(|text| secrets::named_in(text, payload.cwd)) {
                set("TENTER_NAMES_SECRET", &text::one_line(name, 200));
            }
            if let Some(places) = only_reads(tool, payload.project) {
                set("TENTER_ONLY_READS", &places);
            }
        }
        Self {
            event: payload.event.name().to_owned(),
            session: payload.session.map(|session| session.replace('\0', "")),
            time: payload.time.to_owned(),
            start: payload.start.to_string_lossy().into_owned(),
            fourth: fourth.collect(),
            variables,
            unfit,
            secrets: payload.secrets.clone(),
        }
    }

    fn fourth(&self, line: CommandLine) -> (&str, bool) {
        let found = self.fourth.iter().find(|(other, ..)| *other == line);
        found.map_or(("{}", false), |(_, argument, is_whole)| (argument, *is_whole))
    }

    /// Why `gate` would judge only a part of this call. `matched` is what its filters have set.
    pub(super) fn unfit_for(&self, gate: &Script, matched: &[(String, String)]) -> Option<String> {
        let line = CommandLine::of(gate);
        let (fourth, uses): (_, &[&str]) = match line {
            CommandLine::Cmd => ("%4", &["%4", "%~4", "%*", "shift", "SHIFT"]),
            _ => ("$4", &["$4", "${4", "argv", "ARGV", "$args", "param("]),
        };
        let too_long = |what: &str, holder: &str| {
            format!(
                "{what} is over {}, more than {holder} can hold; let the script use `tenter get` \
                 instead",
                line.limit()
            )
        };
        self.unfit.clone().or_else(|| {
            if !self.fourth(line).1 && !gate.options().hides_payload && gate.may_use(uses) {
                return Some(too_long("as JSON the call", &format!("`{fourth}`")));
            }
            // `cmd` would take such a variable for empty.
            let mut variables =
                self.variables.iter().chain(matched).filter(|_| line == CommandLine::Cmd);
            let lost = variables.find(|(name, value)| {
                value_for(gate, name, value).len() > line.max_bytes() && mentions(gate, name)
            });
            lost.map(|(name, _)| too_long(name, "a variable of `cmd`"))
        })
    }

    pub fn agent(&self) -> Option<&str> {
        self.variables
            .iter()
            .find(|(name, _)| name == "TENTER_AGENT")
            .map(|(_, agent)| agent.as_str())
    }

    /// Every user of the machine can read arguments. So `$4` is one only without its secrets,
    /// unless `is_launched` says that the interpreter takes it from a variable.
    pub(super) fn prepare(&self, env: &Env, job: &Job, command: &mut Command, is_launched: bool) {
        let (script, line) = (job.script, CommandLine::of(job.script));
        if job.claude_input.is_none() {
            let session = self.session.as_deref().unwrap_or("none");
            let payload = if script.options().hides_payload { "{}" } else { self.fourth(line).0 };
            let session = line.word(session);
            if is_launched {
                command
                    .args([self.event.as_str(), &session, &self.time])
                    .env(launcher::VARIABLE, payload);
            } else if line == CommandLine::Cmd {
                spawn::add_verbatim(
                    command,
                    &format!(r#"{} "{session}" {} "{payload}""#, self.event, self.time),
                );
            } else {
                // On Windows a process's arguments are its owner's alone.
                let hidden = cfg!(unix).then(|| self.secrets.hide_in_json(payload));
                let payload = hidden.as_ref().map_or(payload, |hidden| hidden.as_str());
                for argument in [self.event.as_str(), &session, &self.time, payload] {
                    spawn::add_quoted(command, argument);
                }
            }
        }
        for name in OCCASIONAL.split(' ') {
            command.env_remove(name);
        }
        for (name, value) in self.variables.iter().chain(job.variables) {
            command.env(name, &*value_for(script, name, value));
        }
        command.env("TENTER_HOOKS_DIR", &script.tree).env("SX_HOOKS_DIR", &script.tree);
        if cfg!(windows) {
            // Or a project's own `tenter.cmd` would run in place of the program that the script
            // means.
            command.env("NoDefaultCurrentDirectoryInExePath", "1");
        }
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
        let workdir =
            script.workdir.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("/"));
        command.current_dir(workdir).env("PWD", workdir);
        if let Some(input) = job.claude_input {
            claude_script::prepare(env, job, input, command);
        }
    }
}

/// `cmd` runs what it finds in a `%NAME%`, so a script that has one gets the call's texts with
/// escapes.
fn value_for<'a>(script: &Script, name: &str, value: &'a str) -> Cow<'a, str> {
    let is_from_the_call = || text::lists(OCCASIONAL, name) || name.ends_with("_SESSION_ID");
    if CommandLine::of(script) == CommandLine::Cmd
        && is_from_the_call()
        && mentions(script, &format!("%{name}"))
    {
        harmless_to_cmd(value).into()
    } else {
        value.into()
    }
}

/// To `cmd`, a variable's name has no case.
fn mentions(script: &Script, name: &str) -> bool {
    script.head().is_ok_and(|head| text::decode(head).to_uppercase().contains(name))
}

/// If a shell line only reads: the real folders and files that it looks at, one a line.
fn only_reads(tool: &Tool, project: &Path) -> Option<String> {
    let facts = tool.facts.as_ref().filter(|facts| facts.unsure.is_none() && facts.is_plain)?;
    let folders =
        facts.commands.as_ref()?.iter().map(|it| it.folder.as_deref().filter(|_| it.only_reads));
    let (folders, real): (Vec<&Path>, _) = (folders.collect::<Option<_>>()?, RealPaths::default());
    let places = folders.into_iter().chain(facts.files.iter().map(|it| it.path.as_ref())).unique();
    let places =
        places.map(|path| paths::text(&real.of(path)).replace(['\n', '\0'], "?")).collect();
    Some(call::fitting(places, call::MAX_BYTES, project).listed.join("\n"))
}

/// Made if it can be: a script that needs it finds out for itself.
pub fn state_dir(env: &Env, session: &str) -> PathBuf {
    let Some(state) = env.scratch.as_deref().or(env.state_dir().ok()) else {
        return PathBuf::new();
    };
    let folder = state.join("sessions").join(text::safe_name(session).as_ref()).join("scratch");
    let _ = files::private_dir(&folder);
    folder
}
