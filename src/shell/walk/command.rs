//! One simple command: what it runs, and what it changes for the commands after it.

use std::mem;
use std::ops::Range;
use std::path::Path;

use itertools::Itertools;

use super::Walker;
use crate::shell::programs::{self, Language, Runs};
use crate::shell::resolve;
use crate::shell::variables::{Kind, Value};
use crate::shell::word::Word;

const PIPED_CODE: &str = "it runs code that another command prints";

impl Walker {
    /// Notes what keeps `argv` from showing all that the command is run with.
    fn check_words(&mut self, argv: &[Word]) {
        let name = programs::name(argv);
        // A followed word stays as written, so a script would not see the option in it.
        let is_hidden = |word: &&Word| match &word.values {
            Some(values) => {
                word.unknown
                    && !word.text.starts_with('-')
                    && values.iter().any(|value| value.text.starts_with('-'))
            }
            None => true,
        };
        let program = argv.first().filter(|word| word.unknown || word.glob);
        if let Some(word) =
            program.or_else(|| argv.iter().find(is_hidden).filter(|_| !programs::takes_only_text(name)))
        {
            self.mark_word_unsure(word);
        }
        if let Some(why) = programs::hides_words(argv) {
            self.mark_unsure(&format!("`{name}` {why}"));
        }
    }

    pub(super) fn run(&mut self, argv: &[Word]) -> Option<()> {
        let Some((program, arguments)) = argv.split_first() else { return Some(()) };
        self.spend(argv.iter().map(|word| word.text.len() + 1).sum())?;
        self.line.commands.push(argv.iter().map(|word| word.text.clone()).collect());
        self.line.cwds.push(self.cwd().map(Path::to_owned));
        // A substitution in the program's place is run as a command.
        self.note_code_from(program.substitutions.clone());

        let name = programs::name(argv);
        self.check_words(argv);
        self.note_builtin(name, arguments);
        self.stdout = match name {
            "tee" => self.stdin.text.clone(),
            "cat" if programs::operands(arguments).next().is_none() => self.stdin.text.clone(),
            _ => programs::printed(argv),
        };
        if program.text.contains('/') {
            self.mention(program);
        }
        let inner = programs::runs(argv);
        let only_wraps = name != "find" && matches!(inner.as_slice(), [Runs::Command { .. }]);
        if !only_wraps && !matches!(name, "echo" | "printf") {
            for word in arguments {
                self.mention(word);
            }
        }
        match name {
            "cd" if arguments.is_empty() => {
                self.enter(self.variable("HOME").as_deref().map(Word::literal).as_ref());
            }
            "cd" | "pushd" => self.enter(programs::operands(arguments).next()),
            "popd" => self.enter(None),
            _ => {}
        }
        let in_this_shell = matches!(name, "eval" | "command" | "builtin");
        inner.into_iter().try_for_each(|runs| {
            if in_this_shell { self.follow(runs) } else { self.subshell(|walker| walker.follow(runs)) }
        })
    }

    fn enter(&mut self, folder: Option<&Word>) {
        let Some([Value { text, kind: kind @ (Kind::Text | Kind::Fresh) }]) =
            folder.and_then(|word| word.values.as_deref())
        else {
            self.folder.certain = false;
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
