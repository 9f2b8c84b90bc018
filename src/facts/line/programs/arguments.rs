//! Reads a command's arguments as `getopt` would.

use super::{Program, Usage};
use crate::facts::line::word::Word;

/// The letter of an option that is not listed.
const UNLISTED: char = '?';

pub struct Arguments<'a> {
    pub program: &'static Program,
    pub name: &'a str,
    pub words: &'a [Word],
    /// Each with its letter and its value.
    pub options: Vec<(String, char, Option<Word>)>,
    pub operands: Vec<&'a Word>,
    /// How many operands stand before `--`, if there is one.
    pub before_dashes: Option<usize>,
}

pub fn has_value(letter: char) -> bool {
    !"?!lIJi".contains(letter)
}

/// The options in one word, and the value that is attached to the last.
pub fn split<'a>(program: &Program, word: &'a str) -> (Vec<(String, char)>, Option<&'a str>) {
    let known = |given: &str| {
        program
            .option(given)
            .map_or((given.to_owned(), UNLISTED), |(name, letter)| (name.to_owned(), letter))
    };
    if word.starts_with("--") {
        let (name, value) =
            word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        return (vec![known(name)], value);
    }
    let mut options = Vec::new();
    for (at, short) in word.char_indices().skip(1) {
        let (name, letter) = known(&format!("-{short}"));
        options.push((name, letter));
        if has_value(letter) || "iJ".contains(letter) {
            return (
                options,
                Some(&word[at + short.len_utf8()..]).filter(|value| !value.is_empty()),
            );
        }
    }
    (options, None)
}

impl<'a> Arguments<'a> {
    pub fn read(program: &'static Program, name: &'a str, words: &'a [Word]) -> Self {
        let (mut options, mut operands, mut before_dashes) = (Vec::new(), Vec::new(), None);
        let mut rest = words.iter().peekable();
        while let Some(word) = rest.next() {
            if before_dashes.is_some() || !word.text.starts_with('-') || word.text == "-" {
                operands.push(word);
            } else if word.text == "--" {
                before_dashes = Some(operands.len());
            } else {
                let (mut flags, attached) = split(program, &word.text);
                let Some((name, letter)) = flags.pop() else { continue };
                options.extend(flags.into_iter().map(|(name, letter)| (name, letter, None)));
                let value = match (attached, letter) {
                    (Some(text), _) => Some(word.ending(text)),
                    (None, '2' | 'R') => rest.nth(1).cloned(),
                    // The `sed` of macOS takes an empty word here.
                    (None, 'J') => rest.next_if(|next| next.text.is_empty()).cloned(),
                    (None, _) => rest.next_if(|_| has_value(letter)).cloned(),
                };
                options.push((name, letter, value));
            }
        }
        Self { program, name, words, options, operands, before_dashes }
    }

    /// Whether one of these options, with a space between them, is given.
    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, ..)| crate::text::lists(names, name))
    }

    pub fn has_letter(&self, letters: &str) -> bool {
        self.options.iter().any(|(_, letter, _)| letters.contains(*letter))
    }

    pub fn value(&self, names: &str) -> Option<&Word> {
        self.options.iter().rfind(|(name, ..)| crate::text::lists(names, name))?.2.as_ref()
    }

    /// The values of the options with this letter.
    pub fn values(&self, wanted: char) -> impl Iterator<Item = &Word> {
        self.options
            .iter()
            .filter(move |(_, letter, _)| *letter == wanted)
            .filter_map(|(.., value)| value.as_ref())
    }

    /// Each operand with its letter. An option that gives the pattern takes the first one's place.
    pub fn lettered(&self) -> impl Iterator<Item = (char, &'a Word)> {
        let all = self.program.operands;
        let letters = if self.has_letter("pPl") { all.trim_start_matches('p') } else { all };
        letters
            .chars()
            .chain(std::iter::repeat(all.chars().last().unwrap_or('t')))
            .zip(self.operands.clone())
    }

    pub fn add_to(&self, usage: &mut Usage) {
        usage.only_reads &= !self.has_letter("x!IJ") && !self.has("--help");
        let may_be_read = self.program.operands == "m";
        for (_, letter, value) in &self.options {
            let Some(value) = value else { continue };
            usage.take(if *letter == UNLISTED && may_be_read { 'm' } else { *letter }, value);
            usage.texts.extend((*letter == 't' && !value.may_split).then(|| value.text.clone()));
        }
        let (only_lists, is_in_place) = (self.has_letter("l"), self.has_letter("IJ"));
        for (letter, word) in self.lettered().filter(|_| !only_lists) {
            usage.take(if is_in_place && "rm".contains(letter) { 'w' } else { letter }, word);
            // As in `if=FILE` and `field=@FILE`.
            if let Some((_, file)) = word.text.split_once(['=', '@']).filter(|_| may_be_read) {
                usage.take('m', &word.ending(file.trim_start_matches('@')));
            }
        }
    }
}
