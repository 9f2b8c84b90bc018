//! The sample events of `tenter test`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use crate::adapter::Agent;
use crate::adapter::census::Samples;
use crate::config::Env;
use crate::event::{self, Event, ToolKind};
use crate::json::Object;
use crate::os::files;
use crate::problem::Problem;
use crate::text;

#[derive(Default)]
pub struct Sample<'a> {
    pub event: &'a str,
    pub command: Option<&'a str>,
    pub paths: &'a [PathBuf],
    pub read: Option<&'a Path>,
    pub prompt: Option<&'a str>,
    pub output: Option<&'a str>,
}

impl Sample<'_> {
    /// The event as `agent` would bring it about.
    pub fn event(&self, env: &Env, agent: &Agent, cwd: &Path) -> Result<Event> {
        let has = |field| event::info(self.event).is_some_and(|info| info.fields.contains(&field));
        let misfits = [
            ("--command", self.command.is_some() && !has("tool")),
            ("--path", !(self.paths.is_empty() || has("tool") || has("paths"))),
            ("--read", self.read.is_some() && !has("tool")),
            ("--output", self.output.is_some() && !has("output")),
            ("--prompt", self.prompt.is_some() && !has("prompt")),
        ];
        if let Some((flag, _)) = misfits.into_iter().find(|(_, misfits)| *misfits) {
            bail!(Problem::usage(
                format!("{flag} does not fit {}, whose payload has no such field", self.event),
                "leave it out, or give a payload with --data",
            ));
        }
        let absolute = |path: &Path| {
            files::normalise(
                &path
                    .strip_prefix("~")
                    .ok()
                    .zip(env.home().ok())
                    .map_or_else(|| cwd.join(path), |(rest, home)| home.join(rest)),
            )
        };
        let paths = self.paths.iter().map(PathBuf::as_path).chain(self.read);
        let paths: Vec<String> =
            paths.map(|path| absolute(path).to_string_lossy().into_owned()).collect();
        let reason = match self.event {
            "session_end" => "other",
            "agent_idle" => "finished",
            "hook_failed" => "sync-guard.sh: not allowed",
            _ => "permission",
        };
        // Each event takes the fields that it has.
        let fields = json!({
            "tool": self.tool(agent, &paths), "paths": paths, "ok": true, "output": self.output.unwrap_or("ok\n"),
            "prompt": self.prompt.unwrap_or("Fix the failing test."), "message": "Done. The tests pass.",
            "source": "startup", "trigger": "auto", "error": "API Error: 529 overloaded", "reason": reason,
            "failed_event": "tool_use", "hook": "sync-guard.sh", "exit_code": 1,
            "from": "running", "status": "needs-input", "detail": "Allow: git push?",
            "title": "project: claude needs permission", "body": "Allow: git push?",
            "host": env.host(), "branch": "main", "pane": "%1",
        });
        Event::read(self.event, &Object::salvage(&fields.to_string()).0)
            .context("the event has no sample")
    }

    fn tool(&self, agent: &Agent, paths: &[String]) -> Value {
        let Samples { shell, edit, read, mcp } = agent.census.samples;
        let cat = paths
            .first()
            .filter(|_| self.read.is_some())
            .map(|path| format!("cat {}", text::shell_word(path)));
        let command = self.command.or(cat.as_deref()).unwrap_or("git status");
        let (name, kind, input) = match paths.first() {
            _ if self.event == "mcp_call" => (mcp, ToolKind::Mcp, json!({"number": 1})),
            Some(path) if let Some((name, field)) = read.filter(|_| self.read.is_some()) => {
                (name, ToolKind::Read, json!({field: path}))
            }
            Some(path) if self.command.is_none() && self.read.is_none() => {
                (edit.0, ToolKind::Edit, edit.1(path, "Hello.\n"))
            }
            _ => (shell, ToolKind::Shell, json!({"command": command})),
        };
        let command = (kind == ToolKind::Shell).then_some(command);
        json!({"id": "call_1", "name": name, "kind": kind, "command": command, "paths": paths, "input": input})
    }
}
