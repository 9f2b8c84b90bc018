//! What a command does with the files in its arguments.

mod arguments;
mod files;
mod git;
mod scripts;
mod table;

use super::Effect;
use super::word::Word;
use crate::text::{Names, lists};
use arguments::Arguments;

pub use files::Found;

/// One row of the table.
pub struct Program {
    names: Names,
    /// A letter for each operand, of which the last repeats: `t` text, `p` a pattern or a script, `n` a file
    /// that is only named, `r` read, `m` read if it is a file, `w` written, `d` deleted.
    operands: &'static str,
    /// Such as `-o,--output=w`. With a value: the letters above, `P` a file of patterns, `g` a glob of the
    /// files to search, `C` the folder to work in, `T` the folder to copy to, `@` read after an `@`, `x` makes
    /// it do more than read, `2` two texts, `R` a text and a file to read, `i` only an attached value.
    /// Without: `!` makes it do more than read, `l` it only lists its operands, `I` it writes them in
    /// place, `J` the same with an attached value.
    options: &'static str,
    /// Other names of subcommands, in the same form.
    aliases: &'static str,
    only_reads: bool,
    /// What the letters cannot say.
    refine: Option<fn(&Arguments, &mut Usage)>,
}

/// A program that may do anything.
const fn acts(names: Names, operands: &'static str, options: &'static str) -> Program {
    Program { names, operands, options, aliases: "", only_reads: false, refine: None }
}

/// A program that changes nothing and starts nothing, unless a listed option makes it.
const fn looks(names: Names, operands: &'static str, options: &'static str) -> Program {
    Program { only_reads: true, ..acts(names, operands, options) }
}

/// How a command names files.
#[derive(Debug, Clone)]
pub enum Naming {
    File(Word),
    IfItExists(Word),
    Found(Found),
    /// With its path from the top of the repository.
    InRepository(String),
    /// The copy of the first at the second, or in it.
    Copy(Word, Word, Destination),
    /// The files in a patch, which is in this file or else on stdin.
    Patch(Option<Word>),
    PatchText(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    File,
    Folder,
    FolderIfItIsOne,
}

/// What one command does.
#[derive(Debug, Default)]
pub struct Usage {
    pub files: Vec<(Effect, Naming)>,
    /// It changes to these folders first.
    pub folders: Vec<Word>,
    pub only_reads: bool,
    /// No further word could make it do more than read.
    pub is_harmless: bool,
    /// The files that `find` finds, and whether it prints just their names.
    pub found: Option<Found>,
    pub prints_names: bool,
    /// The values of options that are mere text.
    pub texts: Vec<String>,
    /// How many words stand between the program and its subcommand.
    pub lead: usize,
}

impl Usage {
    fn add(&mut self, effect: Effect, word: &Word) {
        if word.text != "-" {
            self.files.push((effect, Naming::File(word.clone())));
        }
    }

    fn take(&mut self, letter: char, word: &Word) {
        match letter {
            'r' | 'P' | 'R' => self.add(Effect::Read, word),
            'm' => self.files.push((Effect::Read, Naming::IfItExists(word.clone()))),
            'w' => self.add(Effect::Write, word),
            'd' => self.add(Effect::Delete, word),
            'C' => self.folders.push(word.clone()),
            '@' => {
                let file =
                    word.text.strip_prefix('@').or_else(|| Some(word.text.split_once("=@")?.1));
                if let Some(file) = file {
                    self.add(Effect::Read, &word.ending(file));
                }
            }
            _ => {}
        }
    }
}

impl Program {
    const fn and(self, refine: fn(&Arguments, &mut Usage)) -> Self {
        Self { refine: Some(refine), ..self }
    }

    const fn aliases(self, aliases: &'static str) -> Self {
        Self { aliases, ..self }
    }

    pub fn named(name: &str) -> &'static Self {
        table::PROGRAMS.iter().find(|program| lists(program.names, name)).unwrap_or(&table::UNKNOWN)
    }

    pub fn is_listed(&self) -> bool {
        !self.names.is_empty()
    }

    /// The row for the words after `subcommand`.
    pub fn after(&'static self, subcommand: &str) -> &'static Self {
        if self.lists_every_option() {
            table::GIT.iter().find(|row| lists(row.names, subcommand)).unwrap_or(&table::OTHER_GIT)
        } else {
            self
        }
    }

    /// Whether an option before its subcommand takes no value unless it is listed.
    pub fn lists_every_option(&self) -> bool {
        self.names == "git"
    }

    pub fn subcommand<'a>(&self, word: &'a str) -> &'a str {
        entries(self.aliases).find(|(alias, _)| *alias == word).map_or(word, |(_, name)| name)
    }

    /// An option's listed name and its letter.
    fn option(&self, given: &str) -> Option<(&'static str, char)> {
        let exact = entries(self.options).find(|(name, _)| *name == given);
        let (name, letter) =
            exact.or_else(|| entries(self.options).find(|(name, _)| abbreviates(given, name)))?;
        Some((name, letter.chars().next()?))
    }

    /// The options in a word such as `-rf` or `--force=yes`, and whether the next word is a value.
    pub fn options_in(&self, word: &str) -> (Vec<String>, bool) {
        let (options, value) = arguments::split(self, word);
        let takes_next = value.is_none()
            && options.last().is_some_and(|(_, letter)| arguments::has_value(*letter));
        (options.into_iter().map(|(name, _)| name).collect(), takes_next)
    }

    pub fn usage(&'static self, name: &str, words: &[Word]) -> Usage {
        let arguments = Arguments::read(self, name, words);
        let may_act = self.operands.contains('w')
            || entries(self.options).any(|(_, letter)| "wx!IJ".contains(letter));
        let is_refined = self.refine.is_some() && !name.ends_with("grep");
        let mut usage =
            Usage { is_harmless: self.only_reads && !may_act && !is_refined, ..Usage::default() };
        // A file's name, put in for a glob, could be an option or one operand too many.
        let is_open = |word: &Word| {
            word.glob
                && (word.text.starts_with(['*', '?', '[', '-']) || self.operands.contains('w'))
        };
        usage.only_reads = self.only_reads && (usage.is_harmless || !words.iter().any(is_open));
        if self.lists_every_option() || name == "find" {
            // They have a syntax of their own.
            usage.only_reads &= !words.iter().any(|word| word.text == "--help");
        } else {
            arguments.add_to(&mut usage);
        }
        self.refine.inspect(|refine| refine(&arguments, &mut usage));
        usage
    }
}

/// Each name in a text such as `-a,--all=x -b=y`, with what follows its `=`.
fn entries(text: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let groups = text.split_ascii_whitespace().filter_map(|group| group.split_once('='));
    groups.flat_map(|(names, value)| names.split(',').map(move |name| (name, value)))
}

/// `--out` is `--output`, but `--force` is not `--force-with-lease`.
pub fn abbreviates(given: &str, name: &str) -> bool {
    given.len() > 2
        && given.starts_with("--")
        && name.strip_prefix(given).is_some_and(|rest| !rest.starts_with('-'))
}
