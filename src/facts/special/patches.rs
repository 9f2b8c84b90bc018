//! What to ask git, to learn which files one of its commands would print without naming them.

use std::path::Path;

use crate::event::{GitQuery, Reach};
use crate::facts::line::Word;
use crate::facts::options::Arguments;
use crate::text::{Names, lists};

/// Each makes a command print the lines of files, whatever else it prints.
const PATCH: Names = "-c -p -u -U --binary --cc --check --color-words --dd --patch \
    --patch-with-raw --patch-with-stat --unified --word-diff";
/// They would put other text among the names, or do not go with `--name-only`.
const IN_THE_WAY: Names = "--check --format --graph --oneline --pretty --relative";
/// Names alone, found without any program that the project's config names.
const NAMES: Names = "--name-only -z -r --format= --no-renames --no-textconv --no-ext-diff";

/// `None` if git adds nothing to what its program's file says. No query makes git compare the
/// work tree, which would run the project's filters.
pub fn reach(argv: &[Word], arguments: &Arguments, folder: &Path) -> Option<Reach> {
    let name = arguments.name.strip_prefix("git ")?;
    let (by_default, on_request) = (
        "diff,diff-files,show,grep,stash show".split(',').any(|it| it == name),
        lists("diff-index diff-tree log whatchanged reflog", name) || name == "stash list",
    );
    let is_asked_for = name != "grep" && arguments.has(PATCH);
    let prints_lines =
        (by_default && !arguments.only_lists()) || ((by_default || on_request) && is_asked_for);
    if !prints_lines || arguments.has("--no-index") {
        return prints_lines.then_some(Reach::All);
    }
    let operands: Vec<String> = arguments.operands.iter().map(Word::first_text).collect();
    let is_path = |it: &String| it.starts_with(':') || it.contains('*') || folder.join(it).exists();
    let first_path = arguments.before_dashes.or_else(|| operands.iter().position(is_path));
    let (commits, paths) = operands.split_at(first_path.unwrap_or(operands.len()));
    // Files that it names are judged by those names.
    let names_its_files = match paths {
        [] => name == "show" && !commits.is_empty() && commits.iter().all(|it| it.contains(':')),
        _ => paths.iter().all(|path| folder.join(path).is_file()),
    };
    if names_its_files && lists("diff show", name) && !arguments.has("--full-diff") {
        return Some(Reach::None);
    }
    let words = |text: &str| text.split(' ').map(str::to_owned).collect::<Vec<_>>();
    let (settings, rest) = argv[1..].split_at(arguments.lead);
    let settings = settings.iter().map(Word::first_text).filter(|it| it.starts_with("--"));
    let start = |more: &str| [settings.clone().collect(), words(more)].concat();
    let mut queries = Vec::new();
    if lists("diff diff-files diff-index", name) {
        let from_the_base = arguments.has("--merge-base") || commits.concat().contains("...");
        let ends = commits.iter().flat_map(|it| it.split("...")).flat_map(|it| it.split(".."));
        let mut ends: Vec<_> = ends.map(|it| if it.is_empty() { "HEAD" } else { it }).collect();
        let is_staged = arguments.has("--cached --staged");
        ends.extend((is_staged && ends.is_empty()).then_some("HEAD"));
        if !ends.is_empty() {
            let program = if ends.len() > 1 { "diff-tree" } else { "diff-index --cached" };
            // An older git finds no base of a tag.
            let peel = if from_the_base { "^0" } else { "" };
            let ends = ends.iter().map(|end| format!("{end}{peel}"));
            let ends = from_the_base.then(|| "--merge-base".to_owned()).into_iter().chain(ends);
            let all = [start(program), words(NAMES), ends.collect(), words("--"), paths.to_vec()];
            queries.push(GitQuery::Names(all.concat()));
        }
        if !is_staged && ends.len() < 2 {
            let paths = if paths.is_empty() { words(":/") } else { paths.to_vec() };
            let all = [start("ls-files -z --stage --full-name --"), paths];
            queries.push(GitQuery::Changed(all.concat()));
        }
    } else {
        let own = if name == "grep" { "--name-only -z --full-name" } else { NAMES };
        let rest = rest.iter().skip(name.split(' ').count()).map(Word::first_text);
        let rest = rest.filter(|it| !lists(IN_THE_WAY, it.split('=').next().unwrap_or(it)));
        queries.push(GitQuery::Names([start(name), words(own), rest.collect()].concat()));
    }
    Some(Reach::Git(queries))
}
