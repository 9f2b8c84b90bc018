//! What is secret. [`Secrets::hide`] is the one function that decides, and it alone makes a
//! [`Hidden`], which is what the stores and the senders take.

mod files;
mod json;
mod search;
mod shapes;
mod values;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::{Deref, Range};
use std::path::PathBuf;
use std::sync::OnceLock;

use itertools::Itertools;
use memchr::memmem;
use serde::{Deserialize, Serialize};

use crate::event::{Tool, ToolKind};
use crate::os;
use crate::os::process::Process;
use crate::text;

pub use files::{GLOBS, has_plain_names, is_harmless, is_secret_file, may_name_a_file, named_in};
pub use json::Writer;
pub use search::{Found, files_in, search, stamp};
pub use values::{Value, values_in};

/// Starts what stands in a secret's place.
pub const MARK: &str = "[hidden by Tenter: ";
/// Of a larger file, the start is read.
const MAX_FILE_BYTES: u64 = 16 << 20;
/// A shorter piece of a value tells next to nothing, and turns up by chance.
const SHORTEST_PIECE: usize = 5;

/// Text, or JSON, with a mark in place of each secret.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hidden<T> {
    content: T,
    pub has_marks: bool,
}

impl<T> Deref for Hidden<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.content
    }
}

impl<T> Hidden<T> {
    pub fn into_inner(self) -> T {
        self.content
    }
}

/// The secrets of one session. The default knows those of this process's environment, and all that
/// are known by their shape.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Secrets {
    /// Files of `NAME=VALUE` lines and the like.
    files: Vec<PathBuf>,
    /// The agent's process, since some agents keep their variables from hooks.
    agent: Option<u32>,
    /// Texts that are no secret whatever variable holds them, such as the session's id.
    public: Vec<String>,
    /// What the call at hand has shown to be secret.
    learned: Vec<Value>,
    /// Those of the files and the environments, which are read when there is first a text to look
    /// at.
    #[serde(skip)]
    read: OnceLock<(Vec<Value>, Vec<String>)>,
}

impl Secrets {
    pub fn new(files: Vec<PathBuf>, agent: Option<u32>, public: Vec<String>) -> Self {
        Self { files, agent, public, ..Self::default() }
    }

    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    pub fn with_files(mut self, more: impl IntoIterator<Item = PathBuf>) -> Self {
        self.files.extend(more);
        Self { read: OnceLock::new(), ..self }
    }

    pub fn with_what_was_learned(self, by: &Self) -> Self {
        Self { learned: by.learned.clone(), ..self }
    }

    /// Notes those that a call itself brings: a command's variables, or a secret file's content.
    pub fn learn_from(&mut self, tool: &Tool) {
        tool.command.iter().for_each(|command| self.learn_from_command(command));
        let is_secret = tool.kind == ToolKind::Edit
            && tool.paths.iter().any(|path| is_secret_file(path.as_ref()));
        let input = tool.raw_input().filter(|_| is_secret).map_or("", |it| it.get());
        let values = crate::json::tokens(input).tuple_windows().filter(|(_, next)| *next != ":");
        let texts = values.filter_map(|(token, _)| {
            crate::json::unescape(token.strip_prefix('"')?.strip_suffix('"')?)
        });
        let is_path = |text: &String| {
            tool.paths.iter().any(|path| path.ends_with(text.trim_start_matches("./")))
        };
        texts.filter(|text| !is_path(text)).for_each(|text| self.learn_from_content(&text));
    }

    /// Notes the secrets that a command hands to a program, as in `PGPASSWORD=… psql`.
    pub fn learn_from_command(&mut self, command: &str) {
        self.learn(values::in_command(command));
    }

    /// Notes what a call is about to write into a secret file.
    pub fn learn_from_content(&mut self, content: &str) {
        let whole = Value { name: "a secret file".to_owned(), text: content.trim().to_owned() };
        self.learn(
            (whole.text.len() >= SHORTEST_PIECE)
                .then_some(whole)
                .into_iter()
                .chain(values_in(content)),
        );
    }

    fn learn(&mut self, values: impl IntoIterator<Item = Value>) {
        for value in values {
            if self.learned.len() < values::MAX_LEARNED && !self.learned.contains(&value) {
                self.learned.push(value);
            }
        }
    }

    fn read(&self) -> &(Vec<Value>, Vec<String>) {
        self.read.get_or_init(|| {
            let own = std::env::vars_os().filter_map(|(name, value)| {
                Some((name.into_string().ok()?, value.into_string().ok()?))
            });
            let agents = self.agent.map(Process::variables).unwrap_or_default();
            let (mut values, mut unread) = (Vec::new(), Vec::new());
            for (name, value) in own.chain(agents) {
                values::add(&mut values, &name, &value);
            }
            for file in &self.files {
                match os::files::if_present(os::files::read_regular(file, MAX_FILE_BYTES)) {
                    Ok(bytes) => {
                        values.extend(values::in_file(
                            file,
                            &text::decode(&bytes.unwrap_or_default()),
                        ));
                    }
                    Err(_) if file.is_dir() => {}
                    Err(error) => {
                        unread.push(format!(
                            "the values in {} are not hidden: {error}",
                            file.display()
                        ));
                    }
                }
            }
            values.retain(|value| !self.public.iter().any(|public| public.contains(&value.text)));
            values.sort_by(|one, other| one.text.cmp(&other.text));
            values.dedup_by(|one, other| one.text == other.text);
            (values, unread)
        })
    }

