//! Builds the common [`Tool`] from an agent's name for it and its arguments.

use std::collections::HashSet;
use std::path::Path;

use serde_json::value::RawValue;

use super::message::{Object, string_of};
use super::{Incoming, patch};
use crate::event::{Tool, ToolKind};
use crate::{files, text};

const PATH_FIELDS: [&str; 7] =
    ["file_path", "filePath", "path", "notebook_path", "dir_path", "absolute_path", "paths"];
const WORKDIR_FIELDS: [&str; 3] = ["workdir", "cwd", "dir_path"];
const PATCH_FIELDS: [&str; 4] = ["command", "patch", "patchText", "input"];

/// An agent's tools by kind.
pub type Kinds = [(ToolKind, &'static [&'static str])];

pub fn kind_of(name: &str, kinds: &Kinds) -> ToolKind {
    let listed = kinds.iter().find(|(_, names)| names.contains(&name)).map(|(kind, _)| *kind);
    listed.unwrap_or(if name.starts_with("mcp__") { ToolKind::Mcp } else { ToolKind::Other })
}

impl Incoming<'_> {
    pub fn tool(&self, id: Option<String>, name: String, kind: ToolKind, input: Option<&RawValue>) -> Tool {
        let fields = input.map(Object::of).unwrap_or_default();
        let argv = || {
            Some(
                fields
                    .get::<Vec<String>>("command")?
                    .iter()
                    .map(|word| text::shell_word(word))
                    .collect::<Vec<_>>()
                    .join(" "),
            )
        };
        let command =
            (kind == ToolKind::Shell).then(|| fields.string("command").or_else(argv).unwrap_or_default());
        let workdir =
            command.as_ref().and_then(|_| WORKDIR_FIELDS.iter().find_map(|field| fields.string(field)));
        let workdir = workdir.map(|folder| self.absolute(&folder));
        let mut paths = Vec::new();
        if matches!(kind, ToolKind::Edit | ToolKind::Read | ToolKind::Search) {
            let values =
                PATH_FIELDS.iter().flat_map(|field| fields.raw(field).into_iter().chain(fields.items(field)));
            paths.extend(values.filter_map(string_of).filter(|path| !path.is_empty()));
        }
        if kind == ToolKind::Edit {
            for text in PATCH_FIELDS.iter().filter_map(|field| fields.string(field)) {
                paths.extend(patch::paths(&text).map(str::to_owned));
            }
        }
        let mut known = HashSet::new();
        let paths =
            paths.iter().map(|path| self.absolute(path)).filter(|path| known.insert(path.clone())).collect();
        Tool {
            id,
            name,
            kind,
            command,
            workdir,
            paths,
            input: input.map(ToOwned::to_owned),
            ..Tool::default()
        }
    }

    pub fn absolute(&self, path: &str) -> String {
        let in_home = self.home.and_then(|home| Some(home.join(Path::new(path).strip_prefix("~").ok()?)));
        files::normalise(&in_home.unwrap_or_else(|| self.cwd.join(path))).to_string_lossy().into_owned()
    }
}
