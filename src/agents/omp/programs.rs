//! What Oh-My-Pi's tools run.

use std::collections::BTreeMap;

use super::paths::{Files, clean, unquoted};
use crate::agents::Incoming;
use crate::agents::message::Object;
use crate::agents::plugin::paths::miss;
use crate::event::{Lookup, Tool, ToolKind};
use crate::text;

/// A call that runs something, and does not say what.
pub fn unnamed(tool: &mut Tool, why: &str) {
    tool.is_foreign_code = true;
    miss(tool, why);
}

/// A call that runs nothing, of a tool that could.
fn runs_nothing(tool: &mut Tool, kind: ToolKind) {
    (tool.kind, tool.command, tool.workdir) = (kind, None, None);
}

fn run(tool: &mut Tool, program: String, input: &Object) {
    let args = input.strings("args");
    if args.is_none() && input.has("args") {
        miss(tool, "its `args` are not text");
    }
    tool.command = Some(text::shell_line(&[vec![program], args.unwrap_or_default()].concat()));
}

/// Variables can hold the line's words, or make a harmless program run another.
fn note_variables(tool: &mut Tool, input: &Object) -> Vec<String> {
    let variables: BTreeMap<String, String> = input.get("env").unwrap_or_default();
    if input.names_with_text().any(|name| name == "env") {
        tool.doubt("it sets environment variables that the line does not show");
    }
    variables.into_values().collect()
}

pub fn bash(files: &mut Files, input: &Object) {
    let folder = files.tool.workdir.clone().unwrap_or_else(|| files.incoming.absolute("."));
    let values = note_variables(files.tool, input);
    for value in values.iter().filter(|value| !value.is_empty()) {
        let path = std::path::Path::new(&folder).join(value);
        files.tool.lookups.push(Lookup::Existing(files.incoming.absolute(&path.to_string_lossy())));
    }
    // Oh-My-Pi puts a file's path in the place of such a word.
    let command = input.text("command");
    for word in command.split(|c: char| c.is_whitespace() || "'\"`;&|<>()=".contains(c)) {
        if word.starts_with("skill://") {
            files.take_url(word);
        }
    }
    // It takes a leading `cd` off the line, and reads that folder as it reads its own paths.
    let target = command.strip_prefix("cd").filter(|rest| rest.starts_with([' ', '\t']) && !input.has("cwd"));
    let target = target.and_then(|rest| rest.split_once("&&")).map(|(target, _)| unquoted(target));
    let differs = |target: &str| files.incoming.absolute(target) != files.incoming.absolute(&clean(target));
    let is_url = |folder: &str| folder.contains(":/") && !clean(folder).starts_with('/');
    if target.is_some_and(|target| differs(target) || is_url(target)) || is_url(&input.text("cwd")) {
        miss(files.tool, "Oh-My-Pi takes its folder for another than a shell would");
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
        "restart" => unnamed(tool, "it starts a program again that it does not name"),
        "send" | "wait" | "inbox" | "list" | "jobs" | "cancel" | "ps" | "logs" | "stop" | "describe" => {
            runs_nothing(tool, ToolKind::Other);
        }
        other => unknown_action(tool, other),
    }
}

pub fn debugger(incoming: &Incoming, input: &Object, tool: &mut Tool) {
    const LANGUAGE: &str = "input for a debugger";
    match input.text("action").as_str() {
        "launch" => {
            // The program is a file in that folder, and is not looked for on the `PATH`.
            let folder = tool.workdir.clone().unwrap_or_else(|| incoming.absolute("."));
            let launched = Incoming { cwd: folder.as_ref(), ..*incoming };
            run(tool, launched.absolute(&clean(&input.text("program"))), input);
        }
        "evaluate" => tool.set_code(input.text("expression"), LANGUAGE),
        "attach" | "write_memory" | "custom_request" => tool.set_code(input.source().to_owned(), LANGUAGE),
        _ if input.has("condition") => tool.set_code(input.text("condition"), LANGUAGE),
        "set_breakpoint"
        | "remove_breakpoint"
        | "set_instruction_breakpoint"
        | "remove_instruction_breakpoint"
        | "data_breakpoint_info"
        | "set_data_breakpoint"
        | "remove_data_breakpoint"
        | "continue"
        | "step_over"
        | "step_in"
        | "step_out"
        | "pause"
        | "stack_trace"
        | "threads"
        | "scopes"
        | "variables"
        | "disassemble"
        | "read_memory"
        | "modules"
        | "loaded_sources"
        | "output"
        | "terminate"
        | "sessions" => {
            runs_nothing(tool, ToolKind::Other);
        }
        other => unknown_action(tool, other),
    }
}

/// What changes a repository is given as the command that does the same, so that one gate fits both.
pub fn github(input: &Object, tool: &mut Tool) {
    let (mut words, flags): (Vec<String>, &[_]) = match input.text("op").as_str() {
        "pr_push" => (["git", "push"].map(Into::into).into(), &[("forceWithLease", "--force-with-lease")]),
        "pr_checkout" => (["gh", "pr", "checkout"].map(Into::into).into(), &[("force", "--force")]),
        "pr_create" => {
            (["gh", "pr", "create"].map(Into::into).into(), &[("draft", "--draft"), ("fill", "--fill")])
        }
        "repo_view" | "file_read" | "run_watch" | "search_issues" | "search_prs" | "search_code"
        | "search_commits" | "search_repos" => return runs_nothing(tool, ToolKind::Web),
        other => return unknown_action(tool, other),
    };
    words.extend(flags.iter().filter(|(field, _)| input.flag(field)).map(|(_, flag)| (*flag).to_owned()));
    tool.command = Some(text::shell_line(&words));
}

fn unknown_action(tool: &mut Tool, action: &str) {
    tool.meet_unknown(Some(action));
    tool.is_foreign_code = true;
    tool.has_unseen_paths = true;
}
