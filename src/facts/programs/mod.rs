//! What Tenter knows of each program: from the files in this folder, and from a tree's `_programs`.

pub mod examples;
pub mod format;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use borsh::BorshDeserialize;
use itertools::Itertools;

pub use format::{Kind, Language, Operand, Program, Searches, Special};

use crate::os::files;
use crate::problem::Problem;
use crate::text::{self, lists};

/// Where a key starts in the text of all keys and how long it is, where its program starts in
/// [`DATA`], and whether that may write.
type Row = (u32, u8, u32, bool);

#[expect(clippy::unreadable_literal, reason = "it is generated")]
static INDEX: (&str, &[Row]) = include!(concat!(env!("OUT_DIR"), "/programs.rs"));
static DATA: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/programs.bin"));

const MAX_FILE_BYTES: u64 = 1 << 20;
/// The file for programs that have none.
const UNKNOWN: &str = "_unknown";

fn row(key: &str) -> Option<&'static Row> {
    let (keys, rows) = INDEX;
    let key_of = |(start, length, ..): &Row| &keys[*start as usize..][..usize::from(*length)];
    rows.binary_search_by_key(&key, key_of).ok().map(|place| &rows[place])
}

fn built_in(key: &str) -> Option<Arc<Program>> {
    static READ: Mutex<Vec<(u32, Arc<Program>)>> = Mutex::new(Vec::new());
    let (place, mut read) = (row(key)?.2, READ.lock().unwrap_or_else(PoisonError::into_inner));
    if let Some((_, program)) = read.iter().find(|(other, _)| *other == place) {
        return Some(program.clone());
    }
    let program = Arc::new(Program::deserialize(&mut &DATA[place as usize..]).ok()?);
    read.push((place, program.clone()));
    Some(program)
}

/// A program's name without its folder, or the `@version` of a package.
pub fn base_name(program: &str) -> &str {
    let name = program.rsplit(std::path::is_separator).next().unwrap_or(program);
    let name = name.strip_suffix(".cmd").filter(|_| cfg!(windows)).unwrap_or(name);
    name.split_once('@').map_or(name, |(name, _)| name).trim_end_matches(".exe")
}

/// `python3.12` is `python`.
pub fn without_version(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

/// Whether a line is worth parsing for the files that it writes and the folders that it enters.
/// It may be wrong.
pub fn may_name_writes(line: &str) -> bool {
    const SIGNS: &str = "cd pushd -C -delete checkout restore clean apply stash";
    let is_to_a_file = |(at, _)| {
        !["&", "/dev/null"].iter().any(|stream| line[at + 1..].trim_start().starts_with(stream))
    };
    let mut words = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_');
    line.len() <= super::line::MAX_BYTES
        && (line.match_indices('>').any(is_to_a_file)
            || words.any(|word| lists(SIGNS, word) || row(word).is_some_and(|row| row.3)))
}

/// Each file in the `_programs` of the tree at `root`, with what it describes.
pub fn files_in(root: &Path) -> Vec<(PathBuf, Result<format::File, Problem>)> {
    let read = |path: PathBuf| {
        let name = path.file_name()?.to_str()?.strip_suffix(".toml")?;
        let bytes = files::read_regular(&path, MAX_FILE_BYTES).map_err(|error| error.to_string());
        let file = bytes.and_then(|bytes| format::parse(name, &text::decode_script(&bytes)));
        let file = file.map_err(|why| {
            let cause = format!("_programs/{name}.toml: {}", text::one_line(&why, 400));
            Problem::new(cause, "correct it; until then the file is ignored")
        });
        (!name.starts_with('.')).then(|| (path.clone(), file))
    };
    files::paths_in(&root.join("_programs")).sorted().filter_map(read).collect()
}

/// The programs of some trees, before the built-in ones.
#[derive(Debug, Default, Clone)]
pub struct Programs {
    own: Arc<HashMap<String, Arc<Program>>>,
    pub mistakes: Vec<Problem>,
}

impl Programs {
    /// Where two trees describe one program, the first counts.
    pub fn of<'a>(roots: impl IntoIterator<Item = &'a Path>) -> Self {
        let mut programs = Self::default();
        for (_, file) in roots.into_iter().flat_map(files_in) {
            match file {
                Ok(file) => programs.add(&file),
                Err(mistake) => programs.mistakes.push(mistake),
            }
        }
        programs
    }

    pub fn add(&mut self, file: &format::File) {
        let all = file.programs.iter().flat_map(|(keys, it)| keys.iter().map(move |key| (key, it)));
        let new = all.filter(|(key, _)| !self.own.contains_key(top_of(key)));
        let new: Vec<_> = new.map(|(key, it)| (key.clone(), Arc::new(it.clone()))).collect();
        Arc::make_mut(&mut self.own).extend(new);
    }

    /// `key` is a program's name, and then those of its subcommands.
    pub fn find(&self, key: &str) -> Option<Arc<Program>> {
        if self.own.contains_key(top_of(key)) { self.own.get(key).cloned() } else { built_in(key) }
    }

    /// On a Mac and on Windows, `RM` starts `rm`.
    pub fn named(&self, name: &str) -> Option<Arc<Program>> {
        let other = || self.find(without_version(&name.to_lowercase()));
        if name.contains(' ') { None } else { self.find(name).or_else(other) }
    }

    pub fn unknown() -> Arc<Program> {
        built_in(UNKNOWN).expect("its file is built in")
    }
}

fn top_of(key: &str) -> &str {
    key.split(' ').next().unwrap_or(key)
}

impl Operand {
    /// Whether one more of them leaves a command read-only.
    pub fn is_harmless(self) -> bool {
        matches!(self, Self::None | Self::Pattern | Self::Names | Self::Reads | Self::MayRead)
    }
}

impl Program {
    pub fn name(&self) -> &str {
        top_of(&self.names)
    }

    /// Whether its first operand is a script, and not a user's name as for `su`.
    pub fn takes_a_script(&self) -> bool {
        self.language.is_some() && self.operands[0] != Operand::None
    }

    /// Whether it treats whatever it is given as text.
    pub fn takes_any_word(&self) -> bool {
        self.harmless && self.operands == [Operand::None]
    }

    /// The kind of the operand at this place.
    pub fn operand(&self, place: usize) -> Operand {
        self.operands[place.min(self.operands.len() - 1)]
    }

    /// Whether a file in `folder` or above could make it run the project's code.
    pub fn is_steered_from(&self, folder: &Path, home: Option<&Path>) -> bool {
        let folders = || folder.ancestors().take_while(|folder| Some(*folder) != home);
        self.unless.iter().any(|entry| {
            let (file, word) = entry.split_once(':').unwrap_or((entry, ""));
            let mut found = folders().flat_map(|it| files::read_regular(&it.join(file), 1 << 20));
            found.any(|bytes| text::decode(&bytes).contains(word.trim()))
        })
    }
}
