//! Command hooks in a JSON file.

use std::path::PathBuf;

use itertools::Itertools;
use serde_json::{Value, json};

use super::Site;
use super::edits::Edit;
use super::formats::json::{self, Syntax};
use super::formats::{Edited, Flaw, Leftovers};

pub struct Hook {
    pub event: &'static str,
    /// Narrows the event, to spare calls that would report nothing.
    pub matcher: Option<&'static str>,
    pub handler: Value,
    /// Without it, no gate sees a tool call.
    pub is_for_calls: bool,
    /// It calls no hook, and only tells that the binary is gone.
    pub is_alarm: bool,
}

impl Hook {
    /// The key of a handler that the agent does not wait for.
    pub const WAKES: &str = "asyncRewake";

    pub fn group(&self) -> Value {
        match self.matcher {
            Some(matcher) => json!({"matcher": matcher, "hooks": [self.handler]}),
            None => json!({"hooks": [self.handler]}),
        }
    }
}

type HooksFor = dyn Fn(&Site) -> Vec<Hook>;
type AlarmFor = dyn Fn(&Site) -> Option<Hook>;

/// Where a JSON file has the handlers of an event.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// `{"hooks": {"Event": [{"hooks": [handler]}]}}`
    Groups,
    /// `{"Event": [{"hooks": [handler]}]}`
    BareGroups,
    /// `{"version": 1, "hooks": {"Event": [handler]}}`
    Handlers,
}

impl Layout {
    pub fn events(self, content: &Value) -> &Value {
        if self == Self::BareGroups { content } else { &content["hooks"] }
    }

    fn path(self, event: &str) -> Vec<&str> {
        if self == Self::BareGroups { vec![event] } else { vec!["hooks", event] }
    }

    /// The handler of an item that is Tenter's, and its binary. A group that the user has added a
    /// hook to is theirs.
    pub fn own_handler<'a>(self, item: &'a Value, site: &Site) -> Option<(&'a Value, PathBuf)> {
        let handler = match item["hooks"].as_array().map(Vec::as_slice) {
            Some([handler]) => handler,
            _ => Some(item).filter(|_| self == Self::Handlers)?,
        };
        Some((handler, site.binary_in(handler["command"].as_str()?)?))
    }
}

/// What a new file in [`Layout::Handlers`] starts as, and the mark of that in the leftovers.
const SEED: (&str, &str) = ("{\n  \"version\": 1\n}\n", "seeded");

/// One handler for each event, and the alarm.
pub struct CommandHooks {
    pub syntax: Syntax,
    pub layout: Layout,
    /// Called only when needed, since it may start the agent to learn its version.
    pub hooks: Box<HooksFor>,
    /// The agent forgets its approval of a group that moves.
    pub approved_by_position: bool,
    /// The alarm among the hooks. It starts no agent.
    pub alarm: Box<AlarmFor>,
}

/// One of Tenter's groups in a file.
struct Found {
    event: String,
    index: usize,
    /// No hook of the user's comes after it.
    is_last: bool,
    is_alarm: bool,
    handler: Value,
    binary: PathBuf,
}

impl Found {
    fn is(&self, hook: &Hook) -> bool {
        self.event == hook.event
            && self.is_alarm == hook.is_alarm
            && self.handler[Hook::WAKES] == hook.handler[Hook::WAKES]
    }
}

impl CommandHooks {
    fn find(&self, text: &str, site: &Site) -> Result<Vec<Found>, Flaw> {
        let content = json::read(text, self.syntax)?;
        let mut found = Vec::new();
        for (event, groups) in self.layout.events(&content).as_object().into_iter().flatten() {
            let groups = groups.as_array().map(Vec::as_slice).unwrap_or_default();
            for (index, group) in groups.iter().enumerate() {
                let own = |group| self.layout.own_handler(group, site);
                let Some((handler, binary)) = own(group) else { continue };
                let is_last = groups[index..].iter().all(|later| own(later).is_some());
                let is_alarm = site.is_alarm(handler["command"].as_str().unwrap_or_default());
                let (event, handler) = (event.clone(), handler.clone());
                found.push(Found { event, index, is_last, is_alarm, handler, binary });
            }
        }
        Ok(found)
    }

    fn cut(&self, text: &str, old: &Found, leftovers: &Leftovers) -> Edited {
        json::remove(text, self.syntax, &self.layout.path(&old.event), old.index, leftovers)
    }

