//! What a call of Hermes's runs or touches, where that depends on its arguments.

use std::path::Path;

use crate::adapter::{Message, limits, paths};
use crate::event::{Tool, ToolKind};
use crate::json::{self, Object};
use crate::{patch, text};

const MEDIA: &[&str] = &["image_url", "video_url", "reference_image_urls"];

pub fn refine(message: &Message, input: &Object, tool: &mut Tool) {
    let action = input.text("action").trim().to_lowercase();
    match tool.name.as_str() {
        "terminal" if input.flag("background") => {
            // Only a command in the foreground starts from the terminal's folder.
            if let Some(folder) = input.string("workdir") {
                tool.workdir = Some(from_start(message, &folder));
            }
        }
        "process" => match action.as_str() {
            "list" | "poll" | "log" | "wait" | "kill" | "close" => tool.set_kind(ToolKind::Other),
            _ => tool.set_code(input.text("data"), "input for a running program"),
        },
        "computer_use" => match action.as_str() {
            "capture" | "wait" | "list_apps" | "list_windows" => tool.set_kind(ToolKind::Other),
            _ => {
                let typed = ["text", "value", "keys"].iter().find_map(|field| input.string(field));
                tool.set_code(typed.unwrap_or_default(), "input for an app on the desktop");
            }
        },
        "browser_cdp" => {
            tool.set_code(input.source().to_owned(), "a command for the browser's debugger");
        }
        "cronjob" => job(message, input, &action, tool),
        "patch" => {
            // Hermes takes any white space between the words of a header.
            let text = input.text("patch");
            let lines = text.lines().filter_map(|line| line.split_once("File:"));
            let headers = lines.map(|(start, path)| format!("{} File:{path}", start.trim_end()));
            let headers = headers.filter(|header| patch::paths(header).next().is_some());
            for header in limits::paths(tool, headers) {
                tool.paths.extend(patch::paths(&header).map(|path| message.absolute(path)));
                for path in patch::deleted(&header) {
                    tool.add_deleted(message.absolute(path));
                }
            }
        }
        "search_files" if input.text("pattern").starts_with('-') => {
            tool.mark_paths_unsure(
                "Hermes gives ripgrep a pattern that starts with `-` as an option",
            );
        }
        "search_files" => tool.shows_only_names = input.text("target") == "files",
        "browser_navigate" => {
            let file = paths::of_file_url(input.text("url").trim());
            name_files(message, tool, file, ToolKind::Web);
        }
        "vision_analyze" | "video_analyze" | "image_generate" | "video_generate"
        | "xai_video_edit" | "xai_video_extend" => {
            name_files(message, tool, local(input, MEDIA), ToolKind::Web);
        }
        "viking_add_resource" => name_files(message, tool, local(input, &["url"]), ToolKind::Other),
        "kanban_complete" | "retaindb_upload_file" | "text_to_speech" => {
            let files = local(input, &["artifacts", "local_path", "output_path"]);
            name_files(message, tool, files, ToolKind::Other);
        }
        "yb_send_dm" => {
            let words = input.text("message");
            let tagged =
                words.split("MEDIA:").skip(1).filter_map(|rest| rest.split_whitespace().next());
            let listed = input.objects("media_files").filter_map(|file| file.string("path"));
            name_files(message, tool, listed.chain(tagged.map(str::to_owned)), ToolKind::Other);
        }
        _ => {}
    }
}

/// Only the terminal and the file tools follow a `cd`.
fn from_start(message: &Message, path: &str) -> String {
    let start = message.json.string("start");
    Message { cwd: start.as_deref().map_or(message.cwd, Path::new), ..*message }.absolute(path)
}

/// The files among the values of these fields, up to one more than a call may have.
fn local(input: &Object, fields: &[&str]) -> Vec<String> {
    let file = |text: &str| match paths::of_file_url(text) {
        None if text.is_empty() || text.contains("://") || text.starts_with("data:") => None,
        None => Some(text.to_owned()),
        // These tools only take the scheme off.
        Some(_) => Some(text["file://".len()..].to_owned()),
    };
    let texts: Vec<_> = fields.iter().filter_map(|field| input.strings(field)).flatten().collect();
    // Hermes reads a list that came as JSON text only after its hooks.
    let files =
        texts.iter().flat_map(|text| json::listed_in(text)).filter_map(|text| file(text.trim()));
    files.take(json::MAX_ITEMS + 1).collect()
}

/// Without a file, the call is of the kind `otherwise`.
fn name_files(
    message: &Message,
    tool: &mut Tool,
    files: impl IntoIterator<Item = String>,
    otherwise: ToolKind,
) {
    let files = limits::paths(tool, files);
    tool.paths.extend(files.iter().map(|file| from_start(message, file)));
    if tool.paths.is_empty() {
        tool.kind = otherwise;
    }
}

/// A job's script runs later, with no hook. Its prompt starts a session that meets the gates.
fn job(message: &Message, input: &Object, action: &str, tool: &mut Tool) {
    match (action, input.string("script")) {
        ("list" | "pause" | "remove", _) => tool.set_kind(ToolKind::Other),
        ("create" | "update", None) => tool.set_kind(ToolKind::Agent),
        ("create" | "update", Some(script)) => {
            let extension = Path::new(&script).extension().unwrap_or_default().to_ascii_lowercase();
            let program = if extension == "sh" || extension == "bash" { "bash" } else { "python" };
            // The plugin tells where Hermes keeps such scripts.
            let file =
                message.json.object("tool").strings("files").and_then(|mut files| files.pop());
            tool.command = Some(text::shell_line(&[program.to_owned(), file.unwrap_or(script)]));
        }
        _ => {
            tool.is_foreign_code = true;
            tool.mark_paths_unsure("it runs a stored job, whose script it does not name");
        }
    }
}
