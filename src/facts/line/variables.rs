//! Follows the variables that a line itself sets, so that `f=.env; cat $f` names its file.

use std::collections::BTreeMap;

use super::walk::Walker;
use super::word::Word;
use super::{FRESH, Target, Touch};
use crate::event::Effect;

/// A word that can be more things than this counts as unknown.
pub const MAX_VALUES: usize = 256;
const MAX_VALUE_BYTES: usize = 256 << 10;
/// Each subshell copies them, so no more than these are followed.
const MAX_VARIABLES: usize = 64;
const MAX_VARIABLE_BYTES: usize = 16 << 10;

/// One thing that a word can be at run time.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Value {
    pub text: String,
    pub kind: Kind,
}

/// Of two joined values, the greater kind holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Text,
    Glob,
    /// It holds a number or a name that is made up at run time, and so names no file of the user's.
    Fresh,
}

/// `None` once `IFS` is set, since any value could then be split anywhere.
pub type Variables = Option<BTreeMap<String, Vec<Value>>>;

impl Value {
    pub fn one(text: &str, kind: Kind) -> Vec<Self> {
        vec![Self { text: text.to_owned(), kind }]
    }

    /// Each of `starts` followed by each of `ends`.
    pub fn join(mut starts: Vec<Self>, ends: &[Self]) -> Option<Vec<Self>> {
        let bytes = |values: &[Self]| values.iter().map(|value| value.text.len()).sum::<usize>();
        let size = bytes(&starts) * ends.len() + bytes(ends) * starts.len();
        if starts.len() * ends.len() > MAX_VALUES || size > MAX_VALUE_BYTES {
            return None;
        }
        if ends.len() != 1 {
            starts = starts
                .iter()
                .flat_map(|start| std::iter::repeat_n(start, ends.len()))
                .cloned()
                .collect();
        }
        for (start, end) in starts.iter_mut().zip(ends.iter().cycle()) {
            start.text.push_str(&end.text);
            start.kind = start.kind.max(end.kind);
        }
        Some(starts)
    }
}

impl Walker {
    pub(super) fn values_of(&self, name: &str) -> Option<Vec<Value>> {
        self.variables.as_ref()?.get(name).cloned()
    }

    pub(super) fn set(&mut self, name: &str, values: Option<Vec<Value>>) {
        if matches!(name, "CDPATH" | "GLOBIGNORE") {
            self.mark_unsure(&format!("`{name}` changes which files the words name"));
        }
        // Programs obey names in capitals. In zsh, `path` is `PATH`.
        self.line.has_hidden_state |= name.contains(char::is_uppercase)
            || name.ends_with("path")
            || name.ends_with("_proxy")
            || name.starts_with("npm_");
        let Some(variables) = &mut self.variables else { return };
        if self.has_functions {
            // A function that took it for a temporary file may now be given any file.
            if variables.remove(name).is_some() {
                let target = Target::unknown("/".as_ref());
                self.line.touched.push(Touch { effect: Effect::DeleteTree, target, command: None });
            }
            return;
        }
        let held: usize =
            variables.values().chain(&values).flatten().map(|value| value.text.len() + 16).sum();
        match values.filter(|_| variables.len() < MAX_VARIABLES && held <= MAX_VARIABLE_BYTES) {
            Some(values) => variables.insert(name.to_owned(), values),
            None => variables.remove(name),
        };
    }

    /// Any command may now set any variable. Only those that `mktemp` has filled are still
    /// followed, for the sake of `trap cleanup EXIT`.
    pub(super) fn note_function(&mut self) {
        let is_temporary = |values: &[Value]| values.iter().all(|it| it.text.starts_with(FRESH));
        self.variables.iter_mut().for_each(|all| all.retain(|_, values| is_temporary(values)));
        self.has_functions = true;
    }

    /// Takes `NAME=VALUE`. One that does not `last` is for a single command.
    pub(super) fn assign(&mut self, word: &Word, lasts: bool) {
        let Some((target, _)) = word.text.split_once('=') else { return };
        let name = target.split(['+', '[']).next().unwrap_or(target);
        let value_of = |whole: &Value| {
            let text = whole
                .text
                .strip_prefix(name)?
                .strip_prefix('=')
                .filter(|text| !text.starts_with(['~', '(']))?;
            Some(Value { text: text.to_owned(), kind: whole.kind })
        };
        let values = word
            .values
            .as_ref()
            .filter(|_| lasts)
            .and_then(|all| all.iter().map(value_of).collect());
        self.set(name, values);
        if name == "IFS" && lasts {
            self.variables = None;
        }
    }

    /// What the shell's own commands do to variables.
    pub(super) fn note_builtin(&mut self, name: &str, arguments: &[Word]) {
        match name {
            "export" | "local" | "declare" | "readonly" | "typeset" => {
                let is_plain = arguments.iter().all(|word| !word.text.starts_with('-'));
                for word in arguments {
                    self.assign(word, is_plain);
                }
            }
            "printf" if arguments.first().is_none_or(|first| first.text != "-v") => {}
            "read" | "unset" | "mapfile" | "readarray" | "getopts" | "printf" => {
                for word in arguments {
                    self.set(&word.text, None);
                }
            }
            "source" | "." => {
                self.variables.iter_mut().for_each(|all| all.retain(|name, _| name == "TMPDIR"));
            }
            _ => {}
        }
    }

    /// Walks a part that may not run.
    pub(super) fn maybe(&mut self, walk: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let before = self.variables.clone().unwrap_or_default();
        walk(self)?;
        if let Some(variables) = &mut self.variables {
            variables.retain(|name, values| {
                let Some(earlier) = before.get(name) else { return false };
                let lost: Vec<Value> =
                    earlier.iter().filter(|value| !values.contains(value)).cloned().collect();
                values.extend(lost);
                true
            });
        }
        Some(())
    }

    /// Walks a part that may run often. Its start then sees what its end has set.
    pub(super) fn repeatedly(&mut self, walk: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let before = self.variables.clone();
        self.maybe(walk)?;
        if self.variables != before {
            self.mark_unsure("a loop changes a variable that it may also use");
        }
        Some(())
    }
}
