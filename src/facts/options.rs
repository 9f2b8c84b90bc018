//! The one option parser. It reads a command's words as its program's file says.

use std::sync::Arc;

use super::line::Word;
use super::programs::{self, Kind, Operand, Program, Programs, Special};
use crate::event::Spelling;
use crate::text::lists;

/// An option as it was given. One that is not listed has no kind.
#[derive(Debug)]
pub struct Given {
    pub name: String,
    pub kind: Option<Kind>,
    pub value: Option<Word>,
    /// It follows an operand, where a BSD program would take it for another one.
    pub is_late: bool,
}

pub struct Arguments {
    /// That of the last subcommand.
    pub program: Arc<Program>,
    /// With its subcommands and without aliases, such as `git stash drop`.
    pub name: String,
    pub special: Option<Special>,
    /// Those before the last subcommand too, which are the first `outer`.
    pub options: Vec<Given>,
    outer: usize,
    pub operands: Vec<Word>,
    /// How many operands stand before `--`, if there is one.
    pub before_dashes: Option<usize>,
    /// The words of the command that it runs.
    pub command: Vec<Word>,
    /// How many words stand between the program and its first subcommand.
    pub lead: usize,
    /// Every option is listed, and spelled in full.
    pub is_exact: bool,
    pub spelling: Spelling,
    is_bsd: bool,
}

/// `--out` is `--output`, but `--force` is not `--force-with-lease`.
pub fn abbreviates(given: &str, name: &str) -> bool {
    given.len() > 2
        && given.starts_with("--")
        && name.strip_prefix(given).is_some_and(|rest| !rest.starts_with('-'))
}

fn spellings(word: &str, program: &Program) -> Vec<String> {
    [word].into_iter().chain(program.names.split(' ')).map(str::to_owned).collect()
}

impl Arguments {
    /// `argv` starts with the program.
    pub fn read(programs: &Programs, argv: &[Word]) -> Self {
        Self::read_as(programs, argv, false)
    }

    /// The same words to the BSD version, if one of the options means something else there.
    pub fn on_bsd(&self, programs: &Programs, argv: &[Word]) -> Option<Self> {
        let differs = |option: &Given| self.program.bsd_option(&option.name).is_some();
        self.options.iter().any(differs).then(|| Self::read_as(programs, argv, true))
    }

    fn kind_of(&self, option: &str) -> Option<Kind> {
        let on_bsd = self.is_bsd.then(|| self.program.bsd_option(option)).flatten();
        on_bsd.or_else(|| self.program.option(option))
    }

    fn read_as(programs: &Programs, argv: &[Word], is_bsd: bool) -> Self {
        let name = programs::base_name(&argv[0].text);
        let program = programs.named(name).unwrap_or_else(Programs::unknown);
        let mut spelling = Spelling { program: spellings(name, &program), ..Spelling::default() };
        spelling.program.push(programs::without_version(name).to_owned());
        spelling.program.extend(name.contains(char::is_uppercase).then(|| name.to_lowercase()));
        let mut this = Self {
            name: program.name().to_owned(),
            special: program.special,
            options: Vec::new(),
            outer: 0,
            operands: Vec::new(),
            before_dashes: None,
            command: Vec::new(),
            lead: 0,
            is_exact: !name.contains(char::is_uppercase),
            spelling,
            program,
            is_bsd,
        };
        let mut words = argv[1..].to_vec();
        if this.special == Some(Special::Tar) {
            words = this.with_dashes(words);
        }
        this.take_words(programs, &words);
        if this.special == Some(Special::Find) {
            this.operands = words;
        }
        // A pattern such as `uv run pytest` goes on into the command that is run.
        for word in this.command.iter().take(64).map(|word| word.text.clone()) {
            if word.starts_with('-') {
                this.spelling.options.push(word);
            } else {
                this.spelling.operands.push((vec![word], false));
            }
        }
        this
    }

    /// The first options of `tar` need no dash. Their values then follow the word, in their order.
    fn with_dashes(&self, words: Vec<Word>) -> Vec<Word> {
        let Some((first, mut rest)) = words.split_first() else { return words };
        if first.text.starts_with('-') || first.text.len() > 32 {
            return words;
        }
        let mut all = Vec::new();
        for name in first.text.chars().map(|letter| format!("-{letter}")) {
            let value = (self.kind_of(&name) >= Some(Kind::Text)).then(|| rest.split_off_first());
            all.extend([Word::literal(&name)].into_iter().chain(value.flatten().cloned()));
        }
        [&all, rest].concat()
    }

