//! A close look at one session: its screen or its last events, and the turns that the user has
//! missed.

use super::why_unguarded;
use crate::config::Env;
use crate::problem::Problem;
use crate::service::history::turns::{self, PastTurn};
use crate::store::Store;
use crate::store::journal::{self, Line, Tail};
use crate::terminal::{self, View};
use crate::text::fingerprint;

const MAX_EVENTS: usize = 100;

pub enum Previewed<'a> {
    Screen(View),
    Events(&'a [Line]),
}

pub struct Previewer {
    env: Env,
    store: Store,
    /// One session's part of the journal, which is read whole only once.
    events: Option<(String, Tail, Vec<Line>)>,
    /// One session's turns, with the fingerprint of its state when they were read.
    turns: Option<(u64, Vec<PastTurn>)>,
}

impl Previewer {
    pub fn new(env: &Env) -> Result<Self, Problem> {
        Ok(Self { env: env.clone(), store: Store::open(env)?, events: None, turns: None })
    }

    /// The screen if it is wanted and can be read, and why the session is unguarded if it is.
    pub fn look(
        &mut self,
        id: &str,
        wants_screen: bool,
    ) -> Option<(Previewed<'_>, Option<Problem>)> {
        let record = self.store.get(id)?;
        let why = (!record.guarded).then(|| why_unguarded(&self.env, &record.row())).flatten();
        // The pane of a session that is over shows something else by now.
        let view = (wants_screen && record.is_live())
            .then(|| terminal::of(&self.env, &record).ok()?.look().ok())
            .flatten();
        Some((view.map_or_else(|| Previewed::Events(self.events(id)), Previewed::Screen), why))
    }

    /// The last of those that the user has not seen end, oldest first.
    pub fn unseen_turns(&mut self, id: &str) -> Vec<PastTurn> {
        let Some(record) = self.store.get(id) else { return Vec::new() };
        let session = &record.session;
        let key = fingerprint(&(id, record.last_active(), session.looked(), session.is_unseen()));
        self.turns.take_if(|(known, _)| *known != key);
        let read = || (key, turns::unseen(&self.env, &record).unwrap_or_default());
        self.turns.get_or_insert_with(read).1.clone()
    }

    fn events(&mut self, id: &str) -> &[Line] {
        self.events.take_if(|(known, ..)| known != id);
        let (_, tail, lines) = self.events.get_or_insert_with(|| {
            let lines = journal::read(&self.store);
            (id.to_owned(), Tail::from_now(&self.store), lines)
        });
        match tail.read() {
            (_, true) => *lines = journal::read(&self.store),
            (new, false) => lines.extend(new),
        }
        lines.retain(|line| {
            line.id == id && (line.event.is_some() || line.fault.is_some() || line.row.is_some())
        });
        let state = |line: &Line| Some(line.row.as_ref()?.state());
        lines.dedup_by(|next, line| state(line).is_some() && state(line) == state(next));
        lines.drain(..lines.len().saturating_sub(MAX_EVENTS));
        lines
    }
}
