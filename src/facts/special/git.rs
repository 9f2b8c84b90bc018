//! What git's subcommands show, and what they throw away.

use std::path::Path;

use crate::event::Effect;
use crate::facts::line::Word;
use crate::facts::options::Arguments;
use crate::facts::programs::{Kind, Language};
use crate::facts::usage::{Naming, Runs, Usage};
use crate::os::git;
use crate::text::{self, lists};

/// What a command does to a repository's work. Paths are git's pathspecs, and none means all.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    Discard(Discard),
    Clean(Clean),
    /// A ref, or the current branch, is moved to a commit or deleted.
    MoveRef {
        name: Option<String>,
        to: Option<String>,
    },
    /// The commits of this branch, or of the current one, get another name that reaches them.
    KeepRef(Option<String>),
    Switch(String),
    Stash {
        paths: Vec<String>,
        has_untracked: bool,
    },
    Unstash(String),
    /// Without a name, all go.
    DropStash(Option<String>),
    RemoveWorktree(String),
}

impl Step {
    pub fn destroys(&self) -> bool {
        !matches!(self, Self::KeepRef(_) | Self::Switch(_) | Self::Stash { .. } | Self::Unstash(_))
    }
}

#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Discard {
    pub paths: Vec<String>,
    /// The file that lists them.
    pub list: Option<String>,
    pub takes: Takes,
    /// The commit whose files take their place.
    pub source: Option<String>,
    pub submodules: Submodules,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    #[default]
    All,
    Unstaged,
    /// All but the files that the source lacks.
    Known,
    /// Only the files that are staged or have a conflict.
    Staged,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Submodules {
    #[default]
    Stay,
    Discard,
    Go,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Clean {
    pub paths: Vec<String>,
    /// The options of `git ls-files` that choose the same files.
    pub choice: Vec<String>,
    pub takes_folders: bool,
    pub takes_repositories: bool,
}

pub fn git(arguments: &Arguments, usage: &mut Usage) {
    let name = arguments.name.strip_prefix("git ").unwrap_or_default();
    usage.has_other_folder = name == "submodule foreach"
        || arguments.options.iter().any(|option| lists("--git-dir --work-tree", &option.name));
    match name {
        "diff" | "show" | "blame" | "annotate" | "cat-file" | "diff-tree" | "diff-index" => {
            show(arguments, usage);
        }
        "log" | "whatchanged" => log(arguments, usage),
        "branch" | "tag"
            if arguments.has("--contains --no-contains --merged --no-merged --points-at") =>
        {
            usage.only_reads =
                arguments.is_exact && !arguments.has_any(&[Kind::Removes, Kind::Acts]);
        }
        "checkout" | "restore" => restore(arguments, usage),
        // Git keeps what it has, and refuses the rest unless it is forced.
        "rm" | "mv" => {
            for (effect, _) in &mut usage.files {
                *effect = match *effect {
                    Effect::Overwrite if !arguments.has("-f --force") => Effect::Write,
                    effect if effect.deletes() => Effect::TakeAway,
                    effect => effect,
                };
            }
        }
        "clean" if !arguments.has("-n --dry-run") => {
            let named = arguments.operands.iter().filter(|path| path.text != ".");
            named.for_each(|path| usage.add(Effect::TakeAway, path));
        }
        _ => {}
    }
    let is_dry = arguments.has("-h --help --dry-run") || (arguments.only_lists() && name != "tag");
    match steps(name, arguments) {
        _ if is_dry || usage.only_reads => {}
        Some(steps) => {
            usage.files.extend(steps.into_iter().map(|it| (Effect::Name, Naming::Git(it))));
        }
        None => usage.files.push((Effect::DeleteTree, Naming::Unknown)),
    }
}

/// What a word that is no subcommand stands for in the config of the repository at `folder`.
pub fn alias(argv: &[Word], arguments: &Arguments, folder: &Path) -> Option<Runs> {
    let (name, rest) = arguments.operands.split_first().filter(|_| arguments.name == "git")?;
    let key = format!("alias.{}", name.text);
    let given =
        arguments.values(Kind::Acts).find_map(|it| it.text.strip_prefix(&format!("{key}=")));
    let stored = || {
        let printed = git::run(git::in_project(folder).ok()?.args(["config", "--get", &key]), b"");
        Some(text::decode(&printed.ok()?).trim().to_owned())
    };
    let meaning = given.map(str::to_owned).or_else(stored)?;
    if let Some(script) = meaning.strip_prefix('!') {
        let words = rest.iter().map(|word| word.ending(&text::shell_word(&word.text)));
        return Some(Runs::Code(
            Language::Shell,
            [Word::literal(script)].into_iter().chain(words).collect(),
        ));
    }
    let words: Vec<Word> = shlex::split(&meaning)?.iter().map(|word| Word::literal(word)).collect();
    Some(Runs::Command([&argv[..1], &words, rest].concat()))
}

/// `REV:FILE`, and a file after `--`, which may be gone from the folder.
fn show(arguments: &Arguments, usage: &mut Usage) {
    if arguments.only_lists() && !arguments.has("-p --patch") {
        return;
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
            _ => usage.may_read(word),
        }
    }
}

