//! Programs whose files depend on more than one argument.

use super::arguments::Arguments;
use super::{Destination, Naming, Usage};
use crate::facts::line::Effect;
use crate::facts::line::word::Word;
use crate::text::lists;

/// The files below some folders whose names fit one of some globs.
#[derive(Debug, Clone)]
pub struct Found {
    pub folders: Vec<Word>,
    pub globs: Vec<String>,
}

fn or_here(mut folders: Vec<Word>) -> Vec<Word> {
    folders.extend(folders.is_empty().then(|| Word::literal(".")));
    folders
}

pub fn search(arguments: &Arguments, usage: &mut Usage) {
    let globs: Vec<String> = arguments.values('g').map(|glob| glob.text.clone()).collect();
    if !globs.is_empty() && !arguments.has_letter("l") {
        let folders =
            arguments.lettered().filter(|(letter, _)| *letter == 'r').map(|(_, word)| word.clone());
        usage.files.push((
            Effect::Read,
            Naming::Found(Found { folders: or_here(folders.collect()), globs }),
        ));
    }
}

pub fn find(Arguments { words, .. }: &Arguments, usage: &mut Usage) {
    let words = &words[words.iter().take_while(|word| lists("-H -L -P -E", &word.text)).count()..];
    let (folders, terms) = words
        .split_at(words.iter().take_while(|word| !word.text.starts_with(['-', '(', '!'])).count());
    let text = |at: usize| terms.get(at).map_or("", |word| word.text.as_str());
    let (mut globs, mut is_narrowed, mut deletes, mut prints_more) =
        (Vec::new(), false, false, false);
    for at in 0..terms.len() {
        let is_chosen = !lists("! -not", text(at.wrapping_sub(1))) && text(at + 2) != "-prune";
        match text(at) {
            "-name" | "-iname" if is_chosen => globs.push(text(at + 1).to_owned()),
            "-delete" => deletes = true,
            "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                usage.only_reads = false;
                terms.get(at + 1).into_iter().for_each(|file| usage.add(Effect::Write, file));
            }
            "-ok" | "-okdir" | "-files0-from" => usage.only_reads = false,
            "-printf" | "-ls" | "-exec" | "-execdir" => prints_more = true,
            term if is_chosen
                && lists("-path -ipath -regex -iregex -empty -mtime -mmin -size -newer", term) =>
            {
                is_narrowed = true;
            }
            _ => {}
        }
    }
    // A program that is handed every name follows links out of the folder.
    let has = |words: &[&str]| {
        (0..terms.len()).any(|at| (at..).zip(words).all(|(at, word)| text(at) == *word))
    };
    usage.only_reads &=
        !globs.is_empty() || has(&["-type", "f"]) || !(has(&["-exec"]) || has(&["-execdir"]));
    // Both stand for any name, and the second tells a script that not all files are meant.
    globs.extend(globs.is_empty().then(|| if is_narrowed { "?*" } else { "*" }.to_owned()));
    let found = Found { folders: or_here(folders.to_vec()), globs };
    usage.files.extend(deletes.then(|| (Effect::Delete, Naming::Found(found.clone()))));
    (usage.found, usage.prints_names) = (Some(found), !prints_more);
}

pub fn copy(arguments: &Arguments, usage: &mut Usage) {
    let (name, mut sources) = (arguments.name, arguments.operands.clone());
    if name == "install" && arguments.has("-d --directory") {
        return sources.into_iter().for_each(|folder| usage.add(Effect::Write, folder));
    }
    let (folder, here) = (arguments.values('T').last(), Word::literal("."));
    let is_lone_link = name == "ln" && sources.len() == 1;
    let Some(to) = folder.or(is_lone_link.then_some(&here)).or_else(|| sources.pop()) else {
        return;
    };
    if arguments.has("--dry-run") || (name == "rsync" && arguments.has("-n")) {
        return;
    }
    let is_remote = |word: &Word| {
        lists("rsync scp", name)
            && word.text.split('/').next().is_some_and(|start| start.contains(':'))
    };
    for from in &sources {
        let destination = match () {
            () if arguments.has("-T --no-target-directory")
                || (name == "rsync" && from.text.ends_with('/')) =>
            {
                Destination::File
            }
            () if from.text.ends_with("/.") => Destination::File,
            () if folder.is_some() || sources.len() > 1 || to.text.ends_with('/') => {
                Destination::Folder
            }
            () => Destination::FolderIfItIsOne,
        };
        if is_remote(to) {
            usage.add(Effect::Read, from);
        } else {
            usage
                .files
                .push((Effect::Write, Naming::Copy((*from).clone(), to.clone(), destination)));
        }
        if name == "mv" || arguments.has("--remove-source-files") {
            usage.add(Effect::Delete, from);
        }
    }
}

