//! One of Claude Code's settings files: its hooks, and taking them out.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::entry::{self, ImportedHook, ListedHook};
use crate::config::Env;
use crate::connect::Site;
use crate::connect::formats::json::{self, Syntax};
use crate::connect::formats::{Flaw, Leftovers};
use crate::os::files;
use crate::problem::Problem;
use crate::text;

const MAX_BYTES: u64 = 16 << 20;
const MAX_COPIES: usize = 50;

pub struct SettingsFile {
    pub path: PathBuf,
    pub entries: Vec<ListedHook>,
    /// Its `disableAllHooks`.
    pub(super) disabled: Option<bool>,
    text: String,
}

impl SettingsFile {
    /// `None` if there is no such file. Tenter's own entry is passed over.
    pub(super) fn read(site: &Site, path: &Path) -> Result<Option<Self>, Problem> {
        let Some(text) = read_text(site.env, path)? else { return Ok(None) };
        let flawed = |flaw| flawed(site.env, path, &flaw);
        let content = json::read(&text, Syntax::Strict).map_err(flawed)?;
        let is_tenters =
            |hook: &Value| hook["command"].as_str().and_then(|line| site.binary_in(line)).is_some();
        let entries = match &content["hooks"] {
            Value::Null => Vec::new(),
            Value::Object(hooks) => entry::all(hooks, is_tenters),
            _ => return Err(flawed(flaw_at_key(&text, "hooks", "`hooks` is not an object"))),
        };
        let disabled = content["disableAllHooks"].as_bool();
        let settings = Self { path: path.to_owned(), entries, disabled, text };
        settings.without_carried(&settings.text).map_err(flawed)?;
        Ok(Some(settings))
    }

    /// Those that are carried over.
    pub fn hooks(&self) -> impl Iterator<Item = &ImportedHook> {
        self.entries.iter().filter_map(|entry| entry.hook.as_ref().ok())
    }

    /// Takes those out of the file. Returns where a copy of it is kept: not in the project, as
    /// settings may contain secrets.
    pub fn strip(&self, env: &Env) -> Result<PathBuf> {
        let folder = env.state_dir()?.join("imported");
        let copy = folder.join(format!("{}.json", text::digest(self.text.as_bytes(), 12)));
        files::write_private(&copy, self.text.as_bytes())?;
        let others = files::newest_first(&folder).into_iter().filter(|(_, path)| *path != copy);
        for (_, old) in others.skip(MAX_COPIES - 1) {
            let _ = std::fs::remove_file(old);
        }
        // Connecting may have appended to the file, which moves no hook.
        let now = read_text(env, &self.path)?.unwrap_or_default();
        let stripped = self.without_carried(&now).map_err(|flaw| flawed(env, &self.path, &flaw))?;
        files::write_atomic(&self.path, stripped.as_bytes()).map_err(|error| {
            let cause = format!(
                "cannot write {}, so its hooks now fire twice: {error}",
                env.pretty(&self.path)
            );
            Problem::new(cause, "make it writable, and import again")
        })?;
        Ok(copy)
    }

    /// Every other byte stays.
    fn without_carried(&self, text: &str) -> Result<String, Flaw> {
        let carried = || self.entries.iter().filter(|entry| entry.hook.is_ok());
        let before = json::read(text, Syntax::Strict)?;
        let (mut edited, mut content) = (text.to_owned(), before.clone());
        // From the last, so that the places of the others stay.
        for ListedHook { event, place: (group, hook), .. } in carried().rev() {
            let path = ["hooks", event];
            edited = match content["hooks"][event][group]["hooks"].as_array().map(Vec::len) {
                Some(1) => json::remove(&edited, Syntax::Strict, &path, *group, &Leftovers::new())?,
                _ => json::remove_within(&edited, &path, *group, "hooks", *hook)?,
            };
            content = json::read(&edited, Syntax::Strict)?;
        }
        // Of two equal keys the last one counts, so removing it would bring the first to life.
        for (event, groups) in content["hooks"].as_object().into_iter().flatten() {
            if count(groups) + carried().filter(|entry| entry.event == *event).count()
                != count(&before["hooks"][event])
            {
                let cause =
                    format!("`{event}` or `hooks` is there twice, and only the last counts");
                return Err(flaw_at_key(text, event, &cause));
            }
        }
        Ok(edited)
    }
}

fn read_text(env: &Env, path: &Path) -> Result<Option<String>, Problem> {
    let shown = env.pretty(path);
    let bytes = files::if_present(files::read_regular(path, MAX_BYTES)).map_err(|error| {
        Problem::new(format!("cannot read {shown}: {error}"), "make it a readable file")
    })?;
    let text = bytes.map(String::from_utf8).transpose();
    text.map_err(|_| {
        Problem::new(format!("{shown} is not UTF-8"), "save it as UTF-8 and import again")
    })
}

fn flawed(env: &Env, path: &Path, flaw: &Flaw) -> Problem {
    let cause = format!("{}:{}: {}", env.pretty(path), flaw.line, flaw.cause);
    Problem::new(cause, "correct that line and import again; the file was left as it is")
}

fn flaw_at_key(text: &str, key: &str, cause: &str) -> Flaw {
    Flaw::at(text, text.find(&format!("\"{key}\"")).unwrap_or(0), cause)
}

fn count(groups: &Value) -> usize {
    let groups = groups.as_array().into_iter().flatten();
    groups.filter_map(|group| group["hooks"].as_array()).map(Vec::len).sum()
}
