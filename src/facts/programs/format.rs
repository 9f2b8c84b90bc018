//! The format of a program's file, which `docs/programs.md` describes. The build script uses it
//! too.

use std::collections::{BTreeMap, HashSet};
use std::mem::take;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer};

const MAX_COMMANDS: usize = 5000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, BorshSerialize, BorshDeserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operand {
    None,
    Acts,
    Pattern,
    Names,
    Reads,
    MayRead,
    Writes,
    Overwrites,
    Deletes,
    Copies,
    Moves,
    Links,
    Command,
    CommandAfterDashes,
    Shell,
    Script,
}

/// What an option is. Those from `Text` on take a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Deserialize, BorshSerialize, BorshDeserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Flags,
    Optional,
    OnlyLists,
    PrintsNames,
    ListsFiles,
    InPlace,
    InPlaceSuffix,
    Recursive,
    ShowsHidden,
    Keeps,
    Removes,
    Mirrors,
    Onto,
    NoPattern,
    OperandIsCode,
    InputIsCode,
    Text,
    Acts,
    Pair,
    PairReads,
    Pattern,
    PatternFile,
    Names,
    Reads,
    Writes,
    Overwrites,
    Uploads,
    Globs,
    Types,
    List,
    Folder,
    Into,
    Shell,
    Code,
    Module,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, BorshSerialize, BorshDeserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Language {
    Shell,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, BorshSerialize, BorshDeserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Special {
    Git,
    Find,
    Sed,
    Awk,
    Tar,
    Compress,
    Patch,
    Printf,
    Xargs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, BorshSerialize, BorshDeserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Searches {
    Visible,
    All,
}

type Options = BTreeMap<Kind, String>;

fn kind_in(options: &Options, name: &str) -> Option<Kind> {
    let has = |list: &str| list.contains(name) && list.split_whitespace().any(|it| it == name);
    options.iter().find(|(_, list)| has(list)).map(|(kind, _)| *kind)
}

/// A program or a subcommand. Once its file is parsed, `names` has its own name and then its
/// aliases, `options` has all its options, and `bsd` those that mean something else there.
#[derive(Debug, Default, Clone, Deserialize, BorshSerialize, BorshDeserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[expect(clippy::struct_excessive_bools, reason = "each is a key of the file")]
pub struct Program {
    pub names: String,
    #[serde(deserialize_with = "one_or_more")]
    pub operands: Vec<Operand>,
    pub options: Options,
    pub options_first: bool,
    pub whole_options: bool,
    pub only_reads: bool,
    pub harmless: bool,
    pub unless: Vec<String>,
    pub risky_words: String,
    pub prints_names: bool,
    pub searches: Option<Searches>,
    pub language: Option<Language>,
    pub elsewhere: bool,
    pub too_wide: bool,
    pub needs_word: bool,
    pub special: Option<Special>,
    #[serde(skip)]
    pub has_commands: bool,
    aliases: String,
    gnu: Options,
    bsd: Options,
    options_of: String,
    global_options: bool,
    #[borsh(skip)]
    commands: BTreeMap<String, Self>,
    #[borsh(skip)]
    examples: BTreeMap<String, String>,
}

fn one_or_more<'de, D: Deserializer<'de>>(given: D) -> Result<Vec<Operand>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a kind of operand, or a list of them")]
    enum Either {
        One(String),
        More(Vec<String>),
    }
    let names = match Either::deserialize(given)? {
        Either::One(name) => vec![name],
        Either::More(names) => names,
    };
    names.into_iter().map(|name| Deserialize::deserialize(name.into_deserializer())).collect()
}

#[derive(Default)]
pub struct File {
    /// Each program and subcommand with the keys that find it, such as `npm install` and `npm i`.
    pub programs: Vec<(Vec<String>, Program)>,
    pub examples: BTreeMap<String, String>,
}

/// `name` is the file's own, without `.toml`.
pub fn parse(name: &str, text: &str) -> Result<File, String> {
    // It would switch off all that is known of a built-in program.
    if text.lines().all(|line| line.trim().is_empty() || line.starts_with('#')) {
        return Err("it says nothing, and needs at least `operands`".to_owned());
    }
    let mut program: Program = toml_edit::de::from_str(text).map_err(|error| {
        let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
        format!("line {line}: {}", error.message())
    })?;
    let names = if program.names.is_empty() { name.to_owned() } else { take(&mut program.names) };
    let mut file = File { examples: take(&mut program.examples), ..File::default() };
    file.add("", &names, program)?;
    Ok(file)
}

impl File {
    fn add(&mut self, parent: &str, names: &str, mut program: Program) -> Result<(), String> {
        let gnu = take(&mut program.gnu);
        program.merge(&gnu);
        for (kind, list) in take(&mut program.bsd) {
            let (shared, own): (Vec<&str>, Vec<&str>) =
                list.split_whitespace().partition(|name| kind_in(&gnu, name).is_some());
            program.merge(&[(kind, own.join(" "))].into());
            program.bsd.insert(kind, shared.join(" "));
        }
        // Shared tables multiply.
        if self.programs.len() > MAX_COMMANDS {
            return Err(format!("it describes over {MAX_COMMANDS} programs and subcommands"));
        }
        let mut known = HashSet::new();
        let mut options = program.options.values().flat_map(|list| list.split_whitespace());
        if let Some(option) = options.find(|option| !known.insert(*option)) {
            return Err(format!("`{parent}{names}` lists the option {option} twice"));
        }
        if program.operands.is_empty() {
            program.operands.push(Operand::MayRead);
        }
        let (aliases, commands) = (take(&mut program.aliases), take(&mut program.commands));
        program.has_commands = !commands.is_empty();
        let names: Vec<&str> = names.split_whitespace().collect();
        for name in &names {
            let owner = |alias: &str| {
                let endings = names.iter().filter(|name| alias.ends_with(**name));
                endings.max_by_key(|name| name.len()).unwrap_or(&names[0])
            };
            let own = aliases.split_whitespace().filter(|alias| owner(alias) == name);
            let all: Vec<&str> = [*name].into_iter().chain(own).collect();
            let keys = all.iter().map(|name| format!("{parent}{name}")).collect();
            self.programs.push((keys, Program { names: all.join(" "), ..program.clone() }));
            for (names, command) in &commands {
                let command = program.completed(command, &commands)?;
                self.add(&format!("{parent}{name} "), names, command)?;
            }
        }
        Ok(())
    }
}

impl Program {
    fn merge(&mut self, options: &Options) {
        for (kind, list) in options {
            self.options.entry(*kind).or_default().extend([" ", list]);
        }
    }

    /// One of its subcommands, with the options that it takes over. Its own come first.
    fn completed(&self, own: &Self, siblings: &BTreeMap<String, Self>) -> Result<Self, String> {
        let (mut command, mut sources, mut name) = (own.clone(), Vec::new(), &own.options_of);
        while !name.is_empty() && sources.len() < 3 * siblings.len() {
            let found = siblings.iter().find(|(names, _)| names.split(' ').any(|it| it == name));
            let (_, sibling) = found.ok_or(format!("`options-of` finds no subcommand `{name}`"))?;
            sources.extend([&sibling.options, &sibling.gnu, &sibling.bsd]);
            name = &sibling.options_of;
        }
        sources.extend(self.global_options.then_some(&self.options));
        command.global_options |= self.global_options;
        for (kind, list) in sources.into_iter().flatten() {
            let is_new = |option: &&str| command.option(option).is_none();
            let new: Vec<&str> = list.split_whitespace().filter(is_new).collect();
            command.merge(&[(*kind, new.join(" "))].into());
        }
        Ok(command)
    }

    pub fn option(&self, name: &str) -> Option<Kind> {
        [&self.options, &self.gnu, &self.bsd].into_iter().find_map(|table| kind_in(table, name))
    }

    /// What an option is on BSD, if that is not what it is in the GNU version.
    pub fn bsd_option(&self, name: &str) -> Option<Kind> {
        kind_in(&self.bsd, name)
    }

    /// Whether one of its words may name a file that it changes.
    pub fn may_write(&self) -> bool {
        use Operand::{Copies, Deletes, Links, Moves, Overwrites, Writes};
        let kinds = [Kind::InPlace, Kind::InPlaceSuffix, Kind::Writes, Kind::Overwrites];
        [Writes, Overwrites, Deletes, Copies, Moves, Links]
            .iter()
            .any(|it| self.operands.contains(it))
            || matches!(self.special, Some(Special::Tar | Special::Compress | Special::Patch))
            || kinds.iter().any(|kind| self.options.contains_key(kind))
    }
}
