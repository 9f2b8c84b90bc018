//! One simple command: what it runs, and what it changes for the commands after it.

use std::borrow::Cow;
use std::mem;
use std::ops::Range;
use std::path::Path;

use itertools::Itertools;

use super::Walker;
use super::files::PLACEHOLDER;
use crate::facts::line::programs::{Found, Program, Usage};
use crate::facts::line::resolve;
use crate::facts::line::variables::{Kind, Value};
use crate::facts::line::word::Word;
use crate::facts::line::wrappers::{self, Language, Runs};
use crate::text::lists;

const PIPED_CODE: &str = "it runs code that another command prints";

impl Walker {
    /// Notes what keeps `argv` from showing all that the command is run with.
    fn check_words(&mut self, argv: &[Word], usage: &Usage) {
        let name = wrappers::name(argv);
        // A followed word stays as written, so a script would not see the option in it.
        let is_hidden = |word: &&Word| match &word.values {
            Some(values) => {
                word.unknown
                    && !word.text.starts_with('-')
                    && values.iter().any(|value| value.text.starts_with('-'))
            }
            None => !usage
                .texts
                .iter()
                .any(|text| word.text.ends_with(text.as_str()) && text.contains(['$', '`'])),
        };
        let program = argv.first().filter(|word| word.unknown || word.glob);
        if let Some(word) = program
            .or_else(|| argv.iter().find(is_hidden).filter(|_| !wrappers::takes_only_text(name)))
        {
            self.mark_word_unsure(word);
        }
        if let Some(why) = wrappers::hides_words(argv) {
            self.mark_unsure(&format!("`{name}` {why}"));
        }
    }

    pub(super) fn run(&mut self, argv: &[Word]) -> Option<()> {
        let Some((program, arguments)) = argv.split_first() else { return Some(()) };
        self.spend(argv.iter().map(|word| word.text.len() + 1).sum())?;
        if !self.is_elsewhere {
            self.line.commands.push(argv.iter().map(|word| word.text.clone()).collect());
            self.line.cwds.push(self.cwd().map(Path::to_owned));
        }
        // A substitution in the program's place is run as a command.
        self.note_code_from(program.substitutions.clone());

        let name = wrappers::name(argv);
        let inner = wrappers::runs(argv);
        let only_wraps = name != "find" && matches!(inner.as_slice(), [Runs::Command { .. }]);
        let fed = self.note_usage(argv, only_wraps)?;
        self.note_builtin(name, arguments);
        self.stdout = match name {
            "tee" => self.stdin.text.clone(),
            "cat" if wrappers::operands(arguments).next().is_none() => self.stdin.text.clone(),
            _ => wrappers::printed(argv),
        };
        if program.text.contains('/') {
            self.mention(program);
        }
        if !only_wraps && !matches!(name, "echo" | "printf") {
            for word in arguments {
                self.mention(word);
            }
        }
        match name {
            "cd" if arguments.is_empty() => {
                self.enter(self.variable("HOME").as_deref().map(Word::literal).as_ref());
            }
            "cd" | "pushd" => self.enter(wrappers::operands(arguments).next()),
            "popd" => self.enter(None),
            _ => {}
        }
        let in_this_shell = matches!(name, "eval" | "command" | "builtin");
        inner.into_iter().try_for_each(|runs| {
            self.fed.clone_from(&fed);
            let followed = if in_this_shell {
                self.follow(runs)
            } else {
                self.subshell(|walker| walker.follow(runs))
            };
            (self.fed, self.found) = (None, None);
            followed
        })
    }

