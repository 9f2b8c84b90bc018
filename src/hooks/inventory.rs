//! Everything in a tree, with what would keep it from running. Nothing is a silent no-op.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::interpreter::Program;
use super::options::Options;
use super::script::{self, is_no_hook, is_off_name};
use super::{Script, Tree};
use crate::config::Env;
use crate::event::{self, CATALOG, Mode, Status, ToolKind};
use crate::problem::Problem;
use crate::text;

const MAX_DEPTH: usize = 5;
const MAX_ENTRIES: usize = 10_000;

/// The events that users know under their agents' names.
const ALIASES: [(&str, &str); 12] = [
    ("pretooluse", "tool_use"),
    ("beforetool", "tool_use"),
    ("pretoolcall", "tool_use"),
    ("toolcall", "tool_use"),
    ("posttooluse", "tool_result"),
    ("aftertool", "tool_result"),
    ("userpromptsubmit", "user_message"),
    ("stop", "agent_complete"),
    ("afteragent", "agent_complete"),
    ("subagentstop", "subagent_complete"),
    ("precompact", "compact"),
    ("notification", "alert"),
];

#[derive(Debug)]
pub struct Item {
    pub script: Script,
    pub event: String,
    /// The sub-folders between the event and the script.
    pub narrowed: Vec<String>,
    pub enabled: bool,
    pub options: Options,
    pub problems: Vec<Problem>,
}

impl Item {
    pub fn timeout(&self) -> Duration {
        self.options.time_limit(self.script.mode)
    }
}

/// The built-in event that `name` was probably meant to be.
pub fn meant_event(name: &str) -> Option<&'static str> {
    if event::info(name).is_some() {
        return None;
    }
    let bare = |name: &str| name.to_lowercase().replace(['_', '-', '.', ' '], "");
    let names = CATALOG.iter().map(|event| event.name);
    let exact = names.clone().chain(["all"]).find(|known| bare(known) == bare(name) && *known != name);
    let alias = || ALIASES.iter().find(|(alias, _)| *alias == bare(name)).map(|(_, event)| *event);
    exact.or_else(alias).or_else(|| text::closest(name, names))
}

pub(super) fn has_scripts(dir: &Path) -> bool {
    files_of(dir).iter().any(|path| !path.iter().any(is_off_name))
}

/// The scripts in the tree's folder, by event and in running order. `agents` may name sub-folders.
pub fn take(env: &Env, tree: &Tree, agents: &[&str]) -> Vec<Item> {
    let mut scripts: Vec<Script> = files_of(&tree.dir)
        .into_iter()
        .map(|path| Script::new(tree, &tree.dir, &event_of(&path), tree.dir.join(&path)))
        .collect();
    script::sort(&mut scripts);
    let mut items: Vec<Item> =
        scripts.into_iter().filter_map(|script| examine(env, script, agents)).collect();
    let rank = |event: &str| CATALOG.iter().position(|known| known.name == event).unwrap_or(CATALOG.len());
    items.sort_by_key(|item| (rank(&item.event), item.event.clone(), item.script.mode != Mode::Sync));
    items
}

fn event_of(path: &Path) -> String {
    let first = path.parent().and_then(|folder| folder.iter().next()).unwrap_or_default();
    first.to_string_lossy().trim_start_matches('_').to_owned()
}

/// Paths inside `dir`, without hidden files, leftovers, logs and helpers.
fn files_of(dir: &Path) -> Vec<PathBuf> {
    let (mut found, mut folders, mut seen) = (Vec::new(), vec![PathBuf::new()], 0);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(dir.join(&folder)).into_iter().flatten().flatten().take(MAX_ENTRIES - seen)
        {
            let (name, path) = (entry.file_name(), folder.join(entry.file_name()));
            seen += 1;
            if name.as_encoded_bytes().starts_with(b".")
                || is_no_hook(&name)
                || path == Path::new("logs")
                || name == "_lib"
                || name == "__pycache__"
            {
                continue;
            }
            if !entry.path().is_dir() {
                found.push(path);
            } else if path.iter().count() < MAX_DEPTH {
                folders.push(path);
            }
        }
    }
    found
}

