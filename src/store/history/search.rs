//! Reads the history back, a file at a time.

use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use regex_automata::meta::Regex;
use regex_automata::util::syntax;

use super::entry::Flaw;
use super::{Entry, History, Segment};
use crate::event::Time;
use crate::json;
use crate::os::files;
use crate::problem::Problem;
use crate::stored;
use crate::text::{self, Names};

/// A writer that has a file open still appends to it once it is closed.
const LATE: Duration = Duration::from_mins(1);
/// More would only wait for each other, each with a file in memory.
const MAX_READERS: usize = 4;
/// They say where and when, and would match for every event of a project.
const NOT_SEARCHED: Names = "time cwd cwds project tree session id model state mode kind";

type HandOver<'a> = dyn FnMut(&[Result<Entry, Flaw>]) -> ControlFlow<()> + Send + 'a;

#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub since: Time,
    pub until: Time,
    /// The start of the events' name, or nothing.
    pub event: &'a str,
    pub search: Option<&'a Search>,
    /// The newest first.
    pub backwards: bool,
    /// Entries may lack their `tool`, `truncated` and `hidden`, which is much faster.
    pub skims: bool,
}

impl Query<'_> {
    pub const ALL: Self = Self {
        since: Time(0),
        until: Time::NEVER,
        event: "",
        search: None,
        backwards: false,
        skims: false,
    };
    pub const SKIM: Self = Self { skims: true, ..Self::ALL };

    /// Hands `take` the lines of one file that are asked for, once they have all been parsed.
    fn parse<T>(&self, bytes: &[u8], take: impl FnOnce(&[Result<Entry, Flaw>]) -> T) -> T {
        let mut from = 0;
        let ends = memchr::memchr_iter(b'\n', bytes).chain([bytes.len()]);
        let lines = ends.map(|end| &bytes[std::mem::replace(&mut from, end + 1)..end]);
        let mut lines: Vec<_> = lines.filter(|line| self.may_ask_for(line)).collect();
        if self.backwards {
            lines.reverse();
        }
        let entries = lines.into_iter().map(|line| {
            let skimmed = self.skims.then(|| Entry::skim(line)).flatten();
            skimmed.map_or_else(|| Entry::parse(line), Ok)
        });
        take(&entries.collect::<Vec<_>>())
    }

    /// A damaged line counts, so that it is reported.
    fn may_ask_for(&self, line: &[u8]) -> bool {
        let fits = |at: Time, event: &[u8]| {
            (self.since..self.until).contains(&at)
                && event.starts_with(self.event.as_bytes())
                && self.search.is_none_or(|search| search.is_in(line))
        };
        match head(line) {
            Some((at, event)) => fits(at, event),
            None if line.is_empty() => false,
            None => Entry::parse(line).map_or(true, |entry| fits(entry.at, entry.event.as_bytes())),
        }
    }
}

/// A text that one of an event's fields must contain, whatever the case of its ASCII letters.
pub struct Search(Regex);

impl Search {
    pub fn new(text: &str) -> anyhow::Result<Self> {
        let literal = serde_json::to_string(text)?;
        let quoted = &literal[1..literal.len() - 1];
        let ascii = syntax::Config::new().case_insensitive(true).unicode(false);
        Ok(Self(Regex::builder().syntax(ascii).build(&regex_lite::escape(quoted))?))
    }

    pub fn is_in(&self, line: &[u8]) -> bool {
        if !self.0.is_match(line) {
            return false;
        }
        let line = String::from_utf8_lossy(line);
        let (mut tokens, mut name) = (json::tokens(&line).peekable(), "");
        while let Some(token) = tokens.next() {
            let Some(string) = token.get(1..token.len() - 1) else { continue };
            if tokens.peek() == Some(&":") {
                name = string;
            } else if self.0.is_match(string) && !text::lists(NOT_SEARCHED, name) {
                return true;
            }
        }
        false
    }
}

/// The lines that were passed over.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Unread {
    damaged: usize,
    newer: usize,
}

