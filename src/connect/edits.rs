//! The kinds of entry that Tenter puts into an agent's files.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::{Value, json};

use super::Site;
use super::formats::json::{self, Syntax};
use super::formats::{Edited, Flaw, Leftovers, line};
use crate::os::files;
use crate::text;

/// A change to one file's text. A file that does not exist has an empty text.
pub trait Edit {
    /// Changes nothing if the entry is there and up to date.
    fn add(&self, text: &str, site: &Site, leftovers: &mut Leftovers) -> Edited;

    fn remove(&self, text: &str, site: &Site, leftovers: &Leftovers) -> Edited;

    /// The binary that the entry calls, if the entry is there.
    fn binary(&self, text: &str, site: &Site) -> Result<Option<PathBuf>, Flaw>;

    /// What the user should know about removing the entry from `text`.
    fn removal_warning(&self, _text: &str, _site: &Site) -> Option<String> {
        None
    }

    /// The hooks that `add` would add.
    fn missing_hooks(&self, _text: &str, _site: &Site) -> Vec<Hook> {
        Vec::new()
    }
}

/// A settings file's content for a check. One that cannot be read says nothing.
pub fn read_json(path: &Path, syntax: Syntax) -> Value {
    json::read(&read_text(path), syntax).unwrap_or_default()
}

pub fn read_text(path: &Path) -> String {
    text::decode(&files::read_regular(path, 16 << 20).unwrap_or_default()).into_owned()
}

pub struct Hook {
    pub event: &'static str,
    /// Narrows the event, to spare calls that would report nothing.
    pub matcher: Option<&'static str>,
    pub handler: Value,
    /// Without it, no gate sees a tool call.
    pub is_for_calls: bool,
}

impl Hook {
    pub fn group(&self) -> Value {
        match self.matcher {
            Some(matcher) => json!({"matcher": matcher, "hooks": [self.handler]}),
            None => json!({"hooks": [self.handler]}),
        }
    }
}

type HooksFor = dyn Fn(&Site) -> Vec<Hook>;

/// A group per event in `{"hooks": {"Event": [{"hooks": [handler]}]}}`.
pub struct CommandHooks {
    pub syntax: Syntax,
    /// Called only when needed, since it may start the agent to learn its version.
    pub hooks: Box<HooksFor>,
    /// The agent forgets its approval of a group that moves.
    pub approved_by_position: bool,
}

/// One of Tenter's groups in a file.
struct Found {
    event: String,
    index: usize,
    is_last: bool,
    handler: Value,
    binary: PathBuf,
}

impl CommandHooks {
    fn find(&self, text: &str, site: &Site) -> Result<Vec<Found>, Flaw> {
        let content = json::read(text, self.syntax)?;
        let mut found = Vec::new();
        for (event, groups) in content["hooks"].as_object().into_iter().flatten() {
            let groups = groups.as_array().map(Vec::as_slice).unwrap_or_default();
            for (index, group) in groups.iter().enumerate() {
                // A group that the user has added a hook to is theirs now.
                if let Some([handler]) = group["hooks"].as_array().map(Vec::as_slice)
                    && let Some(binary) =
                        handler["command"].as_str().and_then(|command| site.binary_in(command))
                {
                    let (event, is_last) = (event.clone(), index + 1 == groups.len());
                    found.push(Found { event, index, is_last, handler: handler.clone(), binary });
                }
            }
        }
        Ok(found)
    }
}

impl Edit for CommandHooks {
    fn add(&self, text: &str, site: &Site, leftovers: &mut Leftovers) -> Edited {
        let (found, hooks) = (self.find(text, site)?, (self.hooks)(site));
        let mut text = text.to_owned();
        for hook @ Hook { event, handler, .. } in &hooks {
            let (path, group) = (["hooks", event], hook.group());
            text = match found.iter().find(|old| old.event == *event) {
                Some(old) if old.handler == *handler => continue,
                Some(old) => json::replace(&text, self.syntax, &path, old.index, &group)?,
                None => json::append(&text, self.syntax, &path, &group, leftovers)?,
            };
        }
        // An event that the installed version of the agent does not know.
        for old in found.iter().rev().filter(|old| hooks.iter().all(|hook| hook.event != old.event)) {
            text = json::remove(&text, self.syntax, &["hooks", &old.event], old.index, leftovers)?;
        }
        Ok(text)
    }

