//! One simple command: what it runs, and what it changes for the commands after it.

use std::mem;
use std::ops::Range;
use std::path::Path;

use itertools::Itertools;

use super::Walker;
use crate::event::Effect;
use crate::facts::line::variables::{Kind, Value};
use crate::facts::line::word::{Word, printed};
use crate::facts::line::{PLACEHOLDER, resolve};
use crate::facts::options::Arguments;
use crate::facts::programs::{self, Language, Special, base_name};
use crate::facts::special::masks::{self, Shows};
use crate::facts::special::{git, patches};
use crate::facts::usage::{Naming, Runs, Usage};
use crate::text::{Names, lists, shell_line};

const PIPED_CODE: &str = "it runs code that another command prints";
/// The shell's own commands that no argument can make run a command, or show or change a file.
const TAKE_ONLY_TEXT: Names = "echo printf true false : test [ sleep exit return export local \
    unset read seq basename dirname";

impl Walker {
    pub(super) fn run(&mut self, argv: &[Word]) -> Option<()> {
        let Some((program, words)) = argv.split_first() else { return Some(()) };
        self.spend(argv.iter().map(|word| word.text.len() + 1).sum())?;
        if !self.is_elsewhere {
            self.line.commands.push(argv.iter().map(|word| word.text.clone()).collect());
            self.line.cwds.push(self.cwd().map(Path::to_owned));
        }
        // A substitution in the program's place is run as a command.
        self.note_code_from(program.substitutions.clone());

        let (name, fed) = (base_name(&program.text), self.fed.take());
        let (arguments, mut usage) = self.usage_of(argv, fed.is_some());
        let only_wraps = arguments.special != Some(Special::Find)
            && matches!(usage.runs[..], [Runs::Command(_)]);
        if arguments.special == Some(Special::Find)
            && words.iter().all(|it| !it.text.contains(PLACEHOLDER))
        {
            usage.feeds = None;
        } else if arguments.special == Some(Special::Xargs) {
            usage.feeds = usage.feeds.take().or(self.stdin.names.clone()).or(Some(Naming::Unknown));
        }
        self.check_words(argv, &arguments, &mut usage, fed.as_ref());
        let folders = usage.folders.clone();
        self.note_invocations(argv, &arguments, &usage)?;
        self.note_files(&mut usage, fed.as_ref());

        let operands = || words.iter().filter(|word| !word.text.starts_with('-'));
        self.note_builtin(name, words);
        self.stdout = match name {
            "tee" => self.stdin.text.clone(),
            "cat" if operands().next().is_none() => self.stdin.text.clone(),
            _ => printed(name, words),
        };
        let only_reads = self.line.invocations.last().is_some_and(|it| it.only_reads);
        let is_plain = only_reads && argv.iter().all(|word| !word.unknown);
        self.shows = if is_plain { masks::shows(&arguments) } else { Shows::Anything };
        self.names = match (name, &arguments.operands[..]) {
            ("cat", [list]) => Some(Naming::Listed(list.clone())),
            ("head" | "tail" | "sort" | "uniq" | "grep", [] | [_])
                if self.stdin.names.is_some() =>
            {
                self.stdin.names.as_ref().filter(|_| keeps_lines(&arguments)).and_then(narrowed)
            }
            _ => usage.prints.take().filter(|_| folders.is_empty()),
        };
        let mentioned = words.iter().filter(|_| !only_wraps && !lists("echo printf", name));
        program
            .text
            .contains('/')
            .then_some(program)
            .into_iter()
            .chain(mentioned)
            .for_each(|it| self.mention(it));
        match name {
            "cd" if words.is_empty() => {
                self.enter(self.variable("HOME").as_deref().map(Word::literal).as_ref());
            }
            // With two, zsh replaces the first by the second in the folder's path.
            "cd" | "pushd" => self.enter(operands().exactly_one().ok()),
            "popd" => self.enter(None),
            _ => {}
        }
        let (fed, is_elsewhere) =
            (usage.feeds.or(fed.filter(|_| only_wraps)), arguments.program.elsewhere);
        // Or each wrapper would keep a copy of all words after it.
        drop(arguments);
        for runs in usage.runs {
            self.fed.clone_from(&fed);
            let follow = |walker: &mut Self| {
                for folder in &folders {
                    walker.enter(Some(folder));
                }
                walker.folder.certain &= !usage.has_other_folder;
                if is_elsewhere {
                    walker.elsewhere(runs);
                    Some(())
                } else {
                    walker.follow(runs)
                }
            };
            if lists("eval command builtin", name) { follow(self) } else { self.subshell(follow) }?;
            (self.fed, self.names) = (None, None);
        }
        Some(())
    }

