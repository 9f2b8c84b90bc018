//! Builds the common [`Tool`] from an agent's name for it and its arguments.

use std::path::Path;

use itertools::Itertools;
use serde_json::value::RawValue;

use super::census::{Field, KnownTool};
use super::{Agent, Message, limits};
use crate::config::Env;
use crate::event::{Lookup, Tool, ToolKind};
use crate::json::Object;
use crate::os::{files, paths};
use crate::{patch, text};

impl Message<'_> {
    /// A call of a tool whose name starts with `mcp__`, or else is looked up in the census.
    pub fn tool(&self, id: Option<String>, name: String, input: Option<&RawValue>) -> Tool {
        let census = self.census;
        let fields = input.map(Object::of).unwrap_or_default();
        let mut tool =
            Tool { id, name, input: input.map(|raw| raw.to_owned().into()), ..Tool::default() };
        match census.tool(&tool.name) {
            Some(known) => self.read_fields(known, &fields, &mut tool),
            None if tool.name.starts_with("mcp__") => tool.kind = ToolKind::Mcp,
            None if census.ignores_tool(&tool.name) => {}
            None => tool.mark_unknown(None),
        }
        if tool.excess.is_none() {
            (census.refine)(self, &fields, &mut tool);
        }
        limits::check_paths(&mut tool);
        tool.windows_shell = census.windows_shell.filter(|_| cfg!(windows));
        tool.paths = tool.paths.into_iter().unique().collect();
        tool
    }

    fn read_fields(&self, known: &KnownTool, fields: &Object, tool: &mut Tool) {
        tool.kind = known.kind;
        limits::check_arguments(known, fields, tool);
        if tool.excess.is_some() {
            return;
        }
        tool.shows_only_names = known.fields.iter().any(|(_, field)| *field == Field::Listed);
        let absolute = |path: &str| self.absolute(&(self.census.clean_path)(path));
        let mut globs = Vec::new();
        for (name, field) in known.fields.iter().filter(|(name, _)| fields.has(name)) {
            let Some(mut texts) = fields.strings(name) else {
                tool.mark_unsure(&format!("its `{name}` is not text"));
                continue;
            };
            if *field != Field::Command {
                texts.retain(|text| !text.is_empty());
            }
            if matches!(field, Field::Workdir | Field::Path | Field::Listed | Field::Glob) {
                texts = limits::paths(tool, texts);
            }
            match field {
                Field::Command if fields.items(name).next().is_none() => tool.command = texts.pop(),
                Field::Command => tool.command = Some(text::shell_line(&texts)),
                Field::Code(language) => tool.set_code(texts.join("\n"), language),
                Field::Workdir => tool.workdir = texts.first().map(|folder| absolute(folder)),
                Field::Path | Field::Listed => {
                    tool.paths.extend(texts.iter().map(|path| absolute(path)));
                }
                Field::Glob => globs.append(&mut texts),
                Field::Patch => {
                    let named =
                        limits::paths(tool, texts.iter().flat_map(|text| patch::paths(text)));
                    let deleted =
                        limits::paths(tool, texts.iter().flat_map(|text| patch::deleted(text)));
                    tool.paths.extend(named.into_iter().map(absolute));
                    tool.deletes.listed.extend(deleted.into_iter().map(absolute));
                }
            }
        }
        if known.kind == ToolKind::Shell {
            tool.command.get_or_insert_default();
        }
        if !globs.is_empty() {
            let folders =
                if tool.paths.is_empty() { vec![self.absolute(".")] } else { tool.paths.clone() };
            // Each folder gets all globs.
            let has_room = !limits::paths(tool, folders.iter().flat_map(|_| &globs)).is_empty();
            let folders = if has_room { folders } else { Vec::new() };
            tool.lookups.extend(
                folders.into_iter().map(|folder| Lookup::Below { folder, globs: globs.clone() }),
            );
        }
        if let Some(field) =
            fields.names_with_text().find(|field| known.has_facts() && !known.knows(field))
        {
            tool.mark_unknown(Some(field));
        }
    }

    pub fn absolute(&self, path: &str) -> String {
        let in_home =
            self.home.and_then(|home| Some(home.join(Path::new(path).strip_prefix("~").ok()?)));
        files::normalise(&in_home.unwrap_or_else(|| self.cwd.join(paths::read(path))))
            .to_string_lossy()
            .into_owned()
    }
}

impl Agent {
    /// A call with this id and name, whose message is long gone.
    pub fn tool(
        &self,
        env: &Env,
        cwd: &Path,
        (id, name): (Option<String>, String),
        input: Option<&RawValue>,
    ) -> Tool {
        let (json, census, home) = (&Object::default(), &self.census, env.home().ok());
        Message { json, census, cwd, home, variable: &|_| None, via: "" }.tool(id, name, input)
    }
}

/// A call of an MCP tool, under an agent whose names for them do not show it.
pub fn mcp_tool(id: Option<String>, name: String, input: Option<&RawValue>) -> Tool {
    let input = input.map(|raw| raw.to_owned().into());
    Tool { id, name, kind: ToolKind::Mcp, input, ..Tool::default() }
}
