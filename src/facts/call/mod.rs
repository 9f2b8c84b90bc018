//! Adds to a call what only its shell line and the file system can tell. It is worth the time only
//! if there are scripts.

mod edits;
mod effects;
mod paths;

pub use edits::{Edit, edits};
pub use paths::{MAX_BYTES, fitting};

use std::collections::HashSet;
use std::path::Path;

use itertools::Itertools;

use super::line::{self, Mention, ParsedLine, Start, Target};
use super::places::Places;
use super::programs::Programs;
use super::secrets::is_secret_file;
use super::special::git::Step;
use super::work::{self, Act, Record};
use crate::event::{ChangedLines, Effect, Facts, ShellFacts, Stash, Tool, ToolKind};
use crate::json;
use effects::Effects;
use paths::Paths;

const MAX_ARGUMENTS: usize = 4096;
/// A text that cannot be read may lose work if it holds one of these.
const SIGNS_OF_LOSS: [&str; 9] = [
    "rm -",
    "-rf ",
    "-delete",
    "--hard",
    "git clean",
    "git restore",
    "checkout -",
    "emove-Item",
    " /s ",
];

pub struct Context<'a> {
    pub places: &'a Places<'a>,
    pub cwd: &'a Path,
    pub programs: &'a Programs,
    /// Set if a script asks what the call would lose.
    pub record: Option<&'a dyn Record>,
    /// Set for a script's own payload: whether the call has run already.
    pub has_run: Option<bool>,
}

pub fn describe(tool: &Tool, context: &Context) -> Tool {
    let (mut tool, mut paths, cwd) = (tool.clone(), Paths::new(&tool.paths), context.cwd);
    let line = read_line(&mut tool, context);
    if tool.kind == ToolKind::Mcp && may_name_a_file(&tool, cwd) {
        tool.mark_unsure(
            "Tenter does not know what this MCP tool does with the files or commands in it",
        );
    }
    let is_read =
        line.as_ref().is_some_and(|it| !it.has_unread_code) && tool.windows_shell.is_none();
    let mut facts = Facts { unsure: tool.unsure.clone(), ..Facts::default() };
    tool.lookups.iter().for_each(|lookup| paths.look_up(lookup));
    let effects = effects_of(&tool, &paths.all(), line.as_ref());
    if let Some(line) = line {
        add_line(&mut tool, &line, &mut paths);
        (facts.is_plain, facts.commands) = (line.is_plain(), Some(line.invocations));
    }
    paths.finish(&mut tool);
    if let Some(has_run) = context.has_run.filter(|_| tool.kind == ToolKind::Edit) {
        facts.changes = edits::changed_lines(&tool, cwd, has_run);
        // The lines of a secret file are for filters alone.
        let lines = |side: fn(&ChangedLines) -> &Vec<String>| {
            let shown =
                facts.changes.as_ref()?.iter().filter(|it| !is_secret_file(it.path.as_ref()));
            Some(shown.flat_map(side).cloned().collect())
        };
        (tool.added, tool.removed) = (lines(|it| &it.added), lines(|it| &it.removed));
    }
    add_files(&mut tool, &effects, cwd);
    if tool.has_unseen_paths && facts.unsure.is_none() {
        facts.unsure.clone_from(&tool.unsure);
    }
    if let Some(record) = context.record {
        let losses = work::losses(&effects.acts, context.places, record);
        let shows_a_sign = |line: &String| SIGNS_OF_LOSS.iter().any(|sign| line.contains(sign));
        let may_hide_one = (!is_read && tool.command.as_ref().is_some_and(shows_a_sign))
            || (effects.finder.gap.is_some() && effects.files.iter().any(|it| it.effect.deletes()));
        facts.may_lose = losses.doubt.or(facts.unsure.clone().filter(|_| may_hide_one));
        facts.may_lose.iter().for_each(|why| tool.mark_unsure(why));
        let all = losses.found.iter().map(|loss| loss.what.clone()).collect();
        (tool.loses, facts.losses) = (Some(fitting(all, MAX_BYTES / 4, cwd).listed), losses.found);
    }
    facts.stash = stash_of(&effects.acts);
    let text = crate::os::paths::text;
    facts.copies =
        effects.copies.iter().map(|(copy, source, by)| (text(copy), text(source), *by)).collect();
    Tool { facts: Some(Facts { files: effects.files, ..facts }.into()), ..tool }
}

fn read_line(
    tool: &mut Tool,
    Context { places, cwd, programs, .. }: &Context,
) -> Option<ParsedLine> {
    let command = tool.command.as_deref().filter(|_| !tool.is_foreign_code)?;
    let shell = tool.windows_shell.filter(|_| command.len() <= line::MAX_BYTES);
    let as_bash = shell.map(|shell| (shell, line::as_bash(shell, command)));
    let start = Start {
        cwd: tool.workdir.as_ref().map_or(*cwd, Path::new).to_owned(),
        home: places.env.home().ok().map(Path::to_owned),
        tmpdir: places.env.var("TMPDIR"),
        programs: (*programs).clone(),
    };
    let line = line::read(as_bash.as_ref().map_or(command, |(_, line)| line), start);
    let commands = line.as_ref().map_or(&[][..], |line| &line.commands);
    if let Some((shell, _)) = as_bash.filter(|(shell, it)| line::may_differ(*shell, it, commands)) {
        tool.mark_unsure(&format!("its line is for {shell}, and was read as Bash"));
    }
    match &line {
        Some(line) => line.unsure.iter().for_each(|why| tool.mark_unsure(why)),
        None => tool
            .mark_unsure("the line does not parse, or is too long or too deeply nested to be read"),
    }
    line
}

