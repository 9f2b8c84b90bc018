//! What one command does with the files and commands in its arguments.

use super::line::{Copying, Destination, Word, is_stream};
use super::options::{Arguments, Given};
use super::programs::{Kind, Language, Operand, Searches, Special};
use super::special::{self, git::Step};
use crate::event::{Effect, Reach};
use crate::text::lists;

/// The files below some folders whose names fit one of some globs.
#[derive(Debug, Clone)]
pub struct Found {
    pub folders: Vec<Word>,
    pub globs: Vec<String>,
    /// Only those right in the folders.
    pub is_shallow: bool,
}

/// How a command names files.
#[derive(Debug, Clone)]
pub enum Naming {
    File(Word),
    IfItExists(Word),
    Found(Found),
    /// Those that this file lists, one a line.
    Listed(Word),
    /// Some of those below these folders.
    Among(Vec<Word>),
    Unknown,
    /// With its path from the top of the repository.
    InRepository(String),
    /// The copy of the first at the second, or in it.
    Copy(Word, Word, Destination, Copying),
    /// The files in a patch, which is in this file or else on stdin.
    Patch(Option<Word>),
    PatchText(String),
    Git(Step),
}

/// What a command runs besides itself.
pub enum Runs {
    Command(Vec<Word>),
    /// Python's `-m`, as in `python -m pip install`.
    Module(Vec<Word>),
    /// Words that are joined and read as code.
    Code(Language, Vec<Word>),
    /// Code in the file that a word names, which may be `<(…)`.
    File(Word),
    Stdin(Language),
}

#[derive(Default)]
pub struct Usage {
    pub files: Vec<(Effect, Naming)>,
    /// It changes to these folders first.
    pub folders: Vec<Word>,
    /// It works in a folder that its words do not tell.
    pub has_other_folder: bool,
    pub runs: Vec<Runs>,
    /// That of what it runs aside.
    pub only_reads: bool,
    pub reach: Reach,
    pub searches_here: bool,
    /// The files whose names are all that it prints, and those that it gives to what it runs.
    pub prints: Option<Naming>,
    pub feeds: Option<Naming>,
}

/// Such as `*` or `.*`.
pub fn is_for_all_files(glob: &str) -> bool {
    glob.ends_with('*') && glob.len() <= 2
}

pub fn or_here(mut folders: Vec<Word>) -> Vec<Word> {
    folders.extend(folders.is_empty().then(|| Word::literal(".")));
    folders
}

impl Usage {
    pub fn of(arguments: &Arguments) -> Self {
        let program = &arguments.program;
        let mut usage = Self { only_reads: program.only_reads, ..Self::default() };
        usage.reach = reach(arguments);
        if arguments.special != Some(Special::Find) {
            usage.only_reads &= arguments.is_exact || program.takes_any_word();
            arguments.options.iter().for_each(|option| usage.take_option(arguments, option));
            usage.take_operands(arguments);
            usage.take_commands(arguments);
        }
        special::refine(arguments, &mut usage);
        usage
    }

    /// Adds what the command does if its words are read another way.
    pub fn join(&mut self, other: Self) {
        self.files.extend(other.files);
        self.runs.extend(other.runs);
        self.only_reads &= other.only_reads;
        self.reach = other.reach.max(self.reach.clone());
        self.searches_here |= other.searches_here;
    }

    pub fn add(&mut self, effect: Effect, word: &Word) {
        if word.text != "-" {
            self.files.push((effect, Naming::File(word.clone())));
        }
    }

    pub fn may_read(&mut self, word: &Word) {
        self.files.push((Effect::Read, Naming::IfItExists(word.clone())));
    }

    fn take_option(&mut self, arguments: &Arguments, Given { name, kind, value, is_late }: &Given) {
        use Kind::{Acts, InPlace, InPlaceSuffix, List, Mirrors, Removes, Uploads};
        let acts = [Acts, InPlace, InPlaceSuffix, List, Mirrors, Removes, Uploads];
        self.only_reads &= !kind.is_some_and(|kind| acts.contains(&kind));
        let Some(value) = value else { return };
        // Git reads its words more than once, and may then take a value for an option.
        self.only_reads &= arguments.special != Some(Special::Git) || !value.text.starts_with("--");
        if *is_late {
            self.only_reads &= !value.text.starts_with('/')
                && !value.text.contains("../")
                && (arguments.special.is_none() || *kind != Some(Kind::Pattern));
        }
        match kind {
            None if arguments.program.operands == [Operand::MayRead] => self.may_read(value),
            // To a BSD program, `head a -n .env` names three files.
            Some(Kind::Text) if *is_late && name.len() == 2 && arguments.program.only_reads => {
                self.may_read(value);
            }
            Some(Kind::Names) => self.add(Effect::Name, value),
            Some(Kind::Reads | Kind::PatternFile | Kind::PairReads) => {
                self.add(Effect::Read, value);
            }
            Some(Kind::Writes) => self.add(Effect::Write, value),
            Some(Kind::Overwrites) => self.add(overwriting(arguments), value),
            Some(Kind::Folder) => self.folders.push(value.clone()),
            Some(Uploads) => {
                let text = &value.text;
                let file = text.strip_prefix('@').or_else(|| Some(text.split_once("=@")?.1));
                match (file, text.split_once("=<").or_else(|| text.split_once('@'))) {
                    (Some(file), _) => self.add(Effect::Read, &value.ending(file)),
                    (None, Some((_, file))) => self.may_read(&value.ending(file)),
                    (None, None) => {}
                }
            }
            _ => {}
        }
    }