    fn remove(&self, text: &str, site: &Site, leftovers: &Leftovers) -> Edited {
        self.find(text, site)?.iter().rev().try_fold(text.to_owned(), |text, found| {
            json::remove(&text, self.syntax, &["hooks", &found.event], found.index, leftovers)
        })
    }

    fn binary(&self, text: &str, site: &Site) -> Result<Option<PathBuf>, Flaw> {
        Ok(self.find(text, site)?.into_iter().next().map(|found| found.binary))
    }

    fn missing_hooks(&self, text: &str, site: &Site) -> Vec<Hook> {
        let found = self.find(text, site).unwrap_or_default();
        (self.hooks)(site)
            .into_iter()
            .filter(|hook| found.iter().all(|old| old.event != hook.event))
            .collect()
    }

    fn removal_warning(&self, text: &str, site: &Site) -> Option<String> {
        let found = self.find(text, site).ok().filter(|_| self.approved_by_position)?;
        let moved = found.iter().filter(|found| !found.is_last).map(|found| &found.event).join(", ");
        let title = site.title;
        (!moved.is_empty()).then(|| {
            format!("your {moved} hooks after Tenter's move up, so {title} will ask you to review them again")
        })
    }
}

/// A whole file of Tenter's own, such as a plugin.
pub struct OwnFile {
    /// Holds [`Self::MARK`] in a comment, and [`Self::PLACEHOLDER`] where it names the binary.
    pub template: &'static str,
}

impl OwnFile {
    pub const MARK: &str = "Written by `tenter connect`";
    /// Becomes a JSON string, which JavaScript and Python both read.
    pub const PLACEHOLDER: &str = "\"@TENTER@\"";

    pub fn render(&self, site: &Site) -> String {
        self.template.replace(Self::PLACEHOLDER, &json!(site.binary.to_string_lossy()).to_string())
    }
}

impl Edit for OwnFile {
    fn add(&self, text: &str, site: &Site, _: &mut Leftovers) -> Edited {
        if text.is_empty() || text.contains(Self::MARK) {
            return Ok(self.render(site));
        }
        Err(Flaw { line: 1, cause: "a file that is not Tenter's has this name".to_owned() })
    }

    fn remove(&self, text: &str, _: &Site, _: &Leftovers) -> Edited {
        Ok(if text.contains(Self::MARK) { String::new() } else { text.to_owned() })
    }

    fn binary(&self, text: &str, site: &Site) -> Result<Option<PathBuf>, Flaw> {
        let lead =
            self.template.lines().find_map(|line| line.split_once(Self::PLACEHOLDER)).map(|(lead, _)| lead);
        let named = lead.and_then(|lead| text.lines().find_map(|line| line.strip_prefix(lead)));
        let named = named.and_then(|rest| serde_json::Deserializer::from_str(rest).into_iter().next()?.ok());
        Ok(text.contains(Self::MARK).then(|| named.unwrap_or_else(|| site.binary.to_owned())))
    }
}

/// A line in git's list of files to ignore.
pub(super) struct Ignore(pub String);

impl Edit for Ignore {
    fn add(&self, text: &str, _: &Site, leftovers: &mut Leftovers) -> Edited {
        Ok(line::add(text, &self.0, leftovers))
    }

    fn remove(&self, text: &str, _: &Site, leftovers: &Leftovers) -> Edited {
        Ok(line::remove(text, &self.0, leftovers))
    }

    fn binary(&self, _: &str, _: &Site) -> Result<Option<PathBuf>, Flaw> {
        Ok(None)
    }
}