/// `own_paths` are those in the agent's own arguments, as against those in a shell line.
fn effects_of(tool: &Tool, own_paths: &[String], line: Option<&ParsedLine>) -> Effects {
    let (mut effects, touched) = (Effects::default(), line.map_or(&[][..], |line| &line.touched));
    // An adapter also lists the files of a patch in a line.
    let has_patch = touched.iter().any(|touch| matches!(touch.target, Target::Patch { .. }));
    let own = match tool.kind == ToolKind::Edit || has_patch {
        true => Effect::Write,
        false if tool.shows_only_names => Effect::Name,
        false => Effect::Read,
    };
    let lists = [
        (Effect::Read, &tool.reads.listed[..]),
        (Effect::Write, &tool.writes.listed),
        (own, own_paths),
    ];
    for (effect, paths) in lists {
        for path in paths {
            effects.note(effect, path.as_ref());
        }
    }
    let input =
        tool.raw_input().filter(|_| tool.deletes.listed.len() <= 100).map_or("", |it| it.get());
    for path in &tool.deletes.listed {
        effects.note(effects::deletion_by(input, path), path.as_ref());
    }
    for touch in touched {
        effects.add(touch);
    }
    effects
}

fn add_files(tool: &mut Tool, effects: &Effects, cwd: &Path) {
    let kinds: [fn(Effect) -> bool; 3] = [|it| it == Effect::Read, Effect::writes, Effect::deletes];
    [tool.reads, tool.writes, tool.deletes] = kinds.map(|is_wanted| {
        let files = effects.files.iter().filter(|file| !file.is_glob && is_wanted(file.effect));
        fitting(files.map(|file| &file.path).unique().cloned().collect(), MAX_BYTES, cwd)
    });
    tool.has_unseen_paths |= effects.finder.gap.is_some();
    effects.unsure.iter().for_each(|why| tool.mark_paths_unsure(why));
    let cut = tool.reads.cut.len().max(tool.writes.cut.len());
    let why = effects.finder.gap.clone().or((cut > 0).then(|| format!("{cut} more did not fit")));
    if let Some(why) = why.filter(|_| tool.cut_paths.is_empty()) {
        paths::mark_cut(tool, &why);
    }
}

fn stash_of(acts: &[Act]) -> Option<Stash> {
    acts.iter().find_map(|act| match act {
        Act::Git { step: Step::Stash { .. }, .. } => Some(Stash::Made),
        Act::Git { step: Step::Unstash(name), folder } => {
            Some(Stash::BroughtBack(work::stash_time(folder, name).unwrap_or(0)))
        }
        _ => None,
    })
}

fn add_line(tool: &mut Tool, line: &ParsedLine, paths: &mut Paths) {
    let mut distinct = HashSet::new();
    for mention in line.mentions.iter().filter(|mention| distinct.insert(*mention)) {
        match mention {
            Mention::Redirect(path) => paths.name(path),
            Mention::Argument(path) => paths.name_if_it_exists(path),
            Mention::Glob(pattern) => paths.expand(pattern),
            Mention::Climbing(path) => paths.name_beyond_a_link(path),
        }
    }
    if distinct.len() > MAX_ARGUMENTS || !paths.named_ones_fit() {
        return tool.mark_unsure("the line names too many files for a script to be given");
    }
    let cwds =
        line.cwds.iter().map(|cwd| Some(cwd.as_ref()?.to_string_lossy().into_owned())).collect();
    let (writes, code_from) = (line.writes.clone(), line.code_from.clone());
    tool.commands = Some(line.commands.clone());
    tool.shell = Some(ShellFacts { cwds, writes, code_from, dynamic: line.dynamic });
}

/// Whether an argument is called like a path or a command, or names a file that exists. With too
/// many to look each one up, any may.
fn may_name_a_file(tool: &Tool, cwd: &Path) -> bool {
    const HINTS: [&str; 8] = ["path", "file", "dir", "folder", "dest", "command", "cmd", "script"];
    let Some(input) = &tool.input else { return false };
    // Whether the name of the value at hand is such a hint, and the same for each list or object
    // around it.
    let (mut is_hinted, mut outer, mut texts) = (false, Vec::new(), 0);
    let mut tokens = json::tokens(input.get()).peekable();
    while let Some(token) = tokens.next() {
        match token.as_bytes() {
            [b'{' | b'['] => outer.push(is_hinted),
            [b'}' | b']'] => is_hinted = outer.pop().unwrap_or_default(),
            [b'"', escaped @ .., b'"'] => {
                // A longer one is no file's name.
                let text = (escaped.len() <= MAX_BYTES)
                    .then(|| json::unescape(&token[1..token.len() - 1]))
                    .flatten();
                if tokens.peek() == Some(&":") {
                    let name = text.unwrap_or_default().to_lowercase();
                    is_hinted =
                        name != "description" && HINTS.iter().any(|hint| name.contains(hint));
                } else if !escaped.is_empty() {
                    texts += 1;
                    if is_hinted
                        || texts > json::MAX_ITEMS
                        || text.is_some_and(|text| cwd.join(text).exists())
                    {
                        return true;
                    }
                }
            }
            _ => {}
        }
    }
    false
}
