//! When agents were at work, and where. A change to a live tree in that time may be theirs.
//!
//! A session has a file in `work/open/` from a prompt until its turn and its background jobs have
//! ended. Then that time becomes a line of `work/ended.jsonl`.

use std::fs;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::live::LAG;
use crate::event::Time;
use crate::os::files;
use crate::os::process::{Namespace, ProcessId};
use crate::{stored, text};

/// Some disks keep times only to this.
const COARSEST_TIME: Duration = Duration::from_secs(2);
/// After this, work whose processes cannot be seen counts as over.
const LONGEST_UNSEEN: Duration = Duration::from_hours(12);
/// Of more open spans, the older half become one whose processes are not known.
const MAX_OPEN: usize = 100;
/// A longer list becomes `before.jsonl`, in place of the one before.
const MAX_BYTES: u64 = 256 << 10;

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Span {
    v: u32,
    /// The projects that the agent was in, each by its main worktree.
    places: Vec<String>,
    began: Time,
    ended: Option<Time>,
    /// The trees that were judged as it began, so that any later change to them falls into it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    trees: Vec<String>,
    namespace: Option<Namespace>,
    /// Set while a turn is under way: since when, and the agent's process.
    turn: Option<(Time, Option<ProcessId>)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    jobs: Vec<ProcessId>,
}

impl Span {
    /// Whether a change with these times may fall into it.
    pub fn covers(&self, times: &[Time]) -> bool {
        let span =
            self.began.minus(COARSEST_TIME)..self.ended.map_or(Time::NEVER, |end| end.minus(LAG));
        !self.trees.is_empty() || times.iter().any(|time| span.contains(time))
    }

    fn goes_on(&self) -> bool {
        let is_recent =
            Time::now().since(self.turn.map_or(self.began, |(time, _)| time)) < LONGEST_UNSEEN;
        let runs = |process: Option<ProcessId>| match (process, self.namespace) {
            (Some(process), Some(namespace)) if namespace.is_in_sight() => {
                namespace.find(process).is_some()
            }
            _ => is_recent,
        };
        self.turn.is_some_and(|(_, agent)| runs(agent))
            || self.jobs.iter().any(|job| runs(Some(*job)))
    }
}

#[derive(Debug, Clone)]
pub struct Work {
    folder: PathBuf,
}

/// Without a flush, since no agent outlives a power cut.
fn write(file: &Path, span: &Span) -> io::Result<()> {
    let draft = file.with_extension("new");
    files::create_private(&draft)?.write_all(&serde_json::to_vec(span)?)?;
    files::replace(&draft, file)
}

impl Work {
    pub fn in_state(state: &Path) -> Self {
        Self { folder: state.join("work") }
    }

    fn file(&self, session: &str) -> PathBuf {
        self.folder.join(format!("open/{}.json", text::safe_name(session)))
    }

    fn open(&self) -> impl Iterator<Item = (PathBuf, Span)> {
        files::paths_in(&self.folder.join("open"))
            .filter(|file| files::has_extension(file, "json"))
            .filter_map(|file| stored::read(&file).map(|span| (file, span)))
    }

    /// Those in which an agent could write to the tree `dir`, which is `identity` in the main
    /// worktree.
    pub fn spans_at(&self, dir: &Path, identity: &Path) -> Vec<Span> {
        // In this order, since one that ends is added to the list before its file goes.
        let mut spans = self.open().map(|(_, span)| span).collect_vec();
        for name in ["ended.jsonl", "before.jsonl"] {
            let lines = fs::read(self.folder.join(name)).unwrap_or_default();
            spans.extend(
                lines.split(|byte| *byte == b'\n').filter_map(|line| stored::parse(line).ok()),
            );
        }
        let [dir, identity] =
            [dir, identity].map(|path| PathBuf::from(path.to_string_lossy().as_ref()));
        spans.retain(|span| {
            span.places.iter().any(|place| dir.starts_with(place) || identity.starts_with(place))
        });
        for span in &mut spans {
            span.trees.retain(|tree| dir == Path::new(tree));
        }
        spans
    }

    /// Notes that `session` works in `places`. The live `trees` there must just have been judged.
    pub fn begin(
        &self,
        session: &str,
        agent: Option<ProcessId>,
        places: &[PathBuf],
        trees: &[PathBuf],
    ) -> io::Result<()> {
        let (file, now) = (self.file(session), Time::now());
        let mut span = stored::read(&file).unwrap_or(Span {
            v: stored::VERSION,
            began: now,
            ..Span::default()
        });
        for (list, more) in [(&mut span.places, places), (&mut span.trees, trees)] {
            let all =
                list.drain(..).chain(more.iter().map(|path| path.to_string_lossy().into_owned()));
            *list = all.unique().collect();
        }
        (span.turn, span.namespace) = (Some((now, agent)), Some(Namespace::own()));
        write(&file, &span)?;
        self.tidy(&file)
    }

    /// Closes the spans of agents that were killed and of jobs that have ended, since those say
    /// nothing.
    fn tidy(&self, own: &Path) -> io::Result<()> {
        let (mut going, over): (Vec<_>, Vec<_>) =
            self.open().filter(|(file, _)| file != own).partition(|(_, span)| span.goes_on());
        over.into_iter().try_for_each(|(file, span)| self.close(&file, span))?;
        if going.len() < MAX_OPEN {
            return Ok(());
        }
        going.sort_by_key(|(_, span)| span.began);
        let (oldest, crowd) = (&going[..MAX_OPEN / 2], self.file("crowd"));
        let places = oldest.iter().flat_map(|(_, span)| span.places.clone()).unique().collect();
        let (began, turn) = (oldest[0].1.began, Some((Time::now(), None)));
        write(&crowd, &Span { v: stored::VERSION, places, began, turn, ..Span::default() })?;
        let mut merged = oldest.iter().filter(|(file, _)| *file != crowd);
        merged.try_for_each(|(file, _)| files::remove(file))
    }

    /// Notes that the turn of `session` is over. `jobs` is told its places, and finds what it left
    /// running.
    pub fn end(
        &self,
        session: &str,
        jobs: impl FnOnce(&[String]) -> Vec<ProcessId>,
    ) -> io::Result<()> {
        let file = self.file(session);
        let Some(mut span) = stored::read::<Span>(&file) else { return Ok(()) };
        span.turn = None;
        if !span.goes_on() {
            span.jobs.clear();
        }
        span.jobs.extend(jobs(&span.places));
        if span.jobs.is_empty() { self.close(&file, span) } else { write(&file, &span) }
    }

    fn close(&self, file: &Path, span: Span) -> io::Result<()> {
        let Span { v, places, began, .. } = span;
        let ended = Span { v, places, began, ended: Some(Time::now()), ..Span::default() };
        let path = self.folder.join("ended.jsonl");
        let mut list = files::append_private(&path)?;
        list.write_all((serde_json::to_string(&ended)? + "\n").as_bytes())?;
        if list.metadata()?.len() > MAX_BYTES {
            files::replace(&path, &self.folder.join("before.jsonl"))?;
        }
        files::remove(file)
    }
}