    /// A command that `is_fed` names gets them in place of `{}`, or else after its last word.
    fn usage_of(&mut self, argv: &[Word], is_fed: bool) -> (Arguments, Usage) {
        let read = |argv: &[Word]| {
            let arguments = Arguments::read(&self.programs, argv);
            let mut usage = Usage::of(&arguments);
            // A Mac may have either version.
            if let Some(on_bsd) = arguments.on_bsd(&self.programs, argv) {
                usage.join(Usage::of(&on_bsd));
            }
            (usage, arguments)
        };
        let (mut usage, mut arguments) = read(argv);
        if is_fed && usage.runs.is_empty() && argv.iter().all(|it| !it.text.contains(PLACEHOLDER)) {
            (usage, arguments) = read(&[argv, &[Word::literal(PLACEHOLDER)]].concat());
        }
        let folder = self.entered(&usage);
        match (arguments.name.as_str(), &argv[1..]) {
            ("git", _) if let Some(runs) = git::alias(argv, &arguments, &folder) => {
                usage.only_reads =
                    arguments.is_exact && !arguments.has_any(&[programs::Kind::Acts]);
                (usage.files, usage.runs) = (Vec::new(), vec![runs]);
            }
            ("git", _) if arguments.operands.first().is_some_and(|word| word.unknown) => {
                usage.files.push((Effect::Overwrite, Naming::Unknown));
            }
            (_, [.., code, _]) if argv[0].text == "trap" => {
                let code =
                    argv[1..].iter().find(|word| !word.text.starts_with('-')).unwrap_or(code);
                usage.runs.push(Runs::Code(Language::Shell, vec![code.clone()]));
            }
            _ => {}
        }
        if let Some(reach) = patches::reach(argv, &arguments, &folder).filter(|_| usage.only_reads)
        {
            // Git is asked about one form of the command.
            usage.only_reads = argv.iter().all(|it| it.texts().is_none_or(|all| all.len() == 1));
            usage.reach = usage.reach.max(reach);
        }
        usage.only_reads &= !arguments.program.is_steered_from(&folder, self.home.as_deref());
        (arguments, usage)
    }

