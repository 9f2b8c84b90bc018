//! Everything in a tree, with what would keep it from running. Nothing is a silent no-op.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::interpreter::Program;
use super::script::{self, MAX_NARROWING, Script, is_no_hook, is_off_name};
use super::{Tree, syntax};
use crate::config::Env;
use crate::event::{self, CATALOG, Mode, Status, ToolKind};
use crate::facts::programs::Programs;
use crate::os::files;
use crate::problem::Problem;
use crate::text::{self, Names, lists};

/// An event's folder, its sub-folders and a script.
const MAX_DEPTH: usize = MAX_NARROWING + 2;
const MAX_ENTRIES: usize = 10_000;

/// The events that users know under their agents' names.
const ALIASES: [(&str, Names); 7] = [
    ("tool_use", "pretooluse beforetool pretoolcall toolcall"),
    ("tool_result", "posttooluse aftertool"),
    ("user_message", "userpromptsubmit"),
    ("agent_complete", "stop afteragent"),
    ("subagent_complete", "subagentstop"),
    ("compact", "precompact"),
    ("alert", "notification"),
];

#[derive(Debug)]
pub struct Item {
    pub script: Script,
    pub event: String,
    /// The sub-folders between the event and the script.
    pub narrowed: Vec<String>,
    pub enabled: bool,
    pub problems: Vec<Problem>,
}

impl Item {
    /// Its problems, each led by its path in the tree.
    pub fn named_problems(&self) -> impl Iterator<Item = Problem> {
        self.problems.iter().map(|problem| problem.clone().about(self.script.label()))
    }
}

/// The built-in event that `name` was probably meant to be.
pub fn meant_event(name: &str) -> Option<&'static str> {
    if event::info(name).is_some() {
        return None;
    }
    let bare = |name: &str| name.to_lowercase().replace(['_', '-', '.', ' '], "");
    let names = CATALOG.iter().map(|event| event.name);
    let exact =
        names.clone().chain(["all"]).find(|known| bare(known) == bare(name) && *known != name);
    let alias =
        || ALIASES.iter().find(|(_, names)| lists(names, &bare(name))).map(|(event, _)| *event);
    exact.or_else(alias).or_else(|| text::closest(name, names))
}

pub fn has_scripts(dir: &Path) -> bool {
    let TreeFiles { files, problems } = list(dir);
    !problems.is_empty() || files.iter().any(|path| !path.iter().any(is_off_name))
}

/// What is wrong in the tree apart from its scripts: folders that cannot be read, and helpers.
pub fn problems(env: &Env, tree: &Tree) -> Vec<Problem> {
    let TreeFiles { files, mut problems } = list(&tree.dir);
    for path in files.iter().filter(|path| is_helper(path)) {
        let named = |problem: Problem| problem.about(text::path_line(path, 400));
        if let Err(error) = files::read_regular(&tree.dir.join(path), 0) {
            let cause = format!("it cannot be read: {error}");
            problems.push(named(Problem::new(cause, "make it a readable file")));
        }
        problems.extend(syntax::problems(env, &tree.dir.join(path), true).into_iter().map(named));
    }
    problems.extend(Programs::of([tree.dir.as_path()]).mistakes);
    problems
}

/// Adds the lines that the script's interpreter would stumble over. It starts that program.
pub fn check_syntax(env: &Env, item: &mut Item) {
    item.problems.extend(syntax::problems(env, &item.script.path, false));
}

/// Packages that are kept beside helpers are not the user's to mend.
fn is_helper(path: &Path) -> bool {
    path.iter().rev().take(3).any(|name| name == "_lib")
}

/// The scripts in the tree's folder, by event and in running order. `agents` may name sub-folders.
pub fn take(env: &Env, tree: &Tree, agents: &[&str]) -> Vec<Item> {
    let mut files = list(&tree.dir).files;
    files.retain(|path| path.iter().all(|name| name != "_lib"));
    let script =
        |path: &PathBuf| Script::new(tree, &tree.dir, &event_of(path), tree.dir.join(path));
    let mut scripts: Vec<Script> = files.iter().map(script).collect();
    script::sort(&mut scripts);
    let mut items: Vec<Item> =
        scripts.into_iter().filter_map(|script| examine(env, script, agents)).collect();
    let rank =
        |event: &str| CATALOG.iter().position(|known| known.name == event).unwrap_or(CATALOG.len());
    items.sort_by_key(|item| {
        (rank(&item.event), item.event.clone(), item.script.mode != Mode::Sync)
    });
    items
}

fn event_of(path: &Path) -> String {
    let first = path.parent().and_then(|folder| folder.iter().next()).unwrap_or_default();
    first.to_string_lossy().trim_start_matches('_').to_owned()
}

#[derive(Default)]
struct TreeFiles {
    /// Inside the tree, without hidden files, leftovers and logs.
    files: Vec<PathBuf>,
    /// Why there may be more.
    problems: Vec<Problem>,
}