    fn item(&self, hook: &Hook) -> Value {
        if self.layout == Layout::Handlers { hook.handler.clone() } else { hook.group() }
    }
}

impl Edit for CommandHooks {
    fn add(&self, text: &str, site: &Site, leftovers: &mut Leftovers) -> Edited {
        let (found, hooks) = (self.find(text, site)?, (self.hooks)(site));
        let mut text = text.to_owned();
        if self.layout == Layout::Handlers && text.trim().is_empty() {
            leftovers.insert(SEED.1.to_owned(), std::mem::replace(&mut text, SEED.0.to_owned()));
        }
        for hook @ Hook { event, handler, .. } in &hooks {
            let (group, path) = (self.item(hook), self.layout.path(event));
            text = match found.iter().find(|old| old.is(hook)) {
                Some(old) if old.handler == *handler => continue,
                Some(old) => json::replace(&text, self.syntax, &path, old.index, &group)?,
                None => json::append(&text, self.syntax, &path, &group, leftovers)?,
            };
        }
        // An event that the installed version of the agent does not know.
        for old in found.iter().rev().filter(|old| !hooks.iter().any(|hook| old.is(hook))) {
            text = self.cut(&text, old, leftovers)?;
        }
        Ok(text)
    }

    fn remove(&self, text: &str, site: &Site, leftovers: &Leftovers) -> Edited {
        let found = self.find(text, site)?;
        let text = found
            .iter()
            .rev()
            .try_fold(text.to_owned(), |text, old| self.cut(&text, old, leftovers))?;
        Ok(leftovers.get(SEED.1).filter(|_| text == SEED.0).cloned().unwrap_or(text))
    }

    fn binary(&self, text: &str, site: &Site) -> Result<Option<PathBuf>, Flaw> {
        Ok(self.find(text, site)?.into_iter().find(|old| !old.is_alarm).map(|old| old.binary))
    }

    fn renew(&self, text: &str, site: &Site, leftovers: Option<&mut Leftovers>) -> Edited {
        let Some((leftovers, alarm)) = leftovers.zip((self.alarm)(site)) else {
            return Ok(text.to_owned());
        };
        let found = self.find(text, site)?;
        if found.iter().any(|old| old.is_alarm) || found.iter().all(|old| old.event != alarm.event)
        {
            return Ok(text.to_owned());
        }
        let path = self.layout.path(alarm.event);
        json::append(text, self.syntax, &path, &self.item(&alarm), leftovers)
    }

    fn fit(&self, text: &str, site: &Site, leftovers: &mut Leftovers) -> Edited {
        let (found, hooks) = (self.find(text, site)?, (self.hooks)(site));
        let (mut text, mark) = (text.to_owned(), |event: &str| format!("unknown {event}"));
        for old in found.iter().rev().filter(|old| !hooks.iter().any(|it| it.event == old.event)) {
            text = self.cut(&text, old, leftovers)?;
            leftovers.insert(mark(&old.event), String::new());
        }
        // Without the mark, the user may have removed it.
        for hook in hooks.iter().filter(|hook| !found.iter().any(|old| old.is(hook))) {
            if leftovers.remove(&mark(hook.event)).is_some() {
                let path = self.layout.path(hook.event);
                text = json::append(&text, self.syntax, &path, &self.item(hook), leftovers)?;
            }
        }
        Ok(text)
    }

    fn renewal_warning(&self, site: &Site) -> Option<String> {
        self.approved_by_position.then(|| {
            let title = site.title;
            format!(
                "{title} will ask you to review one new hook, whose only job is to warn you if \
                 Tenter is uninstalled. The others stay approved."
            )
        })
    }

    fn missing_hooks(&self, text: &str, site: &Site) -> Vec<Hook> {
        let found = self.find(text, site).unwrap_or_default();
        let guards = |hook: &Hook| !hook.is_alarm && hook.handler[Hook::WAKES].is_null();
        let is_missing = |hook: &Hook| guards(hook) && !found.iter().any(|old| old.is(hook));
        (self.hooks)(site).into_iter().filter(is_missing).collect()
    }

    fn removal_warning(&self, text: &str, site: &Site) -> Option<String> {
        let found = self.find(text, site).ok().filter(|_| self.approved_by_position)?;
        let moved =
            found.iter().filter(|old| !old.is_last).map(|old| &old.event).unique().join(", ");
        let title = site.title;
        (!moved.is_empty()).then(|| {
            format!(
                "your {moved} hooks change their position without Tenter's, so \
                 {title} will ask you to review them again"
            )
        })
    }
}
