//! The files that Oh-My-Pi's edit tool and its language servers change.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::paths::{Files, unquoted, without_header, without_tag};
use crate::adapter::limits;
use crate::event::ToolKind;
use crate::json::{MAX_ITEMS, Object};
use crate::patch;

/// The edit tool has five formats, and each has its own way to name a file or move one. A call does
/// not say which is in use, so all are read.
pub fn edit(files: &mut Files, input: &Object) {
    let text = input.string("input").unwrap_or_else(|| input.text("_input"));
    let may_name_a_file = |line: &&str| {
        let path = move_target(line.trim()).or(header(line)).or(section(line.trim()));
        path.or(patch::paths(line).next()).is_some()
    };
    if text.lines().filter(may_name_a_file).nth(MAX_ITEMS).is_some() {
        return limits::refuse_paths(files.tool);
    }
    let mut named = 0;
    let mut add = |path: &str, ending: Option<&str>| {
        let path = without_header(path);
        named += 1;
        if !files.take_url(path) {
            files.add(path);
            if let Some(ending) = ending {
                files.add_stand_in(path, ending);
            }
        }
    };

    let headers: Vec<&str> = text.lines().filter_map(header).collect();
    // Oh-My-Pi copies a header's text into `path`, with all that it later ignores.
    if let Some(path) =
        input.string("path").filter(|path| !headers.iter().any(|header| unquoted(header) == path))
    {
        let creates = input.objects("edits").any(|edit| edit.text("op") == "create");
        add(&path, (!creates).then_some(without_header(&path)));
    }
    for path in headers.iter().map(|header| unquoted(without_patch_words(header))) {
        // With a wrong folder, the file's name and the tag find it.
        add(path, path.rsplit('/').next());
    }
    for line in text.lines().map(str::trim) {
        if let Some(target) = move_target(line) {
            add(unquoted(target), None);
        }
        let must_exist = line.contains("Update File:") || line.contains("Delete File:");
        patch::paths(line).map(unquoted).for_each(|path| add(path, must_exist.then_some(path)));
        if let Some(path) = section(line) {
            add(path, Some(path));
        }
    }
    for path in input.objects("edits").filter_map(|edit| edit.string("rename")) {
        add(&path, None);
    }

    if named == 0 {
        files.tool.mark_paths_unsure("no file's name could be found in the edit");
    }
    for path in &deleted(input, &text) {
        files.add_deleted(path);
    }
    // A name may really begin with what looks like a patch's words.
    for header in headers {
        files.add_if_it_exists(header);
    }
}

/// The files that an edit removes or moves away.
fn deleted(input: &Object, text: &str) -> Vec<String> {
    let mut deleted: Vec<String> = patch::deleted(text).into_iter().map(str::to_owned).collect();
    if input.objects("edits").any(|edit| edit.text("op") == "delete" || edit.has("rename")) {
        deleted.extend(input.string("path"));
    }
    let mut file = None;
    for line in text.lines() {
        file = header(line).map(without_patch_words).or(file);
        if matches!(line.split_whitespace().next(), Some("MV" | "REM")) {
            deleted.extend(file.take().map(str::to_owned));
        }
    }
    deleted
}

/// The path in `MV path`.
fn move_target(line: &str) -> Option<&str> {
    line.strip_prefix("MV").filter(|rest| rest.starts_with(char::is_whitespace))
}

/// The path in `[path#1A2B]`.
fn header(line: &str) -> Option<&str> {
    let inner =
        line.trim_start_matches('\u{feff}').trim().strip_prefix('[')?.strip_suffix(']')?.trim();
    Some(without_tag(inner)).filter(|path| *path != inner).map(str::trim)
}

/// Models mix the formats up, as in `[*** Update File: path#1A2B]`, and Oh-My-Pi forgives that.
fn without_patch_words(path: &str) -> &str {
    let path = path.trim_start_matches(['*', ' ']);
    let is_action = |words: &str| {
        let words = words.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "");
        let rest = ["update", "add", "delete", "move"].iter().find_map(|it| words.strip_prefix(it));
        matches!(rest, Some("" | "file" | "to"))
    };
    path.split_once(':')
        .filter(|(words, _)| is_action(words))
        .map_or(path, |(_, rest)| rest.trim_start_matches(['*', ' ']))
}

/// The path in `<SM:EDIT path="…">`.
fn section(line: &str) -> Option<&str> {
    static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i)\b(?:path|file)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)"#)
            .expect("a valid pattern")
    });
    line.get(.."<SM:EDIT".len()).filter(|start| start.eq_ignore_ascii_case("<SM:EDIT"))?;
    Some(unquoted(ATTRIBUTE.captures(line)?.get(1)?.as_str()))
}

pub fn language_server(files: &mut Files, input: &Object) {
    if input.text("file") != "*" {
        files.search(input, "file");
    }
    let (action, apply) = (input.text("action"), input.get::<bool>("apply"));
    let changes = match action.as_str() {
        "diagnostics" | "definition" | "type_definition" | "implementation" | "references"
        | "hover" | "symbols" | "status" | "capabilities" | "reload" => false,
        "code_actions" => apply == Some(true),
        "rename" | "rename_file" => apply != Some(false),
        _ => true,
    };
    if changes {
        files.tool.kind = ToolKind::Edit;
        files.tool.mark_paths_unsure("the language server chooses which files to change");
    }
    if changes && action == "rename_file" {
        files.add(&input.text("new_name"));
        files.add_deleted(&input.text("file"));
    }
}