fn list(dir: &Path) -> TreeFiles {
    let (mut listing, mut folders, mut seen) =
        (TreeFiles::default(), VecDeque::from([PathBuf::new()]), 0);
    while let Some(folder) = folders.pop_front() {
        let entries = files::if_present(fs::read_dir(dir.join(&folder)))
            // A folder that can be listed may still be closed to all that is in it.
            .and_then(|entries| {
                files::if_present(fs::metadata(dir.join(&folder).join("."))).map(|_| entries)
            })
            .and_then(|entries| {
                entries.into_iter().flatten().take(MAX_ENTRIES + 1).collect::<io::Result<Vec<_>>>()
            });
        let entries = entries.unwrap_or_else(|error| {
            let path = text::path_line(dir.join(&folder).components().as_path(), 400);
            let hint = format!("run `chmod u+rwx {}`", text::shell_word(&path));
            let is_off = folder.iter().any(|name| is_off_name(name) && name != "_lib");
            listing.problems.extend(
                (!is_off).then(|| Problem::new(format!("{path} cannot be read: {error}"), hint)),
            );
            Vec::new()
        });
        for entry in entries {
            let (name, path) = (entry.file_name(), folder.join(entry.file_name()));
            seen += 1;
            if seen > MAX_ENTRIES {
                let cause =
                    format!("it has over {MAX_ENTRIES} files, so not all are listed and checked");
                listing
                    .problems
                    .push(Problem::new(cause, "move files that are not hooks out of the tree"));
                return listing;
            }
            if name.as_encoded_bytes().starts_with(b".")
                || is_no_hook(&name)
                || path == Path::new("logs")
                || name == "__pycache__"
            {
                continue;
            }
            let deepest = if path.iter().any(|name| name == "_lib") { 3 } else { MAX_DEPTH };
            if !entry.path().is_dir() {
                listing.files.push(path);
            } else if path.iter().count() < deepest {
                folders.push_back(path);
            } else if !path.iter().any(is_off_name) {
                let cause = format!(
                    "{} is nested too deeply, so nothing in it runs",
                    text::path_line(&path, 400)
                );
                listing.problems.push(Problem::new(
                    cause,
                    format!("nest at most {MAX_NARROWING} sub-folders, or move it into `_lib/`"),
                ));
            }
        }
    }
    listing
}

fn examine(env: &Env, mut script: Script, agents: &[&str]) -> Option<Item> {
    let path = script.inside().to_owned();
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

    let mut problems = script.options().problems(&event, script.mode);
    if let Some(problem) =
        Program::inspect(env, &script).err().filter(|_| !script.is_windows_only())
    {
        problems.push(problem.about("it cannot start"));
    }
    problems.extend(
        misplaced(&event)
            .or_else(|| narrowed.iter().find_map(|name| misnarrowed(&event, name, agents))),
    );
    problems.extend(contradictory(&narrowed, agents));
    problems.extend(misnamed(&script));
    if !enabled {
        problems.clear();
    }
    Some(Item { script, event, narrowed, enabled, problems })
}

fn misplaced(event: &str) -> Option<Problem> {
    let shown = text::one_line(event, 80);
    if event.is_empty() {
        let hint = "move it into the folder of an event from `tenter events`, or into `_lib/`";
        return Some(Problem::new("it is not in an event's folder, so it never runs", hint));
    }
    if let Some(meant) = meant_event(event) {
        let hint = format!("did you mean `{meant}`? Rename the folder");
        return Some(Problem::new(format!("no agent fires `{shown}`"), hint));
    }
    let invalid = event != "all" && event::check_name(event).is_err();
    invalid.then(|| {
        let hint = "use a letter, then letters, digits, `_`, `-` or `.`";
        Problem::new(format!("`{shown}` is not an event name"), hint)
    })
}

fn misnarrowed(event: &str, folder: &str, agents: &[&str]) -> Option<Problem> {
    let has = |field| event::info(event).is_none_or(|info| info.fields.contains(&field));
    let kinds = ToolKind::NAMES.iter().filter(|_| has("tool"));
    let statuses = Status::NAMES.iter().filter(|_| has("status"));
    let known: Vec<&str> = kinds.chain(statuses).chain(agents).copied().collect();
    if known.contains(&folder) {
        return None;
    }
    let hint = match text::closest(folder, known.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("use one of: {}", known.join(", ")),
    };
    let folder = text::one_line(folder, 80);
    Some(Problem::new(format!("the sub-folder `{folder}` matches nothing, so it never runs"), hint))
}

fn contradictory(narrowed: &[String], agents: &[&str]) -> Option<Problem> {
    [agents, &ToolKind::NAMES, &Status::NAMES].into_iter().find_map(|names| {
        let mut named = narrowed.iter().filter(|folder| names.contains(&folder.as_str()));
        let first = named.next()?;
        let second = named.find(|other| *other != first)?;
        let cause = format!("no event is both `{first}` and `{second}`, so it never runs");
        Some(Problem::new(cause, "put a copy into each of the two folders, and do not nest them"))
    })
}

fn misnamed(script: &Script) -> Option<Problem> {
    let name = script.name();
    if script.mode == Mode::All {
        let cause = "scripts in `all/` are async, so this one blocks nothing";
        return name
            .starts_with("sync-")
            .then(|| Problem::new(cause, "move it into its event's folder"));
    }
    let lower = name.to_lowercase();
    let first_word = lower
        .split(|c: char| !c.is_ascii_alphabetic())
        .find(|word| !word.is_empty())
        .unwrap_or_default();
    let is_near = ["sync", "synch", "snyc", "sycn", "syn", "snc", "sinc", "ysnc", "syc", "synd"]
        .contains(&first_word);
    (script.mode == Mode::Async && is_near).then(|| {
        let cause = "its name is close to `sync-`, but it runs async and blocks nothing";
        Problem::new(cause, "start the name with `sync-` to make it a gate, or rename it")
    })
}