impl Unread {
    pub fn problems(&self) -> Vec<Problem> {
        let lines = |number| (number > 0).then(|| text::count(number, "line"));
        let damaged = lines(self.damaged).map(|lines| {
            let cause = format!("{lines} of the history could not be read");
            Problem::new(cause, "a full disk or a power cut can cause this")
        });
        let newer = lines(self.newer).map(|lines| {
            Problem::new(format!("a newer Tenter wrote {lines} of the history"), stored::UPDATE)
        });
        damaged.into_iter().chain(newer).collect()
    }
}

/// A line's time and what follows from its event's name on, told without parsing it.
fn head(line: &[u8]) -> Option<(Time, &[u8])> {
    let rest = line.strip_prefix(br#"{"v":1,"at":"#)?;
    let (digits, rest) = rest.split_at(rest.iter().position(|byte| !byte.is_ascii_digit())?);
    Some((Time(str::from_utf8(digits).ok()?.parse().ok()?), rest.strip_prefix(br#","event":""#)?))
}

impl History {
    /// The files, with the newest already open: a writer may give it another name at any time.
    fn steady_segments(&self) -> io::Result<(Vec<Segment>, Option<File>)> {
        loop {
            let segments = self.segments()?;
            let newest =
                segments.last().map_or(Ok(None), |it| files::if_present(File::open(&it.path)))?;
            if segments == self.segments()? {
                return Ok((segments, newest));
            }
        }
    }

    /// Hands `take` each event that fits, in the order of writing.
    pub fn read(
        &self,
        query: Query,
        mut take: impl FnMut(&Entry) -> ControlFlow<()> + Send,
    ) -> io::Result<Unread> {
        let query =
            Query { since: query.since.max(Time::now().minus(self.settings.keep)), ..query };
        let (mut unread, (mut segments, newest)) = (Unread::default(), self.steady_segments()?);
        let newest = segments.last().map(|last| last.path.clone()).zip(newest);
        segments
            .retain(|segment| query.since <= segment.end.plus(LATE) && segment.start < query.until);
        if query.backwards {
            segments.reverse();
        }
        let load = |path: &Path, bytes: &mut Vec<u8>| -> io::Result<()> {
            let file = match &newest {
                Some((newest, file)) if newest == path => file.try_clone(),
                _ => File::open(path),
            };
            bytes.clear();
            files::if_present(file)?.map_or(Ok(()), |mut file| file.read_to_end(bytes).map(drop))
        };
        let mut hand_over = |entries: &[Result<Entry, Flaw>]| {
            for entry in entries {
                match entry {
                    Ok(entry) => take(entry)?,
                    Err(Flaw::Damaged) => unread.damaged += 1,
                    Err(Flaw::Newer) => unread.newer += 1,
                }
            }
            ControlFlow::Continue(())
        };
        // Each reader parses files of its own. `hand_over` goes round among them, which keeps the
        // order, and a reader that stops ends the round for all.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let readers = cores.min(MAX_READERS).min(segments.len()).max(1);
        let (mut to_next, turns): (Vec<_>, Vec<_>) = (0..readers).map(|_| mpsc::channel()).unzip();
        let _ = to_next[0].send(&mut hand_over as &mut HandOver);
        to_next.rotate_left(1);
        std::thread::scope(|scope| {
            let start =
                |(first, (turn, to_next)): (usize, (mpsc::Receiver<_>, mpsc::Sender<_>))| {
                    let (own, load) = (segments.iter().skip(first).step_by(readers), &load);
                    std::thread::Builder::new().spawn_scoped(scope, move || -> io::Result<()> {
                        let mut bytes = Vec::new();
                        for segment in own {
                            load(&segment.path, &mut bytes)?;
                            let passed = query.parse(&bytes, |entries| {
                                let hand_over: &mut HandOver = turn.recv().ok()?;
                                hand_over(entries).continue_value()?;
                                to_next.send(hand_over).ok()
                            });
                            if passed.is_none() {
                                break;
                            }
                        }
                        Ok(())
                    })
                };
            let threads: Vec<_> = turns.into_iter().zip(to_next).enumerate().map(start).collect();
            threads.into_iter().try_for_each(|it| it?.join().unwrap_or_else(|it| resume_unwind(it)))
        })?;
        Ok(unread)
    }
}
