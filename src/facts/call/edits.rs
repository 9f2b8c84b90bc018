//! What an edit tool's call replaces, whatever the agent calls its arguments.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use itertools::Itertools;
use similar::{ChangeTag, TextDiff};

use crate::draft::Draft;
use crate::event::{ChangedLines, Tool};
use crate::json::{self, MAX_ITEMS, Object};
use crate::os::files;
use crate::text;

/// The lines of a larger call or file are not compared.
const MAX_BYTES: usize = 2 << 20;

pub struct Edit<'a> {
    pub path: Cow<'a, str>,
    /// `None` where the whole file is written.
    pub old: Option<Draft<'a>>,
    pub new: Draft<'a>,
    /// Every place that has the old text is meant.
    pub is_for_all: bool,
}

fn text_in<'a>(fields: &Object<'a>, names: &str) -> Option<Draft<'a>> {
    let raw = names.split(' ').find_map(|name| fields.raw(name));
    raw.filter(|raw| raw.get().starts_with('"')).map(Draft::from)
}

fn patch_of(fields: &Object) -> String {
    let raw =
        ["patch", "patchText", "input", "_input", "command"].iter().find_map(|it| fields.raw(it));
    raw.and_then(json::string_of).unwrap_or_default()
}

fn lines_marked(body: &str, marks: &[char]) -> String {
    body.lines().filter_map(|line| line.strip_prefix(marks)).flat_map(|line| [line, "\n"]).collect()
}

/// At least one for each of the tool's paths, and whether all were understood. It stops soon after
/// [`MAX_ITEMS`].
pub fn edits<'a>(tool: &'a Tool, cwd: &Path) -> (Vec<Edit<'a>>, bool) {
    let given = tool.raw_input().map(Object::of).unwrap_or_default();
    let Some(first) = tool.paths.first() else { return (Vec::new(), false) };
    let in_first = |old, new, is_for_all| Edit { path: first.into(), old, new, is_for_all };
    let replacement = |given: &Object<'a>| {
        let old = text_in(given, "old_string oldString oldText old_text old_str originalContent");
        let new = text_in(given, "new_string newString newText new_text new_str newContent");
        let all = ["replace_all", "replaceAll", "allow_multiple", "change_all"];
        let old = old.or_else(|| given.has("insert_line").then(|| "".into()))?;
        Some(in_first(
            Some(old),
            new.unwrap_or_else(|| "".into()),
            all.iter().any(|it| given.flag(it)),
        ))
    };
    let patch = patch_of(&given);
    let mut edits = patched_files(&patch, &tool.paths, cwd);
    // Which file they go into is not known, so each gets them all.
    let unread = if edits.is_empty() { lines_marked(&patch, &['+']) } else { String::new() };
    let content = text_in(&given, "content file_text contents file_content");
    let appended = (given.text("mode") == "append").then(|| "".into());
    edits.extend(content.map(|content| in_first(appended, content, false)));
    edits.extend(replacement(&given));
    edits.extend(given.objects("edits").filter_map(|each| replacement(&each)).take(MAX_ITEMS + 1));
    let named: HashSet<&str> = edits.iter().map(|edit| &*edit.path).collect();
    let others = tool.paths.iter().filter(|path| !named.contains(path.as_str())).collect_vec();
    let is_understood =
        !edits.is_empty() || others.iter().all(|it| tool.deletes.listed.contains(it));
    for path in others {
        let (old, new) = (Some("".into()), Draft::of(&unread));
        edits.push(Edit { path: path.into(), old, new, is_for_all: false });
    }
    (edits, is_understood)
}

/// The path that a patch means by `file`. It may be meant for another folder than the session's.
fn path_for(file: &str, paths: &[String], cwd: &Path) -> String {
    let beside = files::normalise(&cwd.join(file)).to_string_lossy().into_owned();
    let elsewhere = || paths.iter().find(|path| Path::new(path).ends_with(file));
    paths
        .iter()
        .take(200)
        .find(|path| **path == beside)
        .or_else(elsewhere)
        .cloned()
        .unwrap_or(beside)
}

/// One for each file of a `*** Begin Patch` patch. A deletion is an edit without text.
fn patched_files<'a>(text: &str, paths: &[String], cwd: &Path) -> Vec<Edit<'a>> {
    let mut sections: Vec<(&str, &str, String)> = Vec::new();
    for line in text.lines() {
        if let Some((action, file)) =
            line.trim().strip_prefix("*** ").and_then(|rest| rest.split_once(" File:"))
            && matches!(action, "Add" | "Update" | "Delete")
        {
            if sections.len() > MAX_ITEMS {
                break;
            }
            sections.push((action, file.trim(), String::new()));
        } else if let Some((_, _, body)) = sections.last_mut() {
            body.extend([line, "\n"]);
        }
    }
    let edit = |(action, file, body): (&str, &str, String)| {
        let lines = |marks| Draft::of(&lines_marked(&body, marks));
        let old = (action != "Add").then(|| lines(&[' ', '-']));
        Edit {
            path: path_for(file, paths, cwd).into(),
            old,
            new: lines(&[' ', '+']),
            is_for_all: false,
        }
    };
    sections.into_iter().map(edit).collect()
}