    fn take_operands(&mut self, arguments: &Arguments) {
        let (program, only_lists) = (&arguments.program, arguments.only_lists());
        let is_in_place = arguments.has_any(&[Kind::InPlace, Kind::InPlaceSuffix]);
        let takes_folders = !program.options.contains_key(&Kind::Recursive)
            || arguments.has_any(&[Kind::Recursive])
            || arguments.operands.iter().any(|word| word.may_split && word.values.is_none());
        let deletion = if takes_folders { Effect::DeleteTree } else { Effect::Delete };
        let (mut named, removes) = (Vec::new(), arguments.has_any(&[Kind::Removes]));
        for (place, word) in arguments.operands.iter().enumerate() {
            let kind = arguments.operand_kind(place);
            named.extend((!matches!(kind, Operand::Pattern | Operand::None)).then(|| word.clone()));
            match kind {
                Operand::Acts => self.only_reads &= only_lists,
                // Without code in an option, the first operand is the script's file.
                Operand::Pattern if program.language.is_some() => self.may_read(word),
                Operand::None | Operand::Pattern | Operand::CommandAfterDashes => {}
                Operand::Names => self.add(Effect::Name, word),
                Operand::Script => self.runs.push(Runs::Code(Language::Shell, vec![word.clone()])),
                _ if only_lists => self.add(Effect::Name, word),
                _ if program.language.is_some() && arguments.has_any(&[Kind::OperandIsCode]) => {}
                Operand::Reads | Operand::MayRead | Operand::Copies if is_in_place => {
                    self.add(Effect::Write, word);
                }
                Operand::Reads => {
                    self.add(Effect::Read, word);
                    if removes {
                        self.add(Effect::TakeAway, word);
                    }
                }
                Operand::MayRead => {
                    self.may_read(word);
                    // As in `if=FILE` and `field=@FILE`.
                    let file = word.text.split_once(['=', '@']).map(|(_, file)| file);
                    file.inspect(|file| self.may_read(&word.ending(file.trim_start_matches('@'))));
                }
                Operand::Writes | Operand::Overwrites if removes && program.operands.len() == 1 => {
                    self.add(Effect::Delete, word);
                }
                Operand::Writes => self.add(Effect::Write, word),
                Operand::Overwrites => self.add(overwriting(arguments), word),
                Operand::Deletes => self.add(deletion, word),
                _ => {}
            }
        }
        self.searches_here = named.is_empty();
        let globs: Vec<String> = arguments.values(Kind::Globs).map(|it| it.text.clone()).collect();
        let kind = program.operands[0];
        // As `fd -x` does.
        if program.prints_names && !arguments.command.is_empty() {
            self.feeds = Some(Naming::Among(or_here(named)));
        } else if program.prints_names || arguments.has_any(&[Kind::PrintsNames, Kind::ListsFiles])
        {
            self.prints = Some(Naming::Among(or_here(named)));
        } else if !globs.is_empty() && !only_lists {
            let found = Found { folders: or_here(named), globs, is_shallow: false };
            self.files.push((Effect::Read, Naming::Found(found)));
        } else if matches!(kind, Operand::Copies | Operand::Moves | Operand::Links)
            && !only_lists
            && !is_in_place
        {
            self.take_copies(arguments, kind);
        }
    }

