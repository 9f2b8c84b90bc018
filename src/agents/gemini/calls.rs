//! What Gemini makes of a call's arguments after its hooks have seen them.

use std::path::Path;

use percent_encoding::percent_decode_str;

use crate::adapter::paths::{self, literal};
use crate::adapter::{Message, limits};
use crate::event::{Lookup, Tool};
use crate::json::Object;

/// Gemini drops NULs, and decodes a path as it would a URL unless one of its escapes is broken.
pub fn clean_path(path: &str) -> String {
    let path = literal(&path.replace('\0', ""));
    let is_escape = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    match percent_decode_str(&path).decode_utf8() {
        Ok(decoded) if path.split('%').skip(1).all(is_escape) => decoded.into_owned(),
        _ => path,
    }
}

pub fn refine(message: &Message, fields: &Object, tool: &mut Tool) {
    match tool.name.as_str() {
        "run_shell_command" => {
            tool.workdir =
                fields.string("dir_path").map(|folder| message.absolute(&literal(&folder)));
            unwrap_shell(tool);
        }
        "read_file" | "write_file" | "replace" => file_call(message, fields, tool),
        "grep_search" | "search_file_content" => add_pathspecs(tool),
        "read_many_files" => {
            let patterns =
                ["include", "paths"].iter().filter_map(|name| fields.strings(name)).flatten();
            for pattern in limits::paths(tool, patterns) {
                let path = message.absolute(&literal(&pattern.replace('\\', "/")));
                tool.lookups.extend([Lookup::Existing(path.clone()), Lookup::Glob(path)]);
            }
        }
        "read_mcp_resource" => paths::add_resource(fields, tool),
        _ => {}
    }
}

fn file_call(message: &Message, fields: &Object, tool: &mut Tool) {
    let Some(given) = fields.string("file_path").map(|path| path.replace('\0', "")) else { return };
    // A leading `@` is dropped unless something of that name exists, so either file may be meant.
    let bare = given.strip_prefix('@').map(|rest| rest.trim_start_matches(['/', '\\']));
    if let Some(bare) = bare {
        tool.paths.insert(0, message.absolute(&clean_path(bare)));
    }
    if tool.name != "replace" || given.starts_with('/') || fields.text("old_string").is_empty() {
        return;
    }
    // Where there is no such file, Gemini searches the project for one whose path ends that way.
    let ending = bare.unwrap_or(&given).replace('\\', "/");
    let ending = if ending.contains('/') { ending } else { format!("/{ending}") };
    let unless = tool.paths[0].clone();
    if clean_path(&unless) != unless {
        tool.mark_unsure("Gemini decodes the `%` escapes in its path more than once");
    }
    tool.lookups.push(Lookup::Ending { folder: message.absolute("."), ending, unless });
}

/// After an edit, Gemini says which of the files that the call could mean it was.
pub fn settle(tool: &mut Tool, changed: String) {
    // Under another name it is the target of a link, and `paths` follows no links.
    if tool.paths.iter().any(|path| Path::new(path).file_name() == Path::new(&changed).file_name())
    {
        tool.paths = vec![changed];
        tool.lookups.clear();
    }
}

/// Without ripgrep the search is `git grep`. There `*` also matches `/`, and a folder stands for
/// its files.
fn add_pathspecs(tool: &mut Tool) {
    let mut has_magic = false;
    for lookup in &mut tool.lookups {
        let Lookup::Below { globs, .. } = lookup else { continue };
        for glob in globs.clone().iter().filter(|glob| !glob.starts_with('!')) {
            has_magic |= glob.starts_with(':');
            let glob = glob.trim_start_matches("./").trim_end_matches('/');
            let deep = glob.replace("**", "*").replace("/*", "/**/*");
            globs.extend([format!("{deep}/**"), format!("**/{deep}/**"), deep]);
        }
    }
    if has_magic {
        tool.mark_unsure("its `include_pattern` is in git's own syntax");
    }
}

/// Gemini takes a shell and its `-c` off the front of a line, and gives the rest to Bash. So
/// `sh -c rm -r x`, which anywhere else runs a bare `rm`, removes `x`.
fn unwrap_shell(tool: &mut Tool) {
    let line = tool.command.clone().unwrap_or_default();
    let mut rest = line.as_str();
    while let Some(script) =
        script_of(rest).filter(|script| !script.starts_with(['\'', '"', '-', '+', '$']))
    {
        rest = script;
    }
    let inner = script_of(rest).and_then(|quoted| quoted.strip_prefix(['\'', '"']));
    let is_for_windows =
        |line| matches!(first_word(line).0.trim_end_matches(".exe"), "cmd" | "powershell" | "pwsh");
    if is_for_windows(rest)
        || inner.is_some_and(|inner| is_for_windows(inner) || script_of(inner).is_some())
    {
        tool.mark_unsure(
            "Gemini takes the shell off the front of this line, and runs the rest in Bash",
        );
    }
    tool.command = Some(rest.to_owned());
}

/// What follows `sh -c`.
fn script_of(line: &str) -> Option<&str> {
    let (shell, rest) = first_word(line);
    let (flag, script) = rest.split_once(char::is_whitespace)?;
    (matches!(shell.as_str(), "sh" | "bash" | "zsh") && flag.eq_ignore_ascii_case("-c"))
        .then(|| script.trim())
}

/// The program's base name in lower case, and the rest.
fn first_word(line: &str) -> (String, &str) {
    let (word, rest) = line.trim_start().split_once(char::is_whitespace).unwrap_or_default();
    (word.rsplit('/').next().unwrap_or(word).to_lowercase(), rest.trim_start())
}
