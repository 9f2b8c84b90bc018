//! What the board knows, and where the user is in it.

use std::time::{Duration, Instant};

use itertools::Itertools;
use ratatui::text::Line;

use super::call::ShownCall;
use super::diff::Patch;
use crate::event::State;
use crate::service::history::turns::PastTurn;
use crate::service::sessions::SessionInfo;
use crate::service::sessions::overview::Overview;
use crate::store::Row;

const NOTICE_STAYS: Duration = Duration::from_secs(6);

/// The words that the board has for a session.
impl SessionInfo {
    pub fn agent(&self) -> &str {
        self.row.name().unwrap_or("-")
    }

    pub fn status(&self) -> &str {
        match self.row.state() {
            _ if self.stale => "stale",
            state @ State::Api if self.row.reason.as_deref() == state.reason() => "api error",
            _ => self.row.state_word(),
        }
    }

    fn key(&self) -> (String, String) {
        (self.row.host.clone(), self.row.id.clone())
    }

    fn matches(&self, filter: &str) -> bool {
        let Row { id, pane, detail, task, status, .. } = &self.row;
        let (branch, pane) = (self.details().branch.as_deref(), pane.as_deref());
        let facts = [&self.project(), self.agent(), self.status(), status.name(), detail];
        let others = [branch, pane, task.as_deref()].into_iter().flatten();
        let text = facts.into_iter().chain(others).join(" ").to_lowercase();
        let fits = |word: &str| text.contains(word) || (word.len() > 3 && id.starts_with(word));
        filter.to_lowercase().split_whitespace().all(fits)
    }
}

#[derive(Default, Clone, Copy, PartialEq)]
pub enum PreviewKind {
    #[default]
    Screen,
    Events,
    Off,
}

#[derive(Clone, PartialEq)]
pub struct Preview {
    pub id: String,
    pub kind: PreviewKind,
    pub lines: Vec<Line<'static>>,
    /// Those since the user last looked.
    pub turns: Vec<PastTurn>,
    pub why_unguarded: Option<String>,
}

pub enum Update {
    Overview(Overview),
    Preview(Preview),
    Notice(Result<String, String>),
    /// What the user has asked to see, unless they have moved on meanwhile.
    Open(Focus),
    /// A message comes back to be sent again or dropped, with the cause.
    Unsent(Box<SessionInfo>, String, String),
}

#[derive(Default, PartialEq)]
pub enum Focus {
    #[default]
    List,
    Help,
    Filter,
    /// The session is fixed, however the list moves meanwhile.
    Message(Box<SessionInfo>, String),
    /// The words of an answer to its request.
    Answer(Box<SessionInfo>, String),
    /// A text about it on the whole screen, from this line on.
    Pages(Box<SessionInfo>, usize, Page),
}

#[derive(PartialEq)]
pub enum Page {
    Call,
    /// What its last turn changed.
    Diff(Patch),
    /// What an undo would do, with the token of that list.
    Undo(Patch, String),
}

#[derive(Default)]
pub struct Model {
    pub overview: Overview,
    pub mode: Focus,
    pub filter: String,
    pub preview_kind: PreviewKind,
    pub preview: Option<Preview>,
    pub is_popup: bool,
    /// Set by drawing: the first line of the list in view, and whether a preview has room.
    pub scroll: usize,
    pub shows_preview: bool,
    pub call: ShownCall,
    /// Until the user moves, the selection stays on the most urgent session.
    pub chosen: Option<(String, String)>,
    pub notice: Option<(Result<String, String>, Instant)>,
}

impl Model {
    pub fn update(&mut self, update: Update) {
        match update {
            Update::Overview(overview) => self.overview = overview,
            Update::Preview(preview) => self.preview = Some(preview),
            Update::Unsent(session, text, cause) => {
                self.update(Update::Open(Focus::Message(session, text)));
                self.update(Update::Notice(Err(format!("Not sent: {cause}"))));
            }
            Update::Open(focus) if self.mode == Focus::List => self.mode = focus,
            Update::Open(_) => {}
            Update::Notice(notice) => self.notice = Some((notice, Instant::now())),
        }
    }

    pub fn notice(&self) -> Option<&Result<String, String>> {
        let (notice, posted) = self.notice.as_ref()?;
        (posted.elapsed() < NOTICE_STAYS).then_some(notice)
    }

    /// The sessions that pass the filter, and the place of the selected one among them.
    pub fn listed(&self) -> (Vec<&SessionInfo>, usize) {
        let passes =
            |session: &&SessionInfo| self.filter.is_empty() || session.matches(&self.filter);
        let listed: Vec<&SessionInfo> = self.overview.sessions.iter().filter(passes).collect();
        let place = listed.iter().position(|it| self.chosen.as_ref() == Some(&it.key()));
        (listed, place.unwrap_or(0))
    }

    pub fn selected(&self) -> Option<&SessionInfo> {
        let (listed, place) = self.listed();
        listed.get(place).copied()
    }

    /// The session that keys act on.
    pub fn in_focus(&self) -> Option<&SessionInfo> {
        match &self.mode {
            Focus::Pages(session, _, Page::Call) | Focus::Answer(session, _) => Some(session),
            _ => self.selected(),
        }
    }

    /// Moves the selection, which from then on stays with that session.
    pub fn step(&mut self, by: isize) {
        let (listed, place) = self.listed();
        let place = place.saturating_add_signed(by).min(listed.len().saturating_sub(1));
        self.chosen = listed.get(place).map(|session| session.key());
        self.call.forget();
    }

    pub fn wanted_preview(&self) -> Option<(String, PreviewKind)> {
        let session =
            self.selected().filter(|session| self.shows_preview && !session.is_remote())?;
        Some((session.row.id.clone(), self.preview_kind))
    }
}