    fn take_copies(&mut self, arguments: &Arguments, kind: Operand) {
        let (mut sources, here) =
            (arguments.operands.iter().collect::<Vec<_>>(), Word::literal("."));
        let folder = arguments.values(Kind::Into).last();
        let lone = (sources.len() == 1 && kind == Operand::Links).then_some(&here);
        let Some(to) = folder.or(lone).or_else(|| sources.pop()) else { return };
        let is_remote = |word: &Word| {
            arguments.program.elsewhere
                && word.text.split('/').next().is_some_and(|it| it.contains(':'))
        };
        // A link replaces a file only if it is forced to.
        let effect = match kind {
            Operand::Links if !arguments.has("-f -F --force") => Effect::Write,
            _ => overwriting(arguments),
        };
        let mirrors = arguments.has_any(&[Kind::Mirrors]);
        let slash_means_content = arguments.program.options.contains_key(&Kind::Mirrors)
            || (cfg!(target_os = "macos") && arguments.name == "cp");
        if sources.is_empty() {
            self.add(Effect::Write, to);
        }
        for from in &sources {
            let means_its_content =
                from.text.ends_with("/.") || (from.text.ends_with('/') && slash_means_content);
            let destination = if means_its_content || arguments.has_any(&[Kind::Onto]) {
                Destination::File
            } else if folder.is_some() || sources.len() > 1 || to.text.ends_with('/') {
                Destination::Folder
            } else {
                Destination::FolderIfItIsOne
            };
            let (from, to) = ((*from).clone(), to.clone());
            if is_remote(&to) {
                self.add(Effect::Read, &from);
                self.files.extend(mirrors.then_some((Effect::DeleteTree, Naming::Unknown)));
            } else {
                let surplus = Naming::Copy(from.clone(), to.clone(), destination, Copying::Surplus);
                self.files.extend(mirrors.then_some((Effect::DeleteTree, surplus)));
                let copying = if kind == Operand::Links { Copying::Link } else { Copying::Content };
                self.files
                    .push((effect, Naming::Copy(from.clone(), to.clone(), destination, copying)));
            }
            if kind == Operand::Moves || arguments.has_any(&[Kind::Removes]) {
                let is_kept = !is_stream(to.text.as_ref());
                self.add(if is_kept { Effect::TakeAway } else { Effect::DeleteTree }, &from);
            }
        }
    }

    fn take_commands(&mut self, arguments: &Arguments) {
        let (program, mut command) = (&arguments.program, arguments.command.as_slice());
        let last = |kind| arguments.values(kind).last().cloned();
        for (kind, language) in [(Kind::Shell, Language::Shell), (Kind::Code, Language::Other)] {
            let all = arguments.values(kind).filter(|_| !arguments.only_lists());
            self.runs.extend(all.map(|code| Runs::Code(language, vec![code.clone()])));
        }
        let rest = |first: Word| [&[first], command].concat();
        let runs = if arguments.only_lists() {
            None
        } else if let Some(Runs::Code(language, code)) =
            self.runs.last_mut().filter(|_| arguments.has_any(&[Kind::Shell, Kind::Code]))
        {
            // `env -S` and `flock -c` go on with their operands.
            code.extend(command.iter().filter(|_| *language == Language::Shell).cloned());
            None
        } else if let Some(module) = last(Kind::Module) {
            Some(Runs::Module(rest(module)))
        } else if let Some(language) = program.language.filter(|_| command.is_empty()) {
            let is_stdin = |file: &&Word| ["-", "/dev/stdin", "/dev/fd/0"].contains(&&*file.text);
            match arguments.operands.first() {
                _ if arguments.has_any(&[Kind::Pattern]) => Some(Runs::Code(language, Vec::new())),
                code if arguments.has_any(&[Kind::OperandIsCode]) => {
                    code.map(|code| Runs::Code(language, vec![code.clone()]))
                }
                Some(file)
                    if program.takes_a_script()
                        && !is_stdin(&file)
                        && !arguments.has_any(&[Kind::InputIsCode]) =>
                {
                    Some(Runs::File(file.clone()))
                }
                _ => Some(Runs::Stdin(language)),
            }
        } else if command.is_empty() {
            let has_a_shell = program.elsewhere && program.operands.contains(&Operand::Shell);
            (has_a_shell || arguments.has_any(&[Kind::InputIsCode]))
                .then_some(Runs::Stdin(Language::Shell))
        } else if program.operands.contains(&Operand::Shell) {
            Some(Runs::Code(Language::Shell, command.to_vec()))
        } else {
            while let [first, rest @ ..] = command
                && (first.text.contains('=') || first.text == "-")
            {
                (command, self.only_reads) = (rest, false);
            }
            Some(Runs::Command(command.to_vec()))
        };
        self.runs.extend(runs);
        self.only_reads &= matches!(self.runs[..], [] | [Runs::Command(_)]);
    }
}

fn reach(arguments: &Arguments) -> Reach {
    let globs = || arguments.values(Kind::Globs).filter(|glob| !glob.text.starts_with('!'));
    let takes_all = globs().any(|glob| is_for_all_files(&glob.text));
    // The files that a narrower glob picks are listed one by one.
    let is_narrow = globs().next().is_some() && !takes_all;
    match arguments.program.searches {
        _ if is_narrow || arguments.only_lists() => Reach::None,
        _ if arguments.has_any(&[Kind::ShowsHidden]) => Reach::All,
        None => Reach::None,
        // What a glob picks is searched even if it is ignored.
        Some(searches) if takes_all || searches == Searches::All => Reach::All,
        Some(_) if arguments.has_any(&[Kind::Types]) => Reach::Unignored,
        Some(_) => Reach::Visible,
    }
}

fn overwriting(arguments: &Arguments) -> Effect {
    // In `mv -n -f`, the last one counts.
    let is_forced = (arguments.has("-n") && arguments.has("-f"))
        || arguments.value("--backup").is_some_and(|kind| lists("none off", &kind.text));
    if arguments.has_any(&[Kind::Keeps]) && !is_forced { Effect::Write } else { Effect::Overwrite }
}