    /// Returns the files whose names a command that this one runs is given.
    #[expect(clippy::option_option, reason = "the outer one is every step's own")]
    fn note_usage(&mut self, argv: &[Word], only_wraps: bool) -> Option<Option<Found>> {
        let (name, fed) = (wrappers::name(argv), self.fed.take());
        let mut arguments = Cow::Borrowed(&argv[1..]);
        if fed.is_some() && arguments.iter().all(|word| word.text != PLACEHOLDER) {
            arguments.to_mut().push(Word::literal(PLACEHOLDER));
        }
        let mut usage = if only_wraps {
            Usage::default()
        } else {
            Program::named(name).usage(name, &arguments)
        };
        let piped = self.stdin.names.clone().filter(|_| name == "xargs");
        // The names that `find` prints are all below its folders, and none of them is an option to fear.
        let passes_names_on = piped.is_some()
            && argv[1..]
                .iter()
                .take_while(|word| word.text.starts_with('-'))
                .all(|word| lists("-0 -r", &word.text));
        let is_bare = !argv[0].text.contains('/') && argv.iter().all(|word| word.values.is_some());
        let reads = usage.only_reads && (usage.is_harmless || fed.is_none());
        self.line.only_reads &= is_bare && (reads || passes_names_on);
        self.check_words(argv, &usage);
        self.note_invocations(argv, &usage)?;
        let found = usage.found.take();
        self.found = found.clone().filter(|_| usage.prints_names);
        self.note_files(usage, fed.as_ref());
        Some(found.or(piped).or(fed.filter(|_| only_wraps)))
    }

    fn enter(&mut self, folder: Option<&Word>) {
        let Some([Value { text, kind: kind @ (Kind::Text | Kind::Fresh) }]) =
            folder.and_then(|word| word.values.as_deref())
        else {
            (self.folder.certain, self.line.only_reads) = (false, false);
            return self.mark_unsure("the folder that it changes to is known only at run time");
        };
        self.folder.path = resolve(&self.folder.path, text);
        self.folder.certain = *kind == Kind::Text && (self.folder.certain || text.starts_with('/'));
    }

    fn follow(&mut self, runs: Runs) -> Option<()> {
        let (language, code) = match runs {
            Runs::Command { argv, folder } => {
                if folder.is_some() {
                    self.enter(folder.as_ref());
                }
                return self.nested(|walker| walker.run(argv));
            }
            Runs::Elsewhere(code) => {
                let outside = (
                    mem::replace(&mut self.is_elsewhere, true),
                    mem::take(&mut self.line.writes),
                    self.line.mentions.len(),
                );
                // The other side's shell may be of any kind, so a script that does not parse is passed over.
                let code = code.or(self.stdin.text.take()).unwrap_or_default();
                let _ = self.script(&code);
                (self.is_elsewhere, self.line.writes) = (outside.0, outside.1);
                self.line.mentions.truncate(outside.2);
                return Some(());
            }
            Runs::Module(argv) => return self.note_invocations(argv, &Usage::default()),
            Runs::File(file) => {
                if !file.substitutions.is_empty() {
                    self.mark_unsure(PIPED_CODE);
                }
                self.note_code_from(file.substitutions.clone());
                return Some(());
            }
            Runs::Code(language, words) => {
                for word in &words {
                    self.note_code_from(word.substitutions.clone());
                }
                (language, Some(words.into_iter().map(|word| word.text).join(" ")))
            }
            Runs::Stdin(language) => {
                let input = mem::take(&mut self.stdin);
                if input.text.is_none() && !input.from.is_empty() {
                    self.mark_unsure(PIPED_CODE);
                }
                self.note_code_from(input.from);
                // For the `runs` filter, code on stdin is like code after `-c`.
                if let (Language::Other, Some(code), Some(last)) =
                    (language, &input.text, self.line.invocations.last_mut())
                {
                    last.words.extend(["-c".to_owned(), code.clone()]);
                }
                (language, input.text)
            }
        };
        code.filter(|_| language == Language::Shell).map_or(Some(()), |code| self.script(&code))
    }

    fn note_code_from(&mut self, commands: Range<usize>) {
        for argv in &self.line.commands[commands] {
            if !self.line.code_from.contains(argv) {
                self.line.code_from.push(argv.clone());
            }
        }
    }
}