fn examine(env: &Env, mut script: Script, agents: &[&str]) -> Option<Item> {
    let path = script.path.strip_prefix(&script.tree).ok()?.to_owned();
    let event = event_of(&path);
    let enabled = !path.iter().any(is_off_name);
    let in_helper_folder =
        is_off_name(path.iter().next()?) && event::info(&event).is_none() && event != "all";
    if in_helper_folder {
        return None;
    }
    let narrowed: Vec<String> =
        path.parent()?.iter().skip(1).map(|name| name.to_string_lossy().into_owned()).collect();
    if script.mode == Mode::Async && script.name().starts_with("_sync-") {
        script.mode = Mode::Sync;
    }
    let options = Options::of(&script);
    let mut problems = options.problems(&event, script.mode);
    if let Some(problem) = Program::inspect(env, &script).err().filter(|_| !script.is_windows_only()) {
        problems.push(Problem::new(format!("it cannot start: {}", problem.cause), problem.mend));
    }
    problems.extend(
        misplaced(&event).or_else(|| narrowed.iter().find_map(|name| misnarrowed(&event, name, agents))),
    );
    problems.extend(misnamed(&script));
    if !enabled {
        problems.clear();
    }
    Some(Item { script, event, narrowed, enabled, options, problems })
}

fn misplaced(event: &str) -> Option<Problem> {
    let shown = text::one_line(event, 80);
    if event.is_empty() {
        return Some(Problem::new(
            "it is in no event's folder, so it never runs",
            "move it into one (`tenter events`), or into `_lib/`",
        ));
    }
    if let Some(meant) = meant_event(event) {
        return Some(Problem::new(
            format!("no agent fires `{shown}`"),
            format!("did you mean `{meant}`? Rename the folder"),
        ));
    }
    let invalid = event != "all" && event::check_name(event).is_err();
    invalid.then(|| {
        Problem::new(
            format!("`{shown}` is not an event name"),
            "use a letter, then letters, digits, `_`, `-` or `.`",
        )
    })
}

fn misnarrowed(event: &str, folder: &str, agents: &[&str]) -> Option<Problem> {
    let has = |field| event::info(event).is_none_or(|info| info.fields.contains(&field));
    let kinds = ToolKind::NAMES.iter().filter(|_| has("tool"));
    let known: Vec<&str> =
        kinds.chain(Status::NAMES.iter().filter(|_| has("status"))).chain(agents).copied().collect();
    (!known.contains(&folder)).then(|| {
        let cause =
            format!("the sub-folder `{}` matches nothing, so it never runs", text::one_line(folder, 80));
        match text::closest(folder, known.iter().copied()) {
            Some(meant) => Problem::new(cause, format!("did you mean `{meant}`?")),
            None => Problem::new(cause, format!("use one of: {}", known.join(", "))),
        }
    })
}

fn misnamed(script: &Script) -> Option<Problem> {
    let name = script.name();
    if script.mode == Mode::All {
        let cause = "scripts in `all/` are async, so this one blocks nothing";
        return name.starts_with("sync-").then(|| Problem::new(cause, "move it into its event's folder"));
    }
    let lower = name.to_lowercase();
    let first_word =
        lower.split(|c: char| !c.is_ascii_alphabetic()).find(|word| !word.is_empty()).unwrap_or_default();
    let is_near =
        ["sync", "synch", "snyc", "sycn", "syn", "snc", "sinc", "ysnc", "syc", "synd"].contains(&first_word);
    (script.mode == Mode::Async && is_near).then(|| {
        Problem::new(
            "its name is close to `sync-`, but it runs async and blocks nothing",
            "start the name with `sync-` to make it a gate, or rename it",
        )
    })
}
