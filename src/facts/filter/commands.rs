//! A pattern of the `runs` filter, such as `git push --force`.

use itertools::Itertools;

use crate::event::{Invocation, Spelling};
use crate::facts::options::abbreviates;
use crate::facts::programs::without_version;

const WILDCARDS: [char; 3] = ['*', '?', '['];

/// A program, its subcommands and flags. A word may be a glob, or a choice such as `{rm,prune}`,
/// and `**` stands for any number of subcommands.
#[derive(Debug, Clone)]
pub struct CommandPattern {
    text: String,
    /// Where the program's word ends, and whether that is a glob.
    program: (usize, bool),
}

fn choices(word: &str) -> impl Iterator<Item = &str> {
    word.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(word).split(',')
}

fn fits(pattern: &str, word: &str) -> bool {
    choices(pattern).any(|choice| match choice.find(WILDCARDS) {
        Some(at) if word.starts_with(&choice[..at]) && choice != word => {
            &choice[at..] == "*" || glob::Pattern::new(choice).is_ok_and(|glob| glob.matches(word))
        }
        _ => choice == word,
    })
}

fn is_flag(word: &str) -> bool {
    word.trim_start_matches('{').starts_with('-')
}

impl CommandPattern {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let mut words = text.split_ascii_whitespace().peekable();
        match words.peek() {
            None => return Err("it names no program"),
            Some(program) if is_flag(program) => {
                return Err("it starts with an option, not with a program");
            }
            Some(program) if program.contains('/') => {
                return Err("a program must be named without its folder");
            }
            _ if text.bytes().any(|byte| {
                matches!(byte, b'|' | b'&' | b';' | b'<' | b'>' | b'"' | b'\'' | b'`')
            }) =>
            {
                return Err("it must be the words of a single command");
            }
            _ => {}
        }
        let words: Vec<_> = words.collect();
        // Each call parses every pattern of every gate, and most are plain.
        let is_plain =
            memchr::memchr3(b'{', b'}', b'[', text.as_bytes()).is_none() && !text.contains(',');
        for choice in words.iter().filter(|_| !is_plain).copied().flat_map(choices) {
            if choice.is_empty() || choice.contains(['{', '}']) {
                return Err(
                    "braces must surround a whole word, and no choice in them may be empty or \
                     contain a space",
                );
            }
            if choice.contains('[') && choice != "[" && glob::Pattern::new(choice).is_err() {
                return Err("a bracket is not paired");
            }
        }
        Ok(Self { text: words.join(" "), program: (words[0].len(), words[0].contains(WILDCARDS)) })
    }

    fn program(&self) -> &str {
        &self.text[..self.program.0]
    }

    /// Generous, for stopping: however the command is spelled.
    pub fn matches(&self, Invocation { spelling, .. }: &Invocation) -> bool {
        let may_fit = |name: &&String| {
            self.program.1
                || memchr::memmem::find(self.program().as_bytes(), name.as_bytes()).is_some()
        };
        if !spelling.program.iter().dedup().filter(may_fit).any(|name| fits(self.program(), name)) {
            return false;
        }
        let (flags, words): (Vec<_>, Vec<_>) =
            self.text.split(' ').skip(1).partition(|it| is_flag(it));
        has_operands(&words, &spelling.operands)
            && flags.iter().all(|flag| has_flag(flag, spelling))
    }

    /// Strict, for approving: the bare program, with its subcommands right after it.
    pub fn covers(&self, command: &Invocation) -> bool {
        let mut given = command.words.iter();
        let is_next = |pattern| {
            given
                .next()
                .is_some_and(|word| !word.contains('/') && !is_flag(word) && fits(pattern, word))
        };
        command.is_fixed
            && self.text.split(' ').filter(|it| !is_flag(it)).all(is_next)
            && self.matches(command)
    }

    /// Which of `commands` the patterns approve. One for `uv run pytest` also approves that
    /// `pytest`.
    pub fn covered(patterns: &[Self], commands: &[Invocation]) -> Vec<bool> {
        let mut runner: Option<&Self> = None;
        let is_covered = |command: &Invocation| {
            let mut run =
                runner.take().into_iter().flat_map(|pattern| pattern.text.split(' ').skip(1));
            runner = patterns.iter().find(|pattern| pattern.covers(command));
            runner.is_some() || run.any(|word| word == command.words[0])
        };
        commands.iter().map(is_covered).collect()
    }

    /// Whether a text that could not be read holds the program's name.
    pub fn may_hide_in(&self, text: &str) -> bool {
        // Most texts are settled by one quick search for the part of the name that is no glob.
        let fixed = |choice| str::split(choice, WILDCARDS).next().unwrap_or_default();
        if !choices(self.program()).any(|choice| text.contains(fixed(choice))) {
            return false;
        }
        let mut words = text.split(|c: char| !c.is_alphanumeric() && !"-_.+".contains(c));
        let is_it =
            |word: &str| fits(self.program(), word) || fits(self.program(), without_version(word));
        words.any(|word| is_it(word) || word.split(['-', '.']).any(is_it))
    }

    /// A command that it matches, if that is plain to see.
    pub fn sample(&self) -> Option<&str> {
        Some(self.text.as_str())
            .filter(|it| !it.contains(['*', '?', '[', '{', '$', '(', '#', '\\']))
    }
}

/// The word after an option that is not known may be its value or the subcommand, so both are
/// tried.
fn has_operands(wanted: &[&str], given: &[(Vec<String>, bool)]) -> bool {
    let Some((next, later)) = wanted.split_first() else { return true };
    if *next == "**" {
        return (0..=given.len()).any(|skipped| has_operands(later, &given[skipped..]));
    }
    let candidates = given.iter().take_while(|(_, may_be_a_value)| *may_be_a_value).count() + 1;
    given.iter().take(candidates).enumerate().any(|(place, (spellings, _))| {
        spellings.iter().any(|word| fits(next, word)) && has_operands(later, &given[place + 1..])
    })
}

fn has_flag(wanted: &str, Spelling { options, .. }: &Spelling) -> bool {
    choices(wanted).any(|flag| {
        let is_bundle = !flag.starts_with("--") && (3..=4).contains(&flag.len());
        let is_short_for_it = |option: &str| match (option.split_once('='), flag.split_once('=')) {
            (Some(given), Some((name, value))) => {
                abbreviates(given.0, name) && fits(value, given.1)
            }
            (_, Some(_)) => false,
            (_, None) => abbreviates(option, flag),
        };
        options.iter().any(|option| fits(flag, option) || is_short_for_it(option))
            || (is_bundle && flag.chars().skip(1).all(|it| options.contains(&format!("-{it}"))))
    })
}