fn log(arguments: &Arguments, usage: &mut Usage) {
    if arguments.has("-p -u --patch") {
        show(arguments, usage);
    }
    if let Some(lines) = arguments.value("-L")
        && let Some((_, file)) = lines.text.rsplit_once(':')
    {
        usage.add(Effect::Read, &lines.ending(file));
    }
}

fn keeps_files(arguments: &Arguments) -> bool {
    arguments.has("-b -B --orphan")
        || (arguments.has("-S --staged") && !arguments.has("-W --worktree"))
}

/// An operand of `checkout` is a branch unless there is such a file.
fn restore(arguments: &Arguments, usage: &mut Usage) {
    for (at, word) in arguments.operands.iter().enumerate().filter(|_| !keeps_files(arguments)) {
        match arguments.before_dashes {
            None if arguments.name == "git checkout" => {
                usage.files.push((Effect::Write, Naming::IfItExists(word.clone())));
            }
            Some(count) if at < count && arguments.name == "git checkout" => {}
            _ => usage.add(Effect::Write, word),
        }
    }
}

/// Where a path is known only at run time, any may be meant.
fn pathspecs(words: &[Word]) -> Vec<String> {
    words.iter().flat_map(|word| word.texts().unwrap_or_else(|| vec![".".to_owned()])).collect()
}

/// `None` if it destroys something whose name is known only at run time.
fn steps(name: &str, arguments: &Arguments) -> Option<Vec<Step>> {
    let (operands, is_forced) = (&arguments.operands, arguments.has("-f --force"));
    let first = operands.first().map(Word::first_text);
    let discard = |paths: &[Word], takes, source: Option<String>| {
        let list = arguments.values(Kind::List).next().map(Word::first_text);
        let submodules = match name {
            "rm" | "submodule deinit" => Submodules::Go,
            _ if name == "submodule update" || arguments.has("--recurse-submodules") => {
                Submodules::Discard
            }
            _ => Submodules::Stay,
        };
        Step::Discard(Discard { paths: pathspecs(paths), list, takes, source, submodules })
    };
    let has_paths =
        |paths: &[Word]| !paths.is_empty() || arguments.has("--pathspec-from-file -p --patch");
    let head = || Some("HEAD".to_owned());
    let stash = || match &first {
        Some(number) if number.parse::<u32>().is_ok() => format!("stash@{{{number}}}"),
        other => other.clone().unwrap_or("stash@{0}".to_owned()),
    };
    Some(match name {
        "reset" if arguments.has("--hard --merge --keep") => {
            let takes = if arguments.has("--hard") { Takes::All } else { Takes::Staged };
            let files = discard(&[], takes, first.clone().or_else(head));
            let commits = first.map(|to| Step::MoveRef { name: None, to: Some(to) });
            (!arguments.has("--keep")).then_some(files).into_iter().chain(commits).collect()
        }
        "checkout" | "switch" => {
            let new = arguments.value("-b -B -c -C --create --force-create --orphan");
            // Without `--`, a lone operand may be either a branch or a path.
            let (commit, paths) = match arguments.before_dashes {
                _ if name == "switch" || new.is_some() => (first, &[][..]),
                Some(count) => (first.filter(|_| count > 0), &operands[count..]),
                None => (first, &operands[..]),
            };
            let is_forced = is_forced || arguments.has("--discard-changes");
            let mut steps = Vec::new();
            if arguments.before_dashes.is_none() && operands.len() > 1 && new.is_none() {
                steps.push(discard(&paths[1..], Takes::Known, commit.clone()));
            }
            match (commit, arguments.before_dashes) {
                (Some(commit), Some(_)) if has_paths(paths) => {
                    steps.push(discard(paths, Takes::Known, Some(commit)));
                }
                (commit, _) => {
                    steps.extend(has_paths(paths).then(|| discard(paths, Takes::Unstaged, None)));
                    if is_forced && (commit.is_some() || !has_paths(paths)) {
                        steps.push(discard(&[], Takes::All, commit.clone().or_else(head)));
                    }
                    let name = new.map(Word::first_text);
                    if arguments.has("-B -C --force-create") {
                        let name = name.as_ref().map(|name| format!("refs/heads/{name}"));
                        steps.push(Step::MoveRef { name, to: commit.clone().or_else(head) });
                    }
                    let starts_here = new.is_some() && commit.is_none();
                    steps.extend(starts_here.then_some(Step::KeepRef(None)));
                    steps.extend(name.or(commit).map(Step::Switch));
                }
            }
            steps
        }
        "restore" if !keeps_files(arguments) && has_paths(operands) => {
            let source = arguments.value("-s --source").map(Word::first_text);
            let source = source.or_else(|| head().filter(|_| arguments.has("-S --staged")));
            let takes = if arguments.has("-S --staged") { Takes::All } else { Takes::Unstaged };
            vec![discard(operands, takes, source)]
        }
        "rm" | "submodule deinit" | "submodule update" if is_forced => {
            vec![discard(operands, Takes::All, None)]
        }
        "checkout-index" if is_forced => vec![discard(operands, Takes::Unstaged, None)],
        "read-tree" if arguments.has("--reset") && arguments.has("-u") => {
            vec![discard(&[], Takes::All, first)]
        }
        "rebase" if arguments.has("--abort --skip") => vec![discard(&[], Takes::All, None)],
        "merge" | "cherry-pick" | "revert" | "am" if arguments.has("--abort --skip") => {
            vec![discard(&[], Takes::Staged, None)]
        }
        "merge" if first.is_some() && !arguments.has("--squash") => vec![Step::KeepRef(first)],
        "clean" => vec![Step::Clean(clean(arguments))],
        "stash" | "stash push" | "stash save" => {
            let has_untracked = arguments.has("-u --include-untracked -a --all");
            let is_partial = arguments.has("-p --patch -S --staged --pathspec-from-file");
            let paths = if name == "stash save" { Vec::new() } else { pathspecs(operands) };
            let paths = if is_partial { vec![".".to_owned()] } else { paths };
            vec![Step::Stash { paths, has_untracked }]
        }
        "stash pop" | "stash apply" => vec![Step::Unstash(stash())],
        "stash drop" => vec![Step::DropStash(operands.iter().all(|it| !it.unknown).then(stash))],
        "stash clear" => vec![Step::DropStash(None)],
        "worktree remove" => {
            operands.first()?.texts()?.into_iter().map(Step::RemoveWorktree).collect()
        }
        "branch" | "tag" | "update-ref" => return moved_refs(name, arguments),
        _ => Vec::new(),
    })
}

