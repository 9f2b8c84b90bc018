//! The terms of `find`, which are no options.

use crate::event::Effect;
use crate::facts::line::Word;
use crate::facts::usage::{Found, Naming, Runs, Usage, or_here};
use crate::text::{Names, lists};

const ACTIONS: Names = "-exec -execdir -ok -okdir";
/// These choose among the files by more than their names.
const NARROWING: Names =
    "-path -ipath -wholename -regex -iregex -mtime -mmin -size -newer -user -perm";
const WITH_A_VALUE: Names = "-name -iname -type -xtype -maxdepth -mindepth -atime -amin -ctime \
    -cmin -newermt -mnewer -group -links -inum -samefile -lname -printf -regextype \
    -iwholename -anewer -cnewer -fstype -gid -uid -ilname -Bmin -Bnewer -Btime -flags -xattrname";
const WITHOUT: Names = "( ) ! , -a -and -o -or -not -print -print0 -ls -prune -quit -empty -depth \
    -xdev -mount -readable -writable -executable -true -false -noleaf -daystart -nouser \
    -nogroup -follow -acl -sparse -xattr";

pub fn find(mut words: &[Word], usage: &mut Usage) {
    // BSD's `-f` only says that a folder follows.
    while let Some(letters) = words.first().and_then(|word| word.text.strip_prefix('-'))
        && letters.chars().all(|c| "HLPEXdsxfDO-".contains(c) || c.is_ascii_digit())
    {
        words = words.get(if letters == "D" { 2 } else { 1 }..).unwrap_or_default();
    }
    let is_a_folder = |word: &&Word| !word.text.starts_with(['-', '(', '!']);
    let (folders, mut rest) = words.split_at(words.iter().take_while(is_a_folder).count());
    for folder in folders {
        usage.add(Effect::Name, folder);
    }
    let (mut globs, mut terms) = (Vec::new(), Vec::<(&str, &str)>::new());
    while let Some(Word { text: term, .. }) = rest.split_off_first() {
        let is_negated = terms.last().is_some_and(|(last, _)| lists("! -not", last));
        let mut value = "";
        if lists(ACTIONS, term) {
            let is_the_end = |at: &usize| {
                rest[*at].text == ";" || (rest[*at].text == "+" && rest[at - 1].text == "{}")
            };
            let length = (1..rest.len()).find(is_the_end).unwrap_or(rest.len());
            usage.runs.push(Runs::Command(rest[..length].to_vec()));
            usage.only_reads &= term.starts_with("-exec");
            rest = rest.get(length + 1..).unwrap_or_default();
        } else if lists("-fprint -fprint0 -fprintf -fls", term) {
            rest.split_off_first().inspect(|file| usage.add(Effect::Overwrite, file));
        } else if lists(WITH_A_VALUE, term) || lists(NARROWING, term) {
            value = rest.split_off_first().map_or("", |word| &word.text);
        } else {
            usage.only_reads &= lists(WITHOUT, term);
        }
        let is_chosen = !is_negated && rest.first().is_none_or(|next| next.text != "-prune");
        let either_case = |c: char| {
            if c.is_ascii_alphabetic() && !value.contains('[') {
                format!("[{}{}]", c.to_ascii_lowercase(), c.to_ascii_uppercase())
            } else {
                c.to_string()
            }
        };
        match term.as_str() {
            "-name" if is_chosen => globs.push(value.to_owned()),
            "-iname" if is_chosen => globs.push(value.chars().map(either_case).collect()),
            _ => {}
        }
        terms.push((if is_chosen || lists("! -not", term) { term } else { "" }, value));
    }
    let has = |names: &str| terms.iter().any(|(term, _)| lists(names, term));
    // A program that is handed every name follows links out of the folder.
    usage.only_reads &= !globs.is_empty() || terms.contains(&("-type", "f")) || !has(ACTIONS);
    // Both stand for any name, and the second tells a script that not all files are meant.
    globs.extend(globs.is_empty().then(|| if has(NARROWING) { "?*" } else { "*" }.to_owned()));
    let is_shallow = terms.contains(&("-maxdepth", "1"));
    let found = Naming::Found(Found { folders: or_here(folders.to_vec()), globs, is_shallow });
    // What is empty is no loss, and of folders `-delete` takes no others.
    let first = terms.iter().find(|(term, _)| lists("-empty -delete", term));
    let is_empty = first == Some(&("-empty", "")) && !has("-o -or , ( ! -not");
    if has("-delete") && !is_empty {
        usage.files.push((Effect::Delete, found.clone()));
    }
    usage.prints = Some(found.clone()).filter(|_| !has("-printf -ls") && !has(ACTIONS));
    usage.feeds = Some(found);
}