    /// Notes what keeps `argv` from showing all that the command is run with.
    fn check_words(
        &mut self,
        argv: &[Word],
        arguments: &Arguments,
        usage: &mut Usage,
        fed: Option<&Naming>,
    ) {
        let (name, program) = (base_name(&argv[0].text), &arguments.program);
        let is_text = |word: &Word| {
            let mut texts = arguments.values(programs::Kind::Text).filter(|text| !text.may_split);
            texts.any(|text| word.text.ends_with(&text.text) && text.text.contains(['$', '`']))
        };
        // A followed word stays as written, so a script would not see the option in it.
        let is_hidden = |word: &&Word| match &word.values {
            Some(values) => {
                word.unknown
                    && !word.text.starts_with('-')
                    && values.iter().any(|value| value.text.starts_with('-'))
            }
            None => !is_text(word),
        };
        let hidden = argv.iter().find(is_hidden);
        let unread = argv.first().filter(|it| it.unknown || it.glob || it.text == PLACEHOLDER);
        // In `"$folder/tool"`, the program's name is there to be read.
        let is_named = |it: &Word| {
            !it.glob
                && (it.values.is_some() || !it.may_split)
                && !name.contains(['$', '`', ')', '}'])
        };
        self.line.has_unread_code |= unread.is_some_and(|it| !is_named(it));
        if let Some(word) = unread.or(hidden.filter(|_| !lists(TAKE_ONLY_TEXT, name))) {
            self.mark_word_unsure(word);
        }
        // A file's name, put in for a glob, could be an option or one operand too many.
        let is_open = |value: &Value| {
            let has_output = program.operands.iter().any(|kind| !kind.is_harmless());
            value.kind == Kind::Glob && (value.text.starts_with(['*', '?', '[', '-']) || has_output)
        };
        let is_open = argv.iter().flat_map(|word| word.values.iter().flatten()).any(is_open);
        let takes_any_word = program.takes_any_word();
        let is_file = |word: &&Word| {
            usage.files.iter().any(
                |it| matches!(it, (Effect::Read, Naming::File(file)) if file.text == word.text),
            )
        };
        let is_risky = |risky| {
            argv[1..].iter().filter(|it| it.first_text().contains(risky)).any(|it| !is_file(&it))
        };
        usage.only_reads &= !argv[0].text.contains('/')
            && !program.risky_words.split_whitespace().any(is_risky)
            && (program.risky_words.is_empty()
                || !arguments.has_any(&[programs::Kind::PatternFile]))
            && (hidden.is_none() || takes_any_word)
            && match fed {
                None => program.harmless || !is_open,
                Some(Naming::Found(_) | Naming::Among(_)) => program.harmless,
                Some(_) => takes_any_word,
            };
        let why = match name {
            _ if fed.is_some() && !usage.only_reads => Some("is given its arguments at run time"),
            "git" if argv.iter().any(|word| word.text.starts_with("alias.")) => {
                Some("is given an alias")
            }
            "hash" if argv.iter().all(|word| !word.text.contains('/')) => None,
            "alias" | "hash" | "shopt" | "setopt" if argv.len() > 1 => {
                Some("changes how later words are read")
            }
            _ => None,
        };
        why.inspect(|why| self.mark_unsure(&format!("`{name}` {why}")));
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

    /// Follows what runs on another machine or in a container. The shell there may be of any kind,
    /// so a script that does not parse is passed over.
    fn elsewhere(&mut self, runs: Runs) {
        let was_elsewhere = mem::replace(&mut self.is_elsewhere, true);
        let (writes, mentions) = (mem::take(&mut self.line.writes), self.line.mentions.len());
        if !matches!(runs, Runs::Stdin(_)) || self.stdin.text.is_some() {
            let _ = self.follow(runs);
        }
        (self.is_elsewhere, self.line.writes) = (was_elsewhere, writes);
        self.line.mentions.truncate(mentions);
    }

    fn follow(&mut self, runs: Runs) -> Option<()> {
        let (language, code) = match runs {
            Runs::Command(argv) => return self.nested(|walker| walker.run(&argv)),
            Runs::Module(argv) => {
                let arguments = Arguments::read(&self.programs, &argv);
                return self.note_invocations(&argv, &arguments, &Usage::default());
            }
            Runs::File(file) => {
                if !file.substitutions.is_empty() {
                    self.mark_unsure(PIPED_CODE);
                }
                self.note_code_from(file.substitutions);
                return Some(());
            }
            Runs::Code(language, words) => {
                for word in &words {
                    self.note_code_from(word.substitutions.clone());
                }
                let words =
                    words.into_iter().map(|word| word.text).filter(|it| it != ":::").collect_vec();
                // Whoever writes `watch sh -c '…'` means the quotes to hold.
                let is_quoted = words.len() > 2 && words[1] == "-c";
                (language, Some(if is_quoted { shell_line(&words) } else { words.join(" ") }))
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
                    last.spelling.options.extend(["-c".to_owned(), format!("-c={code}")]);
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

/// Whether a filter in a pipe prints only whole lines of its input.
fn keeps_lines(arguments: &Arguments) -> bool {
    let has_no_file = arguments.operands.len() == usize::from(arguments.name == "grep");
    let numbers_lines = arguments.name == "grep" && arguments.has("-n");
    has_no_file && !numbers_lines && masks::shows(arguments) == Shows::WholeLines
}

/// What is left of these names after such a filter.
fn narrowed(names: &Naming) -> Option<Naming> {
    matches!(names, Naming::Found(_) | Naming::Among(_)).then(|| names.clone())
}
