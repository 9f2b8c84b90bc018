//! Tenter's hooks in the agent's config.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;

use super::{Dialect, HookEvent, Meaning, Quirk};
use crate::adapter::{LONGEST_WAKE_UP, WAKE};
use crate::config::{Env, SELF_NAME};
use crate::connect::alarm::{self, When};
use crate::connect::edits::read_json;
use crate::connect::formats::json::Syntax;
use crate::connect::hooks::{CommandHooks, Hook};
use crate::connect::{Entry, Site};
use crate::event::Answer;
use crate::json::Object;
use crate::os::paths;
use crate::problem::Problem;

/// A problem for each of `files` that sets the top-level `switch`.
pub fn switched_off(
    env: &Env,
    switch: &str,
    files: impl IntoIterator<Item = PathBuf>,
) -> Vec<Problem> {
    let is_set = |path: &PathBuf| read_json(path, Syntax::WithComments)[switch] == true;
    let cause = |path: PathBuf| format!("`{switch}` is set in {}", env.pretty(&path));
    files
        .into_iter()
        .unique()
        .filter(is_set)
        .map(|it| Problem::new(cause(it), "remove it"))
        .collect()
}

impl Dialect {
    /// The folder that contains the user's file.
    pub fn config_dir(&self, env: &Env) -> Result<PathBuf> {
        Ok(self.file(env, None)?.parent().map(Path::to_owned).unwrap_or_default())
    }

    /// The file with the hooks: the project's, or else the user's.
    pub fn file(&self, env: &Env, project: Option<&Path>) -> Result<PathBuf> {
        let [variable, default, name] = self.user_file;
        Ok(match project {
            Some(project) => project.join(self.project_file),
            None => env.folder(variable, default)?.join(name),
        })
    }

    pub fn plain_entries(&self, site: &Site) -> Result<Vec<Entry>> {
        let dialect = *self;
        let hooks = CommandHooks {
            syntax: if self.has(Quirk::CommentsInConfig) {
                Syntax::WithComments
            } else {
                Syntax::Strict
            },
            layout: self.layout,
            hooks: Box::new(move |site| dialect.hooks(site)),
            alarm: Box::new(move |site| dialect.alarm(site)),
            approved_by_position: self.has(Quirk::ApprovesByPosition),
        };
        Ok(vec![Entry::new(self.file(site.env, site.project)?, hooks)])
    }

    /// One for each event that the installed version has, and then the waker and the alarm.
    pub fn hooks(&self, site: &Site) -> Vec<Hook> {
        let is_known = site.installed.get().is_some_and(Option::is_some);
        let asked = self.oldest.filter(|_| is_known || site.env.which(site.program).is_some());
        let version = asked.map(|oldest| site.version().unwrap_or(oldest));
        // Other agents run the same command once, however many files have it.
        let is_told_apart = site.project.is_some() && self.has(Quirk::CallsEveryEntry);
        let command = site
            .shell_command(self.hooks_shell, if is_told_apart { &["--via", "local"] } else { &[] });
        let command = self.hide_variables(command);
        let known =
            self.events.iter().filter(|event| version.is_none_or(|version| version >= event.since));
        let mut hooks: Vec<Hook> = known.map(|event| self.hook(event, &command, false)).collect();
        if self.wakes_since.is_some_and(|since| version.is_none_or(|version| version >= since)) {
            hooks.extend(self.waker(site));
        }
        let alarm =
            self.alarm(site).filter(|alarm| hooks.iter().any(|hook| hook.event == alarm.event));
        hooks.extend(alarm);
        hooks
    }

    /// It runs beside each prompt, and carries callbacks where there is no pane.
    fn waker(&self, site: &Site) -> Option<Hook> {
        // On Windows, a hook's shell always exits 0.
        let event = self.events.iter().find(|it| it.meaning == Meaning::Prompt && cfg!(unix))?;
        let mut hook = self.hook(event, &site.shell_command(self.hooks_shell, &[WAKE]), false);
        hook.handler["timeout"] = json!((LONGEST_WAKE_UP + Duration::from_hours(72)).as_secs());
        hook.handler[Hook::WAKES] = json!(true);
        hook.handler["rewakeMessage"] = json!("A callback that was set with Tenter is due:");
        hook.handler["rewakeSummary"] = json!("Tenter callback");
        Some(hook)
    }

    /// At the first event of a session at which the agent shows a notice, if there is one.
    pub fn alarm(&self, site: &Site) -> Option<Hook> {
        let shows = |meaning| {
            self.events.iter().find(|event| event.meaning == meaning && event.accepts.notice)
        };
        let event =
            [Meaning::SessionStart, Meaning::Prompt, Meaning::Stop].into_iter().find_map(shows)?;
        let message = json!({"hook_event_name": event.name}).to_string();
        let notice = Answer { notice: Some(alarm::words(site.name)), ..Answer::default() };
        let answer = (self.answer)(self, &Object::salvage(&message).0, &notice);
        // Where an answer is several lines, the first has the notice.
        let answer = answer.lines().next()?;
        let shell = self.hooks_shell.or_posix();
        let binary = self.hide_variables(shell.quote(&paths::text(site.binary)));
        let when =
            if event.meaning == Meaning::SessionStart { When::AtStart } else { When::EachTurn };
        Some(self.hook(event, &alarm::command(shell, &binary, when, answer), true))
    }

    /// An empty pair of quotes hides a name.
    fn hide_variables(&self, quoted: String) -> String {
        if cfg!(unix) && self.has(Quirk::ExpandsVariables) {
            quoted.replace('$', "$''")
        } else {
            quoted
        }
    }

    fn hook(&self, event: &HookEvent, command: &str, is_alarm: bool) -> Hook {
        let mut handler = json!({"type": "command"});
        if self.has(Quirk::NamesHandlers) {
            // Of an event's hooks that share a name, Qwen runs only the first.
            handler["name"] = json!(format!("{SELF_NAME}{}", if is_alarm { "-gone" } else { "" }));
        }
        handler["command"] = json!(command);
        if cfg!(windows) && self.has(Quirk::NamesShell) {
            handler["shell"] = json!("powershell");
        }
        let unit = if self.has(Quirk::TimeoutInMilliseconds) { 1000 } else { 1 };
        handler["timeout"] = json!(event.accepts.timeout.as_secs() * unit);
        let is_for_calls = event.meaning == Meaning::ToolCall;
        Hook { event: event.name, matcher: event.matcher, handler, is_for_calls, is_alarm }
    }
}
