//! The events that a user brings about by hand: from a sample, or from `--data`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use crate::adapter::Agent;
use crate::adapter::census::Samples;
use crate::agents;
use crate::config::{Env, Repository};
use crate::dispatch::Outcome;
use crate::dispatch::manual::{ManualEvent, Scope};
use crate::event::{self, Event, ToolKind};
use crate::hooks::run::Given;
use crate::hooks::tree::Tree;
use crate::hooks::tree::script::Script;
use crate::json::{MAX_BYTES, MAX_DEPTH, MAX_ITEMS, Object, is_dense, is_too_deep};
use crate::os::files;
use crate::problem::Problem;
use crate::text;

#[derive(Default, clap::Args)]
#[group(skip)]
pub struct Sample {
    /// Make the sample a shell call of this command
    #[arg(long, allow_hyphen_values = true)]
    pub command: Option<String>,
    /// Make the sample an edit of this file; may be repeated
    #[arg(long)]
    pub path: Vec<PathBuf>,
    /// Make the sample a read of this file
    #[arg(long, value_name = "PATH", conflicts_with_all = ["command", "path"])]
    pub read: Option<PathBuf>,
    /// What the sample's tool printed
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub output: Option<String>,
    /// The sample's prompt
    #[arg(long, allow_hyphen_values = true)]
    pub prompt: Option<String>,
}

/// A script for `event` that lies outside any tree.
pub fn draft(env: &Env, event: &str, file: &Path) -> Result<Script> {
    let cwd = env.cwd()?;
    let path = files::resolve(&cwd.join(file));
    if !path.is_file() {
        bail!(Problem::new(format!("there is no file {}", file.display()), "name a script"));
    }
    let tree = Tree::user(env, &Repository::project_of(env, &cwd))?;
    Ok(Script::new(&tree, path.parent().unwrap_or(&cwd), event, path.clone()))
}

impl Sample {
    pub fn is_given(&self) -> bool {
        let texts = [&self.command, &self.output, &self.prompt];
        texts.iter().any(|text| text.is_some()) || self.read.is_some() || !self.path.is_empty()
    }

    /// Runs the scripts of `scope` on this sample or on the payload that is
    /// `given`. Returns the agent that it was rehearsed as.
    pub fn rehearse(
        &self,
        env: &Env,
        name: &str,
        named: Option<&str>,
        given: Option<&Given>,
        scope: Scope,
    ) -> Result<(&'static Agent, Outcome)> {
        let (agent, cwd) = (named.map_or(Ok(agents::ALL[0]), agents::find)?, env.cwd()?);
        let event = match given {
            Some(_) => Event::Named { name: name.to_owned() },
            None => self.event(env, name, agent, &cwd)?,
        };
        let in_data = given.and_then(|given| given.agent.as_deref()).filter(|_| named.is_none());
        let manual =
            ManualEvent { event, agent: in_data.or(Some(agent.name)), session: None, given };
        let mut outcome = match agent.abilities.why_absent(name) {
            Some(_) => Outcome::default(),
            None => manual.rehearse(env, agent.abilities.accepts(), &cwd, scope)?,
        };
        outcome.tool = outcome.tool.or_else(|| given?.tool.clone());
        Ok((agent, outcome))
    }

