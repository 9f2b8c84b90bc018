//! A pattern of the `runs` filter, such as `git push --force`.

use super::programs::{Program, abbreviates};
use super::wrappers::base_name;

/// A program, its subcommands and flags. A word may be a glob, or a choice such as `{rm,prune}`,
/// and `**` stands for any number of subcommands.
#[derive(Debug, Clone)]
pub struct CommandPattern(String);

fn choices(word: &str) -> impl Iterator<Item = &str> {
    word.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(word).split(',')
}

fn fits(pattern: &str, word: &str) -> bool {
    let is_glob = |choice: &str| choice.contains(['*', '?', '[']);
    choices(pattern).any(|choice| {
        choice == word
            || (is_glob(choice) && glob::Pattern::new(choice).is_ok_and(|glob| glob.matches(word)))
    })
}

fn is_flag(word: &str) -> bool {
    word.trim_start_matches('{').starts_with('-')
}

impl CommandPattern {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let mut words = text.split_whitespace().peekable();
        match words.peek() {
            None => return Err("it names no program"),
            Some(program) if is_flag(program) => {
                return Err("it starts with an option, not with a program");
            }
            Some(program) if program.contains('/') => {
                return Err("a program goes by its name, without a folder");
            }
            _ if text.contains(['|', '&', ';', '<', '>', '"', '\'', '`']) => {
                return Err("it is more than the words of one command");
            }
            _ => {}
        }
        for choice in words.flat_map(choices) {
            if choice.is_empty() || choice.contains(['{', '}']) {
                return Err("braces must hold a whole word's choices, with no blank or empty one");
            }
            if choice.contains('[') && choice != "[" && glob::Pattern::new(choice).is_err() {
                return Err("a bracket is not paired");
            }
        }
        Ok(Self(text.trim().to_owned()))
    }

    fn program(&self) -> &str {
        self.0.split(char::is_whitespace).next().unwrap_or_default()
    }

    fn rest(&self) -> (Vec<&str>, Vec<&str>) {
        self.0.split_whitespace().skip(1).partition(|word| is_flag(word))
    }

    /// Generous, for stopping: however the command is spelled.
    pub fn matches(&self, words: &[String]) -> bool {
        let Some((program, arguments)) = words.split_first() else { return false };
        let name = base_name(program);
        // `python3.12` is `python`.
        let family = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        if !fits(self.program(), name) && (family == name || !fits(self.program(), family)) {
            return false;
        }
        let (program, (flags, subcommands)) = (Program::named(name), self.rest());
        has_subcommands(program, &subcommands, arguments)
            && flags.iter().all(|flag| has_flag(program, name, flag, arguments))
    }

    /// Strict, for approving: the bare program, with its subcommands right after it.
    pub fn covers(&self, words: &[String]) -> bool {
        let mut given = words.iter();
        let mut wanted = self.0.split_whitespace().filter(|word| !is_flag(word));
        wanted.all(|pattern| {
            given
                .next()
                .is_some_and(|word| !word.contains('/') && !is_flag(word) && fits(pattern, word))
        }) && self.matches(words)
    }

    /// Whether it is a runner of this command, as `uv run pytest` is of `pytest -q`.
    pub fn ends_in(&self, words: &[String]) -> bool {
        self.0.split_whitespace().skip(1).any(|word| word == words[0])
    }

    /// Whether a text that could not be read holds the program's name.
    pub fn may_hide_in(&self, text: &str) -> bool {
        // Most texts are settled by one quick search for the part of the name that is no glob.
        let fixed = |choice| str::split(choice, ['*', '?', '[']).next().unwrap_or_default();
        if !choices(self.program()).any(|choice| text.contains(fixed(choice))) {
            return false;
        }
        let mut words = text.split(|c: char| !c.is_alphanumeric() && !"-_.+".contains(c));
        let is_it = |word: &str| {
            fits(self.program(), word)
                || fits(
                    self.program(),
                    word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'),
                )
        };
        words.any(|word| is_it(word) || word.split(['-', '.']).any(is_it))
    }

    /// A command that it matches, if that is plain to see.
    pub fn sample(&self) -> Option<&str> {
        Some(self.0.as_str())
            .filter(|text| !text.contains(['*', '?', '[', '{', '$', '(', '#', '\\']))
    }
}

/// The word after an option that is not known may be its value or the subcommand, so both are tried.
fn has_subcommands(program: &'static Program, wanted: &[&str], words: &[String]) -> bool {
    let Some((next, later)) = wanted.split_first() else { return true };
    if *next == "**" {
        return has_subcommands(program, later, words)
            || has_subcommands(program, &[&["*"], wanted].concat(), words);
    }
    let (mut words, mut may_be_a_value) = (words.iter(), false);
    while let Some(word) = words.next() {
        if word.starts_with(['-', '+']) {
            let takes_next = program.options_in(word).1 && word.starts_with('-');
            words.by_ref().take(takes_next.into()).for_each(drop);
            may_be_a_value =
                !takes_next && !program.lists_every_option() && !word.contains(['=', '+']);
            continue;
        }
        let is_it = fits(next, word)
            || fits(next, program.subcommand(word))
            || program.subcommand(next) == word;
        if is_it && has_subcommands(program.after(word), later, words.as_slice()) {
            return true;
        }
        if !std::mem::take(&mut may_be_a_value) {
            return false;
        }
    }
    false
}

fn has_flag(mut program: &'static Program, name: &str, wanted: &str, words: &[String]) -> bool {
    let (mut given, mut words) = (Vec::new(), words.iter().take_while(|word| *word != "--"));
    while let Some(word) = words.next() {
        if word.starts_with('-') {
            let (options, takes_next) = program.options_in(word);
            // As a whole it may be a long option with one dash, or one with its value.
            given.extend(
                options
                    .into_iter()
                    .chain([word.clone(), word.split('=').next().unwrap_or(word).to_owned()]),
            );
            words.by_ref().take(takes_next.into()).for_each(drop);
        } else {
            program = program.after(word);
        }
    }
    let takes_abbreviations = matches!(name, "git" | "rm" | "chmod" | "chown");
    choices(wanted).any(|flag| {
        let is_bundle = !flag.starts_with("--") && (3..=4).contains(&flag.len());
        given
            .iter()
            .any(|option| fits(flag, option) || (takes_abbreviations && abbreviates(option, flag)))
            || (is_bundle
                && flag.chars().skip(1).all(|letter| given.contains(&format!("-{letter}"))))
    })
}
