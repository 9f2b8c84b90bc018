//! Fetches the selected session's screen or its last events.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use ratatui::style::{Color, Modifier, Style, Stylize};
use ratatui::text::{Line, Span};

use super::model::{Preview, PreviewKind, Update};
use crate::config::Env;
use crate::event::Time;
use crate::steer::{Port, View};
use crate::store::{Shelf, journal};
use crate::{overview, text};

const PACE: Duration = Duration::from_millis(700);
const MAX_EVENTS: usize = 100;

/// Returns the channel that takes the id of the session to show, and how.
pub fn serve(env: Env, shelf: Shelf, updates: Sender<Update>) -> Sender<Option<(String, PreviewKind)>> {
    let (sender, wishes) = mpsc::channel::<Option<(String, PreviewKind)>>();
    std::thread::spawn(move || {
        let (mut wanted, mut last, mut history) = (None, None, None);
        loop {
            match wishes.recv_timeout(PACE) {
                Ok(wish) => wanted = wishes.try_iter().last().unwrap_or(wish),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            let Some((id, kind)) = wanted.clone() else { continue };
            let Some(record) = shelf.get(&id) else { continue };
            // The pane of a session that is over shows something else by now.
            let has_screen = record.is_live() && kind == PreviewKind::Screen;
            let (kind, lines) =
                if let Some(view) = has_screen.then(|| Port::of(&env, &record).ok()?.look().ok()).flatten() {
                    (kind, screen_lines(&view))
                } else {
                    history.take_if(|known: &mut History| known.id != id);
                    (PreviewKind::Events, history.get_or_insert_with(|| History::read(&shelf, &id)).events())
                };
            let why = (!record.guarded).then(|| overview::why_unguarded(&env, &record.row())).flatten();
            let preview = Preview { id, kind, lines, why_unguarded: why.map(|why| why.sentence()) };
            if last.as_ref() != Some(&preview) {
                last = Some(preview.clone());
                let _ = updates.send(Update::Preview(preview));
            }
        }
    });
    sender
}

/// Cell by cell, so that nothing but text and styles comes through.
fn screen_lines(view: &View) -> Vec<Line<'static>> {
    let emulator = view.emulate();
    let line = |row| {
        let mut spans: Vec<Span> = Vec::new();
        let cells = (0..view.columns).filter_map(|column| emulator.cells().cell(row, column));
        for cell in cells.filter(|cell| !cell.is_wide_continuation()) {
            let (style, text) = (style_of(cell), text::printable(cell.contents()));
            let text = if text.is_empty() { " " } else { &text };
            match spans.last_mut() {
                Some(span) if span.style == style => span.content.to_mut().push_str(text),
                _ => spans.push(Span::styled(text.to_owned(), style)),
            }
        }
        Line::from(spans)
    };
    let is_blank = |line: &Line| line.spans.iter().all(|span| span.content.trim().is_empty());
    let mut lines: Vec<Line> = (0..view.rows).map(line).collect();
    // Agents leave a gap between the conversation and their input box, which would fill the preview.
    lines.dedup_by(|next, line| is_blank(next) && is_blank(line));
    lines.pop_if(|line| is_blank(line));
    lines
}

fn style_of(cell: &vt100::Cell) -> Style {
    let colour = |colour| match colour {
        vt100::Color::Default => Color::Reset,
        vt100::Color::Idx(index) => Color::Indexed(index),
        vt100::Color::Rgb(red, green, blue) => Color::Rgb(red, green, blue),
    };
    let modifiers = [
        (cell.bold(), Modifier::BOLD),
        (cell.dim(), Modifier::DIM),
        (cell.italic(), Modifier::ITALIC),
        (cell.underline(), Modifier::UNDERLINED),
        (cell.inverse(), Modifier::REVERSED),
    ];
    let set = modifiers.into_iter().filter(|(is_set, _)| *is_set).map(|(_, modifier)| modifier);
    set.fold(Style::new().fg(colour(cell.fgcolor())).bg(colour(cell.bgcolor())), Style::add_modifier)
}

/// One session's part of the journal, which is read whole only once.
struct History {
    id: String,
    tail: journal::Tail,
    lines: Vec<journal::Line>,
}

impl History {
    fn read(shelf: &Shelf, id: &str) -> Self {
        let lines = journal::read(shelf);
        Self { id: id.to_owned(), tail: journal::Tail::from_now(shelf), lines }
    }

    fn events(&mut self) -> Vec<Line<'static>> {
        self.lines.extend(self.tail.read());
        let shows = |line: &journal::Line| line.event.is_some() || line.fault.is_some() || line.row.is_some();
        self.lines.retain(|line| line.id == self.id && shows(line));
        self.lines.dedup_by(|next, line| {
            line.row.as_ref().zip(next.row.as_ref()).is_some_and(|(row, next)| row.state() == next.state())
        });
        self.lines.drain(..self.lines.len().saturating_sub(MAX_EVENTS));
        if self.lines.is_empty() {
            return vec!["No event has arrived yet.".dim().into()];
        }
        self.lines.iter().map(event_line).collect()
    }
}

fn event_line(line: &journal::Line) -> Line<'static> {
    let words = |words: &str| format!("{}  ", text::one_line(words, 300));
    let mut spans = vec![format!("{:>4} ago  ", text::short_duration(Time::now().since(line.time))).dim()];
    if let Some(event) = &line.event {
        spans.push(words(&event.name).bold());
        spans.extend(event.about.as_deref().map(|about| words(about).into()));
        spans.extend(event.reason.as_deref().map(|reason| words(reason).red()));
    } else if let Some(row) = &line.row {
        spans.push(words(&format!("→ {}", row.reason.as_deref().unwrap_or(row.status.name()))).dim());
    }
    spans.extend(line.fault.as_deref().map(|fault| words(fault).red()));
    spans.into()
}
