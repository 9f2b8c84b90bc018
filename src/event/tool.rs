use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Facts, Question};
use crate::draft::Draft;
use crate::text::{fingerprint, one_line};

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ToolKind {
    Shell,
    Edit,
    Read,
    Search,
    Web,
    Mcp,
    Agent,
    Ask,
    #[default]
    #[serde(other)]
    Other,
}

impl ToolKind {
    pub const NAMES: [&str; 9] =
        ["shell", "edit", "read", "search", "web", "mcp", "agent", "ask", "other"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

/// One tool call, the same under every agent.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub struct Tool {
    pub id: Option<String>,
    pub name: String,
    pub kind: ToolKind,
    /// Set for shell tools alone.
    pub command: Option<String>,
    /// The folder that a shell tool is told to run in, if it is told one. Absolute and normalised.
    #[serde(skip)]
    pub workdir: Option<String>,
    /// The simple commands in `command`. This and `shell` are filled in only for scripts.
    #[serde(skip_deserializing)]
    pub commands: Option<Vec<Vec<String>>>,
    #[serde(skip_deserializing)]
    pub shell: Option<ShellFacts>,
    /// Absolute and normalised.
    pub paths: Vec<String>,
    /// The files whose content it would show, that it would change, and those of them that would
    /// go. They are complete only for scripts.
    pub reads: Files,
    pub writes: Files,
    pub deletes: Files,
    /// The work that it would lose. It is worked out only if a script asks.
    pub loses: Option<Vec<String>>,
    /// The lines that an edit would add and remove. They are for scripts, and are never stored.
    #[serde(skip_deserializing)]
    pub added: Option<Vec<String>>,
    #[serde(skip_deserializing)]
    pub removed: Option<Vec<String>>,
    /// Why the call could not be read in full.
    pub unsure: Option<String>,
    /// The agent's own arguments. They stay in their box, since moving them out would copy them.
    pub input: Option<Arc<Box<RawValue>>>,
    /// `command` is not for a POSIX shell, so it is not parsed.
    #[serde(rename = "foreign", skip_serializing_if = "std::ops::Not::not")]
    pub is_foreign_code: bool,
    /// What runs `command` in place of Bash.
    #[serde(skip)]
    pub windows_shell: Option<WindowsShell>,
    /// The tool, or the `tool.field`, that the agent's census lacks.
    #[serde(skip)]
    pub unknown: Option<String>,
    /// More paths, which only the file system can tell. They are looked up only for scripts.
    #[serde(skip)]
    pub lookups: Vec<Lookup>,
    /// Those that did not fit into `paths`.
    #[serde(skip)]
    pub cut_paths: Vec<String>,
    /// There may be paths that are in neither list.
    #[serde(skip)]
    pub has_unseen_paths: bool,
    /// It lists the files in `paths`, and shows nothing of them.
    #[serde(skip)]
    pub shows_only_names: bool,
    /// Why it was not taken apart. No script may judge it.
    #[serde(skip)]
    pub excess: Option<String>,
    /// When it ended, for a result that the agent tells of late.
    #[serde(skip)]
    pub ended: Option<super::Time>,
    /// This result follows its first, as when a command ends that went on in the background.
    #[serde(skip)]
    pub is_told_again: bool,
    /// `tenter run` has seen it in an editor's protocol, and no hook of the agent's has.
    #[serde(skip)]
    pub is_relayed: bool,
    #[serde(skip)]
    pub facts: Option<Arc<Facts>>,
}

/// A list of absolute paths, of which a payload may have room for only the first.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Files {
    pub listed: Vec<String>,
    #[serde(skip)]
    pub cut: Vec<String>,
}