pub fn shred(arguments: &Arguments, usage: &mut Usage) {
    for (effect, _) in usage.files.iter_mut().filter(|_| arguments.has("-u --remove")) {
        *effect = Effect::Delete;
    }
}

/// A mode such as `-x` looks like an option.
pub fn change_mode(arguments: &Arguments, usage: &mut Usage) {
    let has_mode = arguments.has("-r -w -x -i -a --reference");
    arguments
        .operands
        .iter()
        .skip(usize::from(!has_mode))
        .for_each(|file| usage.add(Effect::Write, file));
}

pub fn dd(arguments: &Arguments, usage: &mut Usage) {
    for word in &arguments.operands {
        match word.text.split_once('=') {
            Some(("if", file)) => usage.add(Effect::Read, &word.ending(file)),
            Some(("of", file)) => usage.add(Effect::Write, &word.ending(file)),
            _ => {}
        }
    }
}

pub fn openssl(arguments: &Arguments, usage: &mut Usage) {
    for pair in arguments.words.windows(2) {
        match pair[0].text.as_str() {
            "-in" => usage.add(Effect::Read, &pair[1]),
            "-out" | "-keyout" => usage.add(Effect::Write, &pair[1]),
            _ => {}
        }
    }
}

pub fn tar(arguments: &Arguments, usage: &mut Usage) {
    // Its first options need no dash.
    let mut words = arguments.words.to_vec();
    if let Some(first) = words.first_mut().filter(|first| !first.text.starts_with('-')) {
        first.text.insert(0, '-');
    }
    let arguments = Arguments::read(arguments.program, arguments.name, &words);
    let packs = arguments.has("-c --create -r --append -u --update");
    let folder = arguments.value("-C --directory");
    if let Some(archive) = arguments.value("-f --file") {
        usage.add(if packs { Effect::Write } else { Effect::Read }, archive);
    }
    for file in arguments.operands.iter().filter(|_| packs) {
        let below = folder
            .filter(|_| !file.text.starts_with('/'))
            .map(|folder| file.ending(&format!("{}/{}", folder.text, file.text)));
        usage.add(Effect::Read, below.as_ref().unwrap_or(file));
    }
    folder
        .filter(|_| arguments.has("-x --extract"))
        .inspect(|folder| usage.add(Effect::Write, folder));
}

pub fn compress(arguments: &Arguments, usage: &mut Usage) {
    let ending = [("g", ".gz"), ("b", ".bz2")]
        .into_iter()
        .find(|(start, _)| arguments.name.starts_with(start));
    let ending = ending.map_or(".xz", |(_, ending)| ending);
    for file in &arguments.operands {
        if arguments.has("-c --stdout -l --list -t --test") {
            usage.add(Effect::Read, file);
            continue;
        }
        let other = file
            .text
            .strip_suffix(ending)
            .map_or_else(|| file.text.clone() + ending, str::to_owned);
        usage.add(Effect::Write, &file.ending(&other));
        if !arguments.has("-k --keep") {
            usage.add(Effect::Delete, file);
        }
    }
}

pub fn patch(arguments: &Arguments, usage: &mut Usage) {
    let first = arguments.operands.first().copied().filter(|word| word.text != "-");
    let naming = match (arguments.name, first) {
        _ if arguments.has("--check --stat --numstat --dry-run --cached -o --output") => return,
        ("patch", Some(file)) => Naming::File(file.clone()),
        ("patch", None) => Naming::Patch(arguments.value("-i --input").cloned()),
        ("apply" | "am", file) | (_, file @ None) => Naming::Patch(file.cloned()),
        (_, Some(text)) => Naming::PatchText(text.text.clone()),
    };
    usage.files.push((Effect::Write, naming));
}
