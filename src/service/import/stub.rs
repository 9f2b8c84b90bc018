//! The script that stands in a tree for one of Claude Code's hooks.

use std::fmt::Write;
use std::path::Path;

use super::entry::ImportedHook;
use crate::hooks::claude::{ClaudeEvent, Matcher};

impl ImportedHook {
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.event == other.event && self.command == other.command
    }

    pub fn folders(&self) -> Vec<&'static str> {
        let fires_for = |source: &str| self.matchers.iter().any(|matcher| matcher.matches(source));
        let mut folders = self.event.folders().to_vec();
        folders.retain(|folder| match (self.event, *folder) {
            // `tool_use` sees MCP calls too.
            (_, "mcp_call") => false,
            (ClaudeEvent::SessionStart, "compact") => fires_for("compact"),
            (ClaudeEvent::SessionStart, _) => {
                !fires_for("compact")
                    || ["startup", "resume", "clear", "fork"].into_iter().any(fires_for)
            }
            _ => true,
        });
        folders
    }

    /// Named after the script that the command runs, else after its first word.
    pub fn stem(&self) -> String {
        let words =
            || self.command.split_whitespace().map(|word| word.trim_matches(['"', '\'', ';']));
        let is_script = |word: &&str| {
            let extension = Path::new(word).extension().and_then(|extension| extension.to_str());
            matches!(
                extension,
                Some("sh" | "bash" | "py" | "js" | "mjs" | "cjs" | "ts" | "rb" | "pl")
            )
        };
        let word = words().find(is_script).or_else(|| words().find(|word| !word.contains('=')));
        let name = word.and_then(|word| Path::new(word).file_stem()?.to_str()).unwrap_or_default();
        let is_plain = |c: &char| c.is_ascii_alphanumeric() || "-_".contains(*c);
        let name: String = name.chars().filter(is_plain).take(40).collect();
        let prefix = if self.is_async { "" } else { "sync-" };
        format!("{prefix}claude-{}", if name.is_empty() { "hook" } else { &name })
    }

    /// In seconds.
    pub fn time_limit(&self) -> f64 {
        self.timeout.unwrap_or(match self.event {
            ClaudeEvent::UserPromptSubmit | ClaudeEvent::SessionEnd => 30.0,
            _ => 600.0,
        })
    }

    pub fn script(&self, folder: &str) -> String {
        let event = self.event.name();
        let mut options = "format=claude".to_owned();
        if ClaudeEvent::in_folder(folder, None) != Some(self.event) {
            let _ = write!(options, ":{event}");
        }
        if !self.matchers.iter().any(|matcher| matches!(matcher, Matcher::Any)) {
            for matcher in &self.matchers {
                let _ = write!(options, " matcher={}", matcher.to_word());
            }
        }
        if self.fails_closed {
            options.push_str(" onFailure=block");
        }
        let timeout = self.time_limit().ceil();
        format!(
            "#!/bin/sh\n# tenter: {options} timeout={timeout}\n# Imported from Claude Code's \
             {event} hooks.\n{}\n",
            self.command
        )
    }
}