    /// The event as `agent` would bring it about.
    pub fn event(&self, env: &Env, name: &str, agent: &Agent, cwd: &Path) -> Result<Event> {
        let has = |field| event::info(name).is_some_and(|info| info.fields.contains(&field));
        let misfits = [
            ("--command", self.command.is_some() && !has("tool")),
            ("--path", !(self.path.is_empty() || has("tool") || has("paths"))),
            ("--read", self.read.is_some() && !has("tool")),
            ("--output", self.output.is_some() && !has("output")),
            ("--prompt", self.prompt.is_some() && !has("prompt")),
        ];
        if let Some((flag, _)) = misfits.into_iter().find(|(_, misfits)| *misfits) {
            bail!(Problem::usage(
                format!("{flag} does not fit {name}, whose payload has no such field"),
                "leave it out, or give a payload with --data",
            ));
        }
        let absolute = |path: &Path| match (path.strip_prefix("~"), env.home()) {
            (Ok(rest), Ok(home)) => files::normalise(&home.join(rest)),
            _ => files::normalise(&cwd.join(path)),
        };
        let paths = self.path.iter().chain(&self.read);
        let paths: Vec<String> =
            paths.map(|path| absolute(path).to_string_lossy().into_owned()).collect();
        let reason = match name {
            "session_end" => "other",
            "agent_idle" => "finished",
            "hook_failed" => "sync-guard.sh: not allowed",
            _ => "permission",
        };
        // Each event takes the fields that it has.
        let fields = json!({
            "tool": self.tool(name, agent, &paths), "paths": paths, "ok": true,
            "output": self.output.as_deref().unwrap_or("ok\n"),
            "prompt": self.prompt.as_deref().unwrap_or("Fix the failing test."),
            "message": "Done. The tests pass.", "source": "startup", "trigger": "auto",
            "error": "API Error: 529 overloaded", "reason": reason,
            "failed_event": "tool_use", "hook": "sync-guard.sh", "exit_code": 1,
            "from": "running", "status": "needs-input", "detail": "Allow: git push?",
            "title": "project: claude needs permission", "body": "Allow: git push?",
            "host": env.host(), "branch": "main", "pane": "%1",
        });
        Event::read(name, &Object::salvage(&fields.to_string()).0)
            .context("the event has no sample")
    }

    fn tool(&self, event: &str, agent: &Agent, paths: &[String]) -> Value {
        let Samples { shell, edit, read, mcp } = agent.census.samples;
        let cat = paths
            .first()
            .filter(|_| self.read.is_some())
            .map(|path| format!("cat {}", text::shell_word(path)));
        let command = self.command.as_deref().or(cat.as_deref()).unwrap_or("git status");
        let (name, kind, input) = match paths.first() {
            _ if event == "mcp_call" => (mcp, ToolKind::Mcp, json!({"number": 1})),
            Some(path) if self.read.is_some() && !read[0].is_empty() => {
                (read[0], ToolKind::Read, json!({read[1]: path}))
            }
            Some(path) if self.command.is_none() && self.read.is_none() => {
                let quoted = json!(path).to_string();
                let input = edit[1].replace("PATH", &quoted[1..quoted.len() - 1]);
                (edit[0], ToolKind::Edit, input.parse().unwrap_or_default())
            }
            _ => (shell, ToolKind::Shell, json!({"command": command})),
        };
        let command = (kind == ToolKind::Shell).then_some(command);
        json!({
            "id": "call_1", "name": name, "kind": kind,
            "command": command, "paths": paths, "input": input,
        })
    }
}

/// The payload in `data`, if it is within the limits of an agent's message.
pub fn given(data: &str) -> Result<Given, Problem> {
    let refuse = |cause: String, hint: &str| Err(Problem::usage(format!("--data {cause}"), hint));
    if data.len() > MAX_BYTES {
        let cause = format!("is over the limit of {} MiB", MAX_BYTES >> 20);
        return refuse(cause, "pass a file's path in it instead");
    }
    if is_too_deep(data) {
        return refuse(format!("is nested deeper than the limit of {MAX_DEPTH}"), "flatten it");
    }
    let data = text::decode(data.as_bytes());
    let tool = Object::salvage(&data).0.object("tool");
    for list in ["paths", "reads", "writes", "deletes"] {
        if tool.raw(list).is_some_and(is_dense) {
            return refuse(
                format!("has more `tool.{list}` than the limit of {MAX_ITEMS}"),
                "list fewer",
            );
        }
    }
    let hint = r#"quote it for the shell, like --data '{"key":"value"}'"#;
    Given::parse(&data).or_else(|error| refuse(format!("is not JSON: {error}"), hint))
}