    fn take_words(&mut self, programs: &Programs, words: &[Word]) {
        let (mut rest, mut has_options, mut may_be_a_value) = (words, true, false);
        while let [word, after @ ..] = rest {
            let (all, text) = (std::mem::replace(&mut rest, after), word.text.as_str());
            let starts_a_command = self.program.language.is_none()
                && self.operand_kind(self.operands.len()) != Operand::Shell;
            if text == "--" && self.before_dashes.is_none() && has_options {
                (self.before_dashes, has_options) = (Some(self.operands.len()), false);
                if self.program.operands.contains(&Operand::CommandAfterDashes) {
                    return self.command = rest.to_vec();
                }
            } else if has_options && self.is_option(text) {
                self.take_options(word, &mut rest);
                let last = self.options.last();
                match last.and_then(|option| option.kind) {
                    Some(Kind::OperandIsCode) if starts_a_command => {
                        return self.command = rest.to_vec();
                    }
                    Some(Kind::Module) => return self.command = rest.to_vec(),
                    Some(Kind::Code) if self.program.language.is_some() => {
                        has_options = self.program.operands[0] == Operand::Pattern;
                    }
                    _ => {}
                }
                may_be_a_value = last.is_some_and(|it| it.kind.is_none() && it.value.is_none())
                    && !text.starts_with('+');
            } else if !(may_be_a_value
                && rest
                    .first()
                    .is_some_and(|next| self.command_called(programs, &next.text).is_some()))
                && self.descend(programs, text, may_be_a_value)
            {
                if self.name.matches(' ').count() == 1 {
                    self.lead = words.len() - all.len();
                }
                may_be_a_value = false;
            } else if matches!(
                self.operand_kind(self.operands.len()),
                Operand::Command | Operand::Shell
            ) {
                return self.command = all.to_vec();
            } else {
                self.operands.push(word.clone());
                let option = self.options.last().filter(|_| may_be_a_value);
                self.spelling.options.extend(option.map(|it| format!("{}={text}", it.name)));
                let spelled = (vec![text.to_owned()], std::mem::take(&mut may_be_a_value));
                self.spelling.operands.push(spelled);
                has_options &= !self.program.options_first;
                if has_options && self.program.takes_a_script() {
                    has_options = false;
                    // They are the script's own.
                    let flags = rest.iter().filter(|word| word.text.starts_with('-'));
                    self.spelling.options.extend(flags.take(64).map(|word| word.text.clone()));
                }
            }
        }
    }

    fn command_called(&self, programs: &Programs, word: &str) -> Option<Arc<Program>> {
        let mut before = self.spelling.operands.iter().rev().take(self.operands.len());
        let is_due = self.program.has_commands
            && !word.contains(' ')
            && before.all(|(_, is_a_value)| *is_a_value);
        is_due.then(|| programs.find(&format!("{} {word}", self.name)))?
    }

    /// Goes on with a subcommand, if `word` is one.
    fn descend(&mut self, programs: &Programs, word: &str, may_be_a_value: bool) -> bool {
        let Some(command) = self.command_called(programs, word) else { return false };
        self.spelling.operands.push((spellings(word, &command), may_be_a_value));
        self.is_exact &= self.before_dashes.is_none();
        self.name = format!("{} {}", self.name, command.name());
        (self.special, self.outer) = (command.special.or(self.special), self.options.len());
        (self.program, self.operands) = (command, Vec::new());
        true
    }

    fn is_option(&self, word: &str) -> bool {
        let takes_plus = self.program.has_commands || self.program.language.is_some();
        (word.starts_with('-') && word != "-")
            || (word.starts_with('+') && takes_plus && self.operands.is_empty())
            || (!word.is_empty() && self.listed(word).is_some())
    }