impl Files {
    pub fn all(&self) -> impl Iterator<Item = &String> {
        self.listed.iter().chain(&self.cut)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum WindowsShell {
    PowerShell,
    #[strum(to_string = "cmd")]
    Cmd,
}

/// How an agent finds the files that a call means. Folders and paths are absolute.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Lookup {
    /// This path, if it exists.
    Existing(String),
    /// What a path with `*`, `**`, `[…]` or `{…}` in it matches, hidden files too.
    Glob(String),
    /// The files that `rg --hidden --glob …` would search in `folder`.
    Below { folder: String, globs: Vec<String> },
    /// If `path` is no folder: the folder that holds it, and the files that `globs` choose there.
    Around { path: String, globs: Vec<String> },
    /// If there is no file `unless`: those below `folder` whose path ends in `ending`.
    Ending { folder: String, ending: String, unless: String },
}

/// What a shell line says beyond its commands. The fields are those of `ParsedLine`.
#[derive(Debug, Clone, Serialize)]
pub struct ShellFacts {
    pub cwds: Vec<Option<String>>,
    pub writes: Vec<String>,
    pub code_from: Vec<Vec<String>>,
    pub dynamic: bool,
}

impl Tool {
    pub fn raw_input(&self) -> Option<&RawValue> {
        self.input.as_deref().map(Box::as_ref)
    }

    /// Tells one call from another across an agent's messages, some of which carry no id.
    pub fn key(&self) -> u64 {
        match &self.command {
            Some(command) => fingerprint(command),
            None if !self.paths.is_empty() => fingerprint(&(self.kind, &self.paths)),
            None => fingerprint(&(&self.name, self.raw_input().map(RawValue::get))),
        }
    }

    /// Marks the call as unsure. The first reason stays.
    pub fn mark_unsure(&mut self, why: &str) {
        self.unsure.get_or_insert_with(|| one_line(why, 300));
    }

    /// Marks a call that may touch files which are not among its paths.
    pub fn mark_paths_unsure(&mut self, why: &str) {
        self.mark_unsure(why);
        self.has_unseen_paths = true;
    }

    pub fn add_deleted(&mut self, path: String) {
        self.deletes.listed.push(path);
    }

    pub fn add_path(&mut self, path: String) {
        if !self.paths.contains(&path) {
            self.paths.push(path);
        }
    }

    /// Makes it a call that runs nothing, of a tool that could.
    pub fn set_kind(&mut self, kind: ToolKind) {
        (self.kind, self.command, self.workdir) = (kind, None, None);
    }

    /// Marks the tool, or one of its fields, as not known.
    pub fn mark_unknown(&mut self, field: Option<&str>) {
        let name =
            field.map_or_else(|| self.name.clone(), |field| format!("{}.{field}", self.name));
        let name = one_line(&name, 120);
        self.mark_unsure(&format!(
            "Tenter does not know the {} `{name}`",
            field.map_or("tool", |_| "field")
        ));
        self.unknown = Some(name);
    }

    /// Makes it a call that runs `code`, which is in a language that Tenter does not parse.
    pub fn set_code(&mut self, code: String, language: &str) {
        (self.kind, self.command, self.is_foreign_code) = (ToolKind::Shell, Some(code), true);
        self.mark_unsure(&format!("it is {language}, and only a POSIX shell's line is parsed"));
    }

    /// The call as it is stored, without the lines that its input has already.
    pub fn without_lines(&self) -> Cow<'_, Self> {
        match self.added {
            Some(_) => Cow::Owned(Self { added: None, removed: None, ..self.clone() }),
            None => Cow::Borrowed(self),
        }
    }

    /// The same call with another shell command.
    pub fn with_command(&self, command: &str) -> Self {
        let input = self.raw_input().map(Draft::from).unwrap_or_default().with("command", command);
        let input = input.into_raw().map(Arc::from);
        Self { command: Some(command.to_owned()), input, ..self.clone() }
    }

    /// What the call does, in a few words for a person.
    pub fn summary(&self) -> String {
        const LIMIT: usize = 160;
        if let Some(command) = &self.command {
            return one_line(command, LIMIT);
        }
        let text = match (self.kind, self.paths.first()) {
            (ToolKind::Ask, _) => Question::all_of(self).into_iter().next().map(|first| first.text),
            (_, Some(path)) => {
                Some(format!("{} {}", self.kind.name(), path.rsplit('/').next().unwrap_or(path)))
            }
            _ => None,
        };
        one_line(text.as_deref().unwrap_or(&self.name), LIMIT)
    }
}
