//! What a call does under Codex, where its arguments do not say it.

use serde_json::json;

use super::transcript;
use crate::adapter::{Message, limits, paths};
use crate::connect::Version;
use crate::event::Tool;
use crate::json::Object;
use crate::os::process;
use crate::patch;

pub fn refine(message: &Message, fields: &Object, tool: &mut Tool) {
    match tool.name.as_str() {
        "Bash" => shell_call(message, tool),
        "read_mcp_resource" => paths::add_resource(fields, tool),
        _ => {}
    }
}

fn shell_call(message: &Message, tool: &mut Tool) {
    let line = tool.command.clone().unwrap_or_default();
    if let Some(language) = transcript::foreign_shell(message.json) {
        return tool.set_code(line, language);
    }
    if opens_a_shell(&line) {
        tool.mark_unsure(
            "it opens a shell, and Codex shows no hook what the model then types into it",
        );
    }
    if let Some((before, _)) = patch_in(&line).filter(|_| handed_over(&line).is_none()) {
        let files = limits::paths(tool, patch::paths(&line));
        tool.paths.extend(files.into_iter().map(|path| message.absolute(&paths::literal(path))));
        mark_a_move(before, tool);
    }
}

/// What stands before the patch that a line applies, and the rest from there on.
fn patch_in(line: &str) -> Option<(&str, &str)> {
    let (before, rest) = line.split_at(line.find("*** Begin Patch")?);
    (before.contains("apply_patch") || before.contains("applypatch")).then_some((before, rest))
}

fn mark_a_move(before: &str, tool: &mut Tool) {
    if before.split(is_separator).any(|it| matches!(program(it), Some("cd" | "pushd"))) {
        tool.mark_unsure("it applies a patch after a change of folder");
    }
}

/// The edit that a shell call makes with a patch, unless Codex is sure to report that itself.
pub fn unreported_edit(message: &Message, shell: &Tool) -> Option<Tool> {
    /// The first version that is known to call the hooks for a patch that it takes over.
    const REPORTS_SINCE: Version = Version(0, 177, 3);
    let line = shell.command.as_deref()?;
    let (before, rest) = patch_in(line)?;
    let edit = |folder: &str, patch: &str| {
        let input = serde_json::value::to_raw_value(&json!({"command": patch})).ok();
        let message = Message { cwd: &message.cwd.join(folder), ..*message };
        message.tool(shell.id.clone(), "apply_patch".to_owned(), input.as_deref())
    };
    if let Some((folder, patch)) = handed_over(line) {
        let is_reported = transcript::version(message.json) >= Some(REPORTS_SINCE);
        return (!is_reported).then(|| edit(&folder, patch));
    }
    let mut tool = edit("", rest);
    mark_a_move(before, &mut tool);
    Some(tool)
}

fn is_separator(c: char) -> bool {
    matches!(c, ';' | '&' | '\n' | '(')
}

fn program(command: &str) -> Option<&str> {
    command.split_whitespace().next()
}

/// Whether the line ends in a shell that is given options at most, and so reads its terminal.
fn opens_a_shell(line: &str) -> bool {
    let last = line.trim_end().rsplit(is_separator).next().unwrap_or_default();
    let is_trimming = |word: &&str| {
        word.starts_with('-') || word.contains('=') || matches!(*word, "exec" | "env" | "sudo")
    };
    let mut words = last.split_whitespace().filter(|word| !is_trimming(word));
    let name = words.next().and_then(|word| word.rsplit('/').next());
    let is_shell =
        name.is_some_and(|name| process::is_a_shell(name) || matches!(name, "pwsh" | "su"));
    is_shell && words.next().is_none() && !last.ends_with("--version")
}

/// Codex turns a line that is only `[cd FOLDER &&] apply_patch <<END` into a call of its patch
/// tool. In any other line `apply_patch` is a program on the `PATH`. Returns the folder and the
/// patch.
pub fn handed_over(line: &str) -> Option<(String, &str)> {
    let (start, _) = line.split_once("*** Begin Patch")?;
    let ((command, marker), (_, rest)) =
        (start.split_once("<<")?, line.split_once("*** End Patch")?);
    let is_one_word =
        |text: &str| text.split_whitespace().count() == 1 && !text.contains([';', '&', '|', '>']);
    let words =
        shlex::split(Some(command).filter(|command| command.len() <= limits::MAX_PATH_BYTES)?)?;
    let folder = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["apply_patch" | "applypatch"] => "",
        ["cd", folder, "&&", "apply_patch" | "applypatch"] => folder,
        _ => return None,
    };
    let is_plain = !command.contains(['$', '`']) && is_one_word(marker) && is_one_word(rest);
    Some((folder.to_owned(), line.get(start.len()..line.len() - rest.len())?)).filter(|_| is_plain)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_shell_without_a_script_reads_its_terminal() {
        for line in ["sh", "cd sub && /bin/bash -il\n", "sudo -E zsh", "A=1 exec bash --norc"] {
            assert!(super::opens_a_shell(line), "{line}");
        }
        for line in ["bash x.sh", "sh -c ls", "which bash", "echo ls | sh", "bash --version", ""] {
            assert!(!super::opens_a_shell(line), "{line}");
        }
    }
}