fn clean(arguments: &Arguments) -> Clean {
    let patterns = arguments.named("-e --exclude").filter_map(|option| option.value.as_ref());
    let mut choice: Vec<String> = patterns.map(|it| format!("--exclude={}", it.text)).collect();
    choice.extend((!arguments.has("-x")).then(|| "--exclude-standard".to_owned()));
    choice.extend(arguments.has("-X").then(|| "--ignored".to_owned()));
    Clean {
        paths: pathspecs(&arguments.operands),
        choice,
        takes_folders: arguments.has("-d") || !arguments.operands.is_empty(),
        takes_repositories: arguments.named("-f --force").count() > 1,
    }
}

fn moved_refs(name: &str, arguments: &Arguments) -> Option<Vec<Step>> {
    let prefix =
        [("branch", "refs/heads/"), ("tag", "refs/tags/")].into_iter().find(|it| it.0 == name);
    let moved = |name: &str, to: Option<String>| {
        let name = format!("{}{name}", prefix.map_or("", |(_, prefix)| prefix));
        Step::MoveRef { name: Some(name).filter(|name| name != "HEAD"), to }
    };
    let is_forced = arguments.has("-f --force -D -M -C") || name == "update-ref";
    if arguments.has("-d -D --delete") {
        // Without force, git deletes only a branch that is merged.
        let names =
            arguments.operands.iter().filter(|_| is_forced || name == "tag").map(Word::texts);
        let names = names.collect::<Option<Vec<_>>>()?.concat();
        return Some(names.iter().map(|name| moved(name, None)).collect());
    }
    let names: Vec<String> = arguments.operands.iter().map(Word::first_text).collect();
    let head = "HEAD".to_owned();
    Some(match (names.as_slice(), arguments.has("-m -M -c -C --move --copy")) {
        ([old, new], true) if is_forced => vec![moved(new, Some(old.clone()))],
        ([new], true) if is_forced => vec![moved(new, Some(head))],
        ([name, to @ ..], false) if is_forced => {
            vec![moved(name, Some(to.first().cloned().unwrap_or(head)))]
        }
        ([_, start @ ..], false) => vec![Step::KeepRef(start.first().cloned())],
        _ => Vec::new(),
    })
}