    /// The listed option that a whole word starts with, and the value after its `=`.
    fn listed<'a>(&self, word: &'a str) -> Option<(&'a str, Kind, Option<&'a str>)> {
        let whole = || Some((word, self.kind_of(word)?, None));
        if let Some((format, kind)) = word.strip_prefix('+').zip(self.program.option("+")) {
            return Some(("+", kind, Some(format)));
        }
        let Some((name, value)) = word.split_once('=') else { return whole() };
        let names = [name, &word[..=name.len()]].into_iter().filter(|name| name.len() > 2);
        names.into_iter().find_map(|name| Some((name, self.kind_of(name)?, Some(value))))
    }

    /// Takes the options in one word, and the words after it that are their value.
    fn take_options(&mut self, word: &Word, rest: &mut &[Word]) {
        let text = word.text.as_str();
        let (start, value) = text.split_once('=').map_or((text, None), |(a, b)| (a, Some(b)));
        self.spelling.options.extend([text, start].map(str::to_owned));
        let mut add = |this: &mut Self, name: &str, kind, attached: Option<&str>| {
            let value = match (attached, kind) {
                (Some(text), _) => Some(word.ending(text)),
                (_, Some(Kind::Pair | Kind::PairReads)) => {
                    rest.split_off_first().and(rest.split_off_first()).cloned()
                }
                (_, Some(Kind::InPlaceSuffix))
                    if rest.first().is_some_and(|it| it.text.is_empty()) =>
                {
                    rest.split_off_first().cloned()
                }
                (_, kind) => {
                    (kind >= Some(Kind::Text)).then(|| rest.split_off_first()).flatten().cloned()
                }
            };
            this.is_exact &= kind.is_some();
            this.spelling.options.push(name.to_owned());
            this.spelling
                .options
                .extend(value.iter().map(|value| format!("{name}={}", value.text)));
            let is_late = !this.operands.is_empty() && !this.name.contains(' ');
            this.options.push(Given { name: name.to_owned(), kind, value, is_late });
        };
        if let Some((name, kind, value)) = self.listed(text) {
            return add(self, name, Some(kind), value);
        }
        if text.starts_with("--") || self.program.whole_options {
            let program = self.program.clone();
            let mut all = program
                .options
                .iter()
                .flat_map(|(kind, list)| list.split_whitespace().map(|name| (name, Some(*kind))));
            let (name, kind) =
                all.find(|(name, _)| abbreviates(start, name)).unwrap_or((start, None));
            self.is_exact = false;
            return add(self, name, kind, value);
        }
        for (at, letter) in text.char_indices().skip(1) {
            let name = format!("-{letter}");
            let kind = self.kind_of(&name).or(letter.is_ascii_digit().then_some(Kind::Flags));
            if kind >= Some(Kind::Text)
                || matches!(kind, Some(Kind::Optional | Kind::InPlaceSuffix))
            {
                let attached = &text[at + letter.len_utf8()..];
                return add(self, &name, kind, Some(attached).filter(|text| !text.is_empty()));
            }
            add(self, &name, kind, None);
        }
    }

    /// An option that gives the pattern takes that operand's place.
    pub fn operand_kind(&self, place: usize) -> Operand {
        let is_replaced = self.program.operands[0] == Operand::Pattern
            && self.has_any(&[
                Kind::Pattern,
                Kind::PatternFile,
                Kind::NoPattern,
                Kind::ListsFiles,
                Kind::Code,
            ]);
        self.program.operand(place + usize::from(is_replaced))
    }

    /// Those of the last subcommand among these names, which have blanks between them.
    pub fn named<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a Given> {
        self.options[self.outer..].iter().filter(|option| lists(names, &option.name))
    }

    pub fn has(&self, names: &str) -> bool {
        self.named(names).next().is_some()
    }

    pub fn value<'a>(&'a self, names: &'a str) -> Option<&'a Word> {
        self.named(names).last()?.value.as_ref()
    }

    pub fn has_any(&self, kinds: &[Kind]) -> bool {
        self.options.iter().any(|option| option.kind.is_some_and(|kind| kinds.contains(&kind)))
    }

    pub fn values(&self, kind: Kind) -> impl Iterator<Item = &Word> {
        let options = self.options.iter().filter(move |option| option.kind == Some(kind));
        options.filter_map(|option| option.value.as_ref())
    }

    pub fn only_lists(&self) -> bool {
        self.has_any(&[Kind::OnlyLists, Kind::PrintsNames, Kind::ListsFiles])
    }
}