/// Oh-My-Pi's edits by line number, as pairs of the old and the new lines of each file.
/// `None` for a block or a register, which only Oh-My-Pi can resolve.
fn by_number(edit: &str, tool: &Tool, cwd: &Path) -> Option<Vec<(String, [String; 2])>> {
    let (mut files, mut content) = (Vec::<(String, [String; 2])>::new(), String::new());
    for line in edit.lines().filter(|line| !line.starts_with("***") && !line.trim().is_empty()) {
        if let Some(header) = line.strip_prefix('[') {
            let path = path_for(header.rsplit_once('#')?.0, &tool.paths, cwd);
            content = content_of(&path)?;
            files.push((path, Default::default()));
            continue;
        }
        let (_, [old, new]) = files.last_mut()?;
        match line.strip_prefix('+').ok_or(line.trim_end_matches(':').split(' ').collect_vec()) {
            Ok(added) => new.extend([added, "\n"]),
            Err(words) => match words[..] {
                ["PUT", gap] if gap.starts_with(['<', '>']) && line.ends_with(':') => {}
                ["PUT" | "CUT", range] => {
                    let (first, last) = range.split_once(".=")?;
                    let [first, last]: [usize; 2] = [first.parse().ok()?, last.parse().ok()?];
                    old.extend(
                        content.split_inclusive('\n').take(last).skip(first.saturating_sub(1)),
                    );
                }
                ["REM"] => old.clone_from(&content),
                ["MV", ..] => {}
                _ => return None,
            },
        }
    }
    Some(files).filter(|files| !files.is_empty())
}

/// `None` if it is too large. A file that is not there is empty.
fn content_of(path: &str) -> Option<String> {
    let bytes = files::read_regular(path.as_ref(), MAX_BYTES as u64 + 1).unwrap_or_default();
    (bytes.len() <= MAX_BYTES).then(|| text::decode(&bytes).replace("\r\n", "\n"))
}

/// The texts before and after each edit. They are whole lines where the file has the old text.
fn texts(tool: &Tool, cwd: &Path, has_run: bool) -> Option<Vec<(String, [String; 2])>> {
    let (edits, is_understood) = edits(tool, cwd);
    if !is_understood {
        let patch = patch_of(&tool.raw_input().map(Object::of)?);
        return by_number(&patch, tool, cwd).filter(|_| !has_run);
    }
    let input = tool.raw_input().map_or("", |input| input.get());
    let mut pairs = Vec::new();
    for (path, edits) in &edits.iter().chunk_by(|edit| edit.path.to_string()) {
        let before = if has_run { String::new() } else { content_of(&path)? };
        let is_deleted = tool.deletes.listed.contains(&path)
            && super::effects::deletion_by(input, &path) == crate::event::Effect::DeleteTree;
        let mut after = if is_deleted { String::new() } else { before.clone() };
        for Edit { old, new, is_for_all, .. } in edits {
            let text = |draft: &Draft| draft.as_string().unwrap_or_default().replace("\r\n", "\n");
            match (old.as_ref().map(text), text(new)) {
                (None, new) => after = new,
                (Some(old), new) if !old.is_empty() && after.contains(&old) => {
                    let times = if *is_for_all { MAX_BYTES / (new.len() + 1) } else { 1 };
                    after = after.replacen(&old, &new, times.max(1));
                }
                (Some(old), new) => pairs.push((path.clone(), [old, new])),
            }
        }
        pairs.push((path, [before, after]));
    }
    Some(pairs)
}

/// The lines that it would add and remove. Once it `has_run`, the file no longer has the old ones.
pub fn changed_lines(tool: &Tool, cwd: &Path, has_run: bool) -> Option<Vec<ChangedLines>> {
    (tool.raw_input()?.get().len() <= MAX_BYTES && tool.paths.len() <= 200).then_some(())?;
    let compare = |(path, texts): (String, [String; 2])| {
        let [old, new] = texts.each_ref().map(|text| text.lines().collect_vec());
        let diff =
            TextDiff::configure().timeout(Duration::from_millis(200)).diff_slices(&old, &new);
        let lines = |tag| {
            let changes = diff.iter_all_changes().filter(|change| change.tag() == tag);
            changes.map(|change| change.value().to_string()).collect()
        };
        ChangedLines { path, added: lines(ChangeTag::Insert), removed: lines(ChangeTag::Delete) }
    };
    Some(texts(tool, cwd, has_run)?.into_iter().map(compare).collect())
}
