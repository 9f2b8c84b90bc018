//! Git's subcommands.

use super::arguments::Arguments;
use super::{Naming, Usage};
use crate::facts::line::Effect;
use crate::text::lists;

pub fn git(Arguments { program, words, .. }: &Arguments, usage: &mut Usage) {
    let mut at = 0;
    while let Some(option) = words.get(at).filter(|word| word.text.starts_with('-')) {
        usage.only_reads &= lists("-C -P --no-pager --no-optional-locks --version", &option.text);
        usage.folders.extend(words.get(at + 1).filter(|_| option.text == "-C").cloned());
        at += 1 + usize::from(program.options_in(&option.text).1);
    }
    if let Some([subcommand, rest @ ..]) = words.get(at..) {
        let inner = program.after(&subcommand.text).usage(&subcommand.text, rest);
        usage.only_reads &= inner.only_reads;
        (usage.files, usage.texts, usage.lead) = (inner.files, inner.texts, at);
    }
}

/// `REV:FILE`, and a file after `--`, which may be gone from the folder.
pub fn show(arguments: &Arguments, usage: &mut Usage) {
    if arguments.has("--stat --numstat --shortstat --name-only --name-status --quiet")
        && !arguments.has("-p --patch")
    {
        return usage.files.retain(|(effect, _)| *effect != Effect::Read);
    }
    for (at, word) in arguments.operands.iter().enumerate() {
        match word.text.rsplit_once(':') {
            _ if arguments.before_dashes.is_some_and(|count| at >= count) => {
                usage.add(Effect::Read, word);
            }
            Some((_, file)) if file.starts_with("./") || file.starts_with("../") => {
                usage.add(Effect::Read, &word.ending(file));
            }
            Some((_, file)) if !file.is_empty() => {
                usage.files.push((Effect::Read, Naming::InRepository(file.to_owned())));
            }
            _ => {}
        }
    }
}

pub fn log(arguments: &Arguments, usage: &mut Usage) {
    if arguments.has("-p -u --patch") {
        arguments.operands.iter().for_each(|word| usage.take('m', word));
        show(arguments, usage);
    }
    if let Some((lines, (_, file))) =
        arguments.value("-L").and_then(|lines| Some((lines, lines.text.rsplit_once(':')?)))
    {
        usage.add(Effect::Read, &lines.ending(file));
    }
}

/// `branch` and `tag` make one if they are given a name.
pub fn list(arguments: &Arguments, usage: &mut Usage) {
    const LISTING: &str = "-l --list --contains --no-contains --merged --no-merged --points-at";
    const STYLES: &str =
        "-a --all -r --remotes -v --verbose --show-current --sort --format --color --no-color -n";
    let is_listed = |(name, ..): &(String, _, _)| lists(LISTING, name) || lists(STYLES, name);
    usage.only_reads &= arguments.options.iter().all(is_listed)
        && (arguments.operands.is_empty() || arguments.has(LISTING));
}

/// These only read in some of their forms.
pub fn query(arguments: &Arguments, usage: &mut Usage) {
    const GETTING: &str = "--get --get-all --get-regexp -l --list";
    const SCOPES: &str =
        "--local --global --show-origin --show-scope --name-only --bool --int --short -q";
    let first = arguments.words.first().map_or("", |word| word.text.as_str());
    let is_plain =
        arguments.options.iter().all(|(name, ..)| lists(GETTING, name) || lists(SCOPES, name));
    usage.only_reads &= match (arguments.name, &arguments.operands[..]) {
        ("remote", []) => true,
        ("remote", _) => first == "get-url",
        ("stash" | "notes", _) => lists("list show", first),
        ("worktree", _) => first == "list",
        ("submodule", _) => first == "status",
        ("reflog", operands) => operands.is_empty() || first == "show",
        // What follows the key is its new value, even if it looks like an option.
        ("config", [key]) if key.text.contains('.') => {
            is_plain && arguments.words.last().is_some_and(|last| last.text == key.text)
        }
        ("config", _) => {
            is_plain
                && (lists("get list", first) || lists(GETTING, first) || arguments.has("-l --list"))
        }
        ("symbolic-ref", [_]) => is_plain,
        _ => false,
    };
}

/// An operand of `checkout` is a branch unless there is such a file.
pub fn restore(arguments: &Arguments, usage: &mut Usage) {
    let keeps_files = arguments.has("-b -B --orphan")
        || (arguments.has("-S --staged") && !arguments.has("-W --worktree"));
    for (at, word) in arguments.operands.iter().enumerate().filter(|_| !keeps_files) {
        match (arguments.name, arguments.before_dashes) {
            ("restore", _) => usage.add(Effect::Write, word),
            ("checkout", Some(count)) if at >= count => usage.add(Effect::Write, word),
            ("checkout", None) => {
                usage.files.push((Effect::Write, Naming::IfItExists((*word).clone())));
            }
            _ => {}
        }
    }
}
