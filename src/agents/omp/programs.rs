//! What Oh-My-Pi's tools run.

use std::collections::BTreeMap;

use super::paths::{Files, clean, unquoted};
use crate::adapter::Message;
use crate::event::{Lookup, Tool, ToolKind};
use crate::json::Object;
use crate::text::{self, Names, lists};

/// A call that runs something, and does not say what.
pub fn unnamed(tool: &mut Tool, why: &str) {
    tool.is_foreign_code = true;
    tool.mark_paths_unsure(why);
}

fn run(tool: &mut Tool, program: String, input: &Object) {
    let args = input.strings("args");
    if args.is_none() && input.has("args") {
        tool.mark_paths_unsure("its `args` are not text");
    }
    tool.command = Some(text::shell_line(&[vec![program], args.unwrap_or_default()].concat()));
}

/// Variables can carry the line's words, or make a harmless program run another.
fn note_variables(tool: &mut Tool, input: &Object) -> Vec<String> {
    let variables: BTreeMap<String, String> = input.get("env").unwrap_or_default();
    if input.names_with_text().any(|name| name == "env") {
        tool.mark_unsure("it sets environment variables that the line does not show");
    }
    variables.into_values().collect()
}

pub fn bash(files: &mut Files, input: &Object) {
    let folder = files.tool.workdir.clone().unwrap_or_else(|| files.message.absolute("."));
    let values = note_variables(files.tool, input);
    for value in values.iter().filter(|value| !value.is_empty()) {
        let path = std::path::Path::new(&folder).join(value);
        files.tool.lookups.push(Lookup::Existing(files.message.absolute(&path.to_string_lossy())));
    }
    // Oh-My-Pi puts a file's path in the place of such a word.
    let command = input.text("command");
    for word in command.split(|c: char| c.is_whitespace() || "'\"`;&|<>()=".contains(c)) {
        if word.starts_with("skill://") {
            files.take_url(word);
        }
    }
    // It takes a leading `cd` off the line, and reads that folder as it reads its own paths.
    let target = command
        .strip_prefix("cd")
        .filter(|rest| rest.starts_with([' ', '\t']) && !input.has("cwd"));
    let target = target.and_then(|rest| rest.split_once("&&")).map(|(target, _)| unquoted(target));
    let differs =
        |target: &str| files.message.absolute(target) != files.message.absolute(&clean(target));
    let is_url = |folder: &str| folder.contains(":/") && !clean(folder).starts_with('/');
    if target.is_some_and(|target| differs(target) || is_url(target)) || is_url(&input.text("cwd"))
    {
        files
            .tool
            .mark_paths_unsure("Oh-My-Pi and a shell would read its folder's name differently");
    }
}

pub fn hub(input: &Object, tool: &mut Tool) {
    match input.text("op").as_str() {
        "start" => {
            run(tool, input.text("application"), input);
            note_variables(tool, input);
        }
        "send" if input.has("text") || input.has("keys") => {
            tool.set_code(input.text("text"), "input for a running program");
        }
        "restart" => unnamed(tool, "it restarts a program without naming it"),
        "send" | "wait" | "inbox" | "list" | "jobs" | "cancel" | "ps" | "logs" | "stop"
        | "describe" => {
            tool.set_kind(ToolKind::Other);
        }
        other => unknown_action(tool, other),
    }
}

pub fn debugger(message: &Message, input: &Object, tool: &mut Tool) {
    const LANGUAGE: &str = "input for a debugger";
    const ONLY_LOOKS: Names = "set_breakpoint remove_breakpoint set_instruction_breakpoint \
        remove_instruction_breakpoint data_breakpoint_info set_data_breakpoint \
        remove_data_breakpoint continue step_over step_in step_out pause stack_trace threads \
        scopes variables disassemble read_memory modules loaded_sources output terminate \
        sessions";
    match input.text("action").as_str() {
        "launch" => {
            // The program is a file in that folder, and is not looked for on the `PATH`.
            let folder = tool.workdir.clone().unwrap_or_else(|| message.absolute("."));
            let launched = Message { cwd: folder.as_ref(), ..*message };
            run(tool, launched.absolute(&clean(&input.text("program"))), input);
        }
        "evaluate" => tool.set_code(input.text("expression"), LANGUAGE),
        "attach" | "write_memory" | "custom_request" => {
            tool.set_code(input.source().to_owned(), LANGUAGE);
        }
        _ if input.has("condition") => tool.set_code(input.text("condition"), LANGUAGE),
        action if lists(ONLY_LOOKS, action) => tool.set_kind(ToolKind::Other),
        other => unknown_action(tool, other),
    }
}

/// What changes a repository is given as the command that does the same, so that one gate fits
/// both.
pub fn github(input: &Object, tool: &mut Tool) {
    let (command, flags): (_, &[_]) = match input.text("op").as_str() {
        "pr_push" => ("git push", &[("forceWithLease", "--force-with-lease")]),
        "pr_checkout" => ("gh pr checkout", &[("force", "--force")]),
        "pr_create" => ("gh pr create", &[("draft", "--draft"), ("fill", "--fill")]),
        "repo_view" | "file_read" | "run_watch" | "search_issues" | "search_prs"
        | "search_code" | "search_commits" | "search_repos" => return tool.set_kind(ToolKind::Web),
        other => return unknown_action(tool, other),
    };
    let set = flags.iter().filter(|(field, _)| input.flag(field)).map(|(_, flag)| *flag);
    tool.command = Some(itertools::join([command].into_iter().chain(set), " "));
}

fn unknown_action(tool: &mut Tool, action: &str) {
    tool.mark_unknown(Some(action));
    tool.is_foreign_code = true;
    tool.has_unseen_paths = true;
}
