//! Reads the history back, a file at a time.

use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::time::Duration;

use aho_corasick::AhoCorasick;
use rayon::prelude::*;

use super::{Entry, History, Segment};
use crate::event::Time;
use crate::json;
use crate::os::files;
use crate::problem::Problem;
use crate::stored;
use crate::text::{self, Names};

/// A writer that has a file open still appends to it once it is closed.
const LATE: Duration = Duration::from_mins(1);
/// They say where and when, and would match for every event of a project.
const NOT_SEARCHED: Names = "time cwd cwds project tree session id model state mode kind";

#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub since: Time,
    pub until: Time,
    /// The start of the events' name, or nothing.
    pub event: &'a str,
    pub search: Option<&'a Search>,
    /// The newest first.
    pub backwards: bool,
}

impl Query<'_> {
    pub const ALL: Self =
        Self { since: Time(0), until: Time::NEVER, event: "", search: None, backwards: false };

    /// `None` if the line is not asked for.
    fn entry<'a>(&self, line: &'a [u8]) -> Option<Result<Entry<'a>, Flaw>> {
        let fits = |at: Time, event: &[u8]| {
            (self.since..self.until).contains(&at)
                && event.starts_with(self.event.as_bytes())
                && self.search.is_none_or(|search| search.is_in(line))
        };
        match head(line) {
            Some((at, event)) => fits(at, event).then(|| Entry::parse(line)),
            None if line.is_empty() => None,
            None => Some(Entry::parse(line)).filter(|entry| {
                entry.as_ref().map_or(true, |entry| fits(entry.at, entry.event.as_bytes()))
            }),
        }
    }
}

/// A text that one of an event's fields must contain, whatever the case of its ASCII letters.
pub struct Search(AhoCorasick);

impl Search {
    pub fn new(text: &str) -> anyhow::Result<Self> {
        let literal = serde_json::to_string(text)?;
        let quoted = &literal[1..literal.len() - 1];
        Ok(Self(AhoCorasick::builder().ascii_case_insensitive(true).build([quoted])?))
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
            Problem::new(cause, "a full disk or a power cut leaves such")
        });
        let newer = lines(self.newer).map(|lines| {
            Problem::new(format!("a newer Tenter wrote {lines} of the history"), stored::UPDATE)
        });
        damaged.into_iter().chain(newer).collect()
    }
}

/// Why a line is no entry.
pub enum Flaw {
    Damaged,
    Newer,
}

impl<'a> Entry<'a> {
    pub fn parse(line: &'a [u8]) -> Result<Self, Flaw> {
        stored::check(line).map_err(|_| Flaw::Newer)?;
        let read = |json| Some(Self { json, ..serde_json::from_str(json).ok()? });
        str::from_utf8(line).ok().and_then(read).ok_or(Flaw::Damaged)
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
        mut take: impl FnMut(&Entry) -> ControlFlow<()>,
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
        let mut bytes = Vec::new();
        for Segment { path, .. } in segments {
            let file = match &newest {
                Some((newest, file)) if *newest == path => file.try_clone(),
                _ => File::open(path),
            };
            let Some(mut file) = files::if_present(file)? else { continue };
            bytes.clear();
            file.read_to_end(&mut bytes)?;
            let mut from = 0;
            let ends = memchr::memchr_iter(b'\n', &bytes).chain([bytes.len()]);
            let mut lines: Vec<&[u8]> =
                ends.map(|end| &bytes[std::mem::replace(&mut from, end + 1)..end]).collect();
            if query.backwards {
                lines.reverse();
            }
            let entries: Vec<_> = lines.into_par_iter().filter_map(|it| query.entry(it)).collect();
            for entry in entries {
                match entry {
                    Ok(entry) if take(&entry).is_break() => return Ok(unread),
                    Ok(_) => {}
                    Err(Flaw::Damaged) => unread.damaged += 1,
                    Err(Flaw::Newer) => unread.newer += 1,
                }
            }
        }
        Ok(unread)
    }
}