    /// What to tell the user of the files that cannot be read.
    pub fn unread(&self) -> &[String] {
        &self.read().1
    }

    /// `text` with a mark in place of each secret, and of each piece of one that a cut has left.
    pub fn hide<'a>(&self, text: &'a str) -> Hidden<Cow<'a, str>> {
        let mut found = if text.len() < SHORTEST_PIECE { Vec::new() } else { self.find(text) };
        if found.is_empty() {
            return Hidden { content: text.into(), has_marks: false };
        }
        // The sort is stable, so a value's own name wins over that of its shape.
        found.sort_by_key(|(range, _)| (range.start, Reverse(range.end)));
        let (mut hidden, mut done) = (String::with_capacity(text.len()), 0);
        for (range, name) in found {
            if range.start >= done {
                hidden.extend([&text[done..range.start], MARK, name, "]"]);
            }
            done = done.max(range.end);
        }
        Hidden { content: (hidden + &text[done..]).into(), has_marks: true }
    }

    /// What the marks in `text` would say.
    pub fn names_in(&self, text: &str) -> Vec<&str> {
        self.find(text).into_iter().map(|(_, name)| name).unique().collect()
    }

    fn find(&self, text: &str) -> Vec<(Range<usize>, &str)> {
        let (mut found, cuts) = (Vec::new(), cuts(text));
        for Value { name, text: value } in self.read().0.iter().chain(&self.learned) {
            let whole = places(text, value).map(|at| at..at + value.len());
            let cut = cuts.iter().flat_map(|cut| pieces(text, cut, value));
            found.extend(whole.chain(cut).map(|range| (range, name.as_str())));
        }
        shapes::find(text, &cuts, &mut found);
        found
    }
}

/// Where `part` stands in `text`. Most texts are so short that making a searcher costs more than
/// the search.
fn places<'a>(text: &'a str, part: &'a str) -> impl Iterator<Item = usize> {
    let mut starts = memchr::memchr_iter(part.bytes().next().unwrap_or(0), text.as_bytes());
    let may_hold = text.len() > 256 || starts.any(|at| text[at..].starts_with(part));
    may_hold.then(|| memmem::find_iter(text.as_bytes(), part)).into_iter().flatten()
}

/// Where Tenter has cut a text short: at an `…`, or at a line such as `[… cut …]`.
fn cuts(text: &str) -> Vec<Range<usize>> {
    const MAX_CUTS: usize = 8;
    if text.is_ascii() {
        return Vec::new();
    }
    let is_last =
        |at: &usize| !text[*at + '…'.len_utf8()..].starts_with(|c: char| c.is_alphanumeric());
    let cut = |at: usize| {
        let gap = text[..at].strip_suffix('[').and_then(|before| {
            let line = text[at..].lines().next().filter(|line| line.ends_with(" cut …]"))?;
            Some(before.trim_end_matches('\n').len()..(at + line.len() + 1).min(text.len()))
        });
        gap.or_else(|| is_last(&at).then(|| at..at + '…'.len_utf8()))
    };
    let mut cuts: Vec<_> =
        memmem::rfind_iter(text.as_bytes(), "…").take(MAX_CUTS).filter_map(cut).collect();
    cuts.retain(|cut| text.is_char_boundary(cut.end));
    cuts
}

/// The start of `value` just before `cut`, and its end just after.
fn pieces(
    text: &str,
    cut: &Range<usize>,
    value: &str,
) -> impl Iterator<Item = Range<usize>> + use<> {
    let (before, after, value) =
        (&text.as_bytes()[..cut.start], &text.as_bytes()[cut.end..], value.as_bytes());
    let nearest = before.len().saturating_sub(value.len());
    let longest = value.len().min(after.len());
    let head = value.get(..SHORTEST_PIECE).and_then(|start| {
        let mut places = memmem::find_iter(&before[nearest..], start).map(|at| nearest + at);
        places.find(|at| value.starts_with(&before[*at..])).map(|at| at..cut.start)
    });
    let tail = value.len().checked_sub(SHORTEST_PIECE).and_then(|last| {
        let mut ends =
            memmem::rfind_iter(&after[..longest], &value[last..]).map(|at| at + SHORTEST_PIECE);
        ends.find(|end| value.ends_with(&after[..*end])).map(|end| cut.end..cut.end + end)
    });
    head.into_iter().chain(tail)
}

/// With each mark as one plain word, as its secret was. A shell would split a mark, and take it for
/// a glob.
pub fn marks_as_words(text: &str) -> String {
    let mut parts = text.split(MARK);
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| {
        match part.split_once(']').filter(|(name, _)| !name.contains('"')) {
            Some((name, rest)) => {
                format!("{text}hidden-by-Tenter:{}{rest}", name.replace(' ', "-"))
            }
            None => [&text, MARK, part].concat(),
        }
    })
}

#[cfg(test)]
mod tests;
