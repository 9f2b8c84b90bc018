//! How much of a call is taken apart. A call with more is refused, since a gate must not judge a
//! part of it.

use serde_json::value::RawValue;

use super::census::KnownTool;
use crate::event::{Lookup, Tool, ToolKind};
use crate::json::{self, MAX_ITEMS, Object};

/// No system has longer ones.
pub const MAX_PATH_BYTES: usize = 32 << 10;
const MAX_BYTES: usize = 2 << 20;

/// Counts the paths and globs of one call.
#[derive(Default)]
pub struct Room {
    count: usize,
    bytes: usize,
}

impl Room {
    pub fn takes(&mut self, path: &str) -> bool {
        self.count += 1;
        self.bytes += if path.len() > MAX_PATH_BYTES { MAX_BYTES + 1 } else { path.len() };
        !self.is_overrun()
    }

    pub fn is_overrun(&self) -> bool {
        self.count > MAX_ITEMS || self.bytes > MAX_BYTES
    }
}

pub fn refuse_paths(tool: &mut Tool) {
    let (all, each) = (MAX_BYTES >> 20, MAX_PATH_BYTES >> 10);
    let limit = format!("{MAX_ITEMS}, of {all} MiB in all, or of {each} KiB each");
    refuse(tool, &format!("its paths are over the limit of {limit}"));
}

fn refuse(tool: &mut Tool, why: &str) {
    tool.mark_paths_unsure(why);
    tool.excess
        .get_or_insert_with(|| format!("the call is too large: {why}; split it into smaller ones"));
}

/// All of `paths`, or none if the call is refused for them.
pub fn paths<T: AsRef<str>>(tool: &mut Tool, paths: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut room = Room::default();
    let all = paths
        .into_iter()
        .map(|path| room.takes(path.as_ref()).then_some(path))
        .collect::<Option<_>>();
    all.unwrap_or_else(|| {
        refuse_paths(tool);
        Vec::new()
    })
}

/// Looks only at the arguments that are kept in pieces. One that is not known stays text, and a
/// list of objects is read item by item, unless they are questions.
pub(super) fn check_arguments(known: &KnownTool, fields: &Object, tool: &mut Tool) {
    let has_objects = |raw: &RawValue| {
        json::items_of(raw.get()).next().is_some_and(|first| first.get().starts_with('{'))
    };
    let is_dense = |(name, raw): &&(String, &RawValue)| {
        json::is_dense(raw)
            && (known.kind == ToolKind::Ask || (known.knows(name) && !has_objects(raw)))
    };
    if fields.is_cut() {
        refuse(tool, &format!("its arguments are over the limit of {MAX_ITEMS}"));
    } else if let Some((name, _)) = fields.fields().iter().find(is_dense) {
        let name = crate::text::one_line(name, 60);
        refuse(tool, &format!("its `{name}` is over the limit of {MAX_ITEMS} values"));
    }
}

/// A call that is refused keeps nothing that anyone could take apart later.
pub(super) fn check_paths(tool: &mut Tool) {
    let (mut named, mut looked_up) = (Room::default(), Room::default());
    if !(tool.paths.iter().chain(&tool.workdir).all(|path| named.takes(path))
        && tool.lookups.iter().flat_map(texts_of).all(|path| looked_up.takes(path)))
    {
        refuse_paths(tool);
    }
    if tool.excess.is_some() {
        (tool.input, tool.workdir, tool.paths, tool.deletes, tool.lookups) = Default::default();
    }
}

fn texts_of(lookup: &Lookup) -> impl Iterator<Item = &String> {
    let (path, more) = match lookup {
        Lookup::Existing(path) | Lookup::Glob(path) => (path, &[][..]),
        Lookup::Below { folder: path, globs } | Lookup::Around { path, globs } => {
            (path, &globs[..])
        }
        Lookup::Ending { folder, ending, .. } => (folder, std::slice::from_ref(ending)),
    };
    more.iter().chain([path])
}
