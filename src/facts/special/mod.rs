//! The few programs of which a file cannot say enough.

mod find;
pub mod git;
pub mod masks;
pub mod patches;
mod scripts;

use super::line::{Copying, Destination, PLACEHOLDER, Word};
use super::options::Arguments;
use super::programs::{Kind, Special};
use super::usage::{Naming, Runs, Usage};
use crate::event::Effect;

pub fn refine(arguments: &Arguments, usage: &mut Usage) {
    match arguments.special {
        Some(Special::Git) => git::git(arguments, usage),
        Some(Special::Find) => find::find(&arguments.operands, usage),
        Some(Special::Sed) => scripts::sed(arguments, usage),
        Some(Special::Awk) => scripts::awk(arguments, usage),
        Some(Special::Tar) => tar(arguments, usage),
        Some(Special::Compress) => compress(arguments, usage),
        Some(Special::Patch) => patch(arguments, usage),
        Some(Special::Printf) => scripts::printf(arguments, usage),
        Some(Special::Xargs) => xargs(arguments, usage),
        None => {}
    }
}

fn xargs(arguments: &Arguments, usage: &mut Usage) {
    usage.feeds = arguments.values(Kind::List).next().cloned().map(Naming::Listed);
    let mark = arguments.value("-I -J -i --replace").filter(|mark| !mark.text.is_empty());
    if let (Some(mark), [Runs::Command(words)]) = (mark, usage.runs.as_mut_slice()) {
        for word in words.iter_mut().filter(|word| word.text.contains(&mark.text)) {
            *word = word.ending(&word.text.replace(&mark.text, PLACEHOLDER));
        }
    }
}

fn tar(arguments: &Arguments, usage: &mut Usage) {
    usage.files.retain(|(effect, _)| effect.writes());
    usage.folders.clear();
    let packs = arguments.has("-c --create -r --append -u --update");
    let folder = arguments.value("-C --directory --cd");
    if let Some(archive) = arguments.value("-f --file") {
        let is_changed = packs || arguments.has("-A --catenate --concatenate --delete");
        usage.add(if is_changed { Effect::Write } else { Effect::Read }, archive);
    }
    for list in arguments.values(Kind::List).filter(|_| packs) {
        usage.files.push((Effect::Read, Naming::Listed(list.clone())));
        let removes = arguments.has("--remove-files");
        usage.files.extend(removes.then(|| (Effect::TakeAway, Naming::Listed(list.clone()))));
    }
    for file in arguments.operands.iter().filter(|_| packs) {
        let below = folder
            .filter(|_| !file.text.starts_with('/'))
            .map(|folder| file.ending(&format!("{}/{}", folder.text, file.text)));
        usage.add(Effect::Read, below.as_ref().unwrap_or(file));
        if arguments.has("--remove-files") {
            usage.add(Effect::TakeAway, below.as_ref().unwrap_or(file));
        }
    }
    folder.filter(|_| arguments.has("-x --extract")).inspect(|it| usage.add(Effect::Write, it));
}

fn compress(arguments: &Arguments, usage: &mut Usage) {
    let endings = [("g", ".gz"), ("b", ".bz2"), ("zst", ".zst"), ("unzst", ".zst")];
    let ending = endings.into_iter().find(|(start, _)| arguments.name.starts_with(start));
    let ending = ending.map_or(".xz", |(_, ending)| ending);
    usage.files.retain(|(effect, _)| effect.writes());
    for file in &arguments.operands {
        let other =
            file.text.strip_suffix(ending).map_or(file.text.clone() + ending, str::to_owned);
        if arguments.only_lists() || arguments.has("-c --stdout --to-stdout") {
            usage.add(if arguments.only_lists() { Effect::Name } else { Effect::Read }, file);
            continue;
        }
        let effect = if arguments.has("-f --force") { Effect::Overwrite } else { Effect::Write };
        usage.files.push((
            effect,
            Naming::Copy(file.clone(), file.ending(&other), Destination::File, Copying::Content),
        ));
        if !arguments.has("-k --keep") && (ending != ".zst" || arguments.has("--rm")) {
            usage.add(Effect::TakeAway, file);
        }
    }
}

fn patch(arguments: &Arguments, usage: &mut Usage) {
    let first = arguments.operands.first().filter(|word| word.text != "-");
    let naming = match (arguments.name.as_str(), first) {
        _ if arguments.only_lists() || arguments.has("--cached -o --output") => return,
        ("git am", _) if arguments.has("--abort --skip --continue --quit") => {
            return git::git(arguments, usage);
        }
        ("patch", Some(file)) => Naming::File(file.clone()),
        ("patch", None) => Naming::Patch(arguments.value("-i --input").cloned()),
        ("git apply" | "git am", file) | (_, file @ None) => Naming::Patch(file.cloned()),
        (_, Some(Word { text, .. })) => Naming::PatchText(text.clone()),
    };
    let undoes = arguments.has("-R --reverse") && matches!(naming, Naming::Patch(None));
    usage.files.push((if undoes { Effect::Overwrite } else { Effect::Write }, naming));
}
