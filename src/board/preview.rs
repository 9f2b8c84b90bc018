//! Keeps the preview of the selected session fresh, as lines of text.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use ratatui::style::{Color, Modifier, Style, Stylize};
use ratatui::text::{Line, Span};

use super::model::{Preview, PreviewKind, Update};
use crate::event::Time;
use crate::service::sessions::preview::{Previewed, Previewer};
use crate::store::journal;
use crate::terminal::View;
use crate::text;

const INTERVAL: Duration = Duration::from_millis(700);

/// The id of the session to show, and how.
type Wanted = Option<(String, PreviewKind)>;
pub fn serve(mut previewer: Previewer, updates: Sender<Update>) -> Sender<Wanted> {
    let (sender, requests) = mpsc::channel::<Wanted>();
    std::thread::spawn(move || {
        let (mut wanted, mut last) = (None, None);
        loop {
            match requests.recv_timeout(INTERVAL) {
                Ok(request) => wanted = requests.try_iter().last().unwrap_or(request),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            let Some((id, kind)) = wanted.clone() else { continue };
            let is_screen = kind == PreviewKind::Screen;
            let turns = if is_screen { previewer.unseen_turns(&id) } else { Vec::new() };
            let Some((content, why)) = previewer.look(&id, is_screen) else { continue };
            let (kind, lines) = match content {
                Previewed::Screen(view) => (kind, screen_lines(&view)),
                Previewed::Events([]) => {
                    (PreviewKind::Events, vec!["No event has arrived yet.".dim().into()])
                }
                Previewed::Events(lines) => {
                    (PreviewKind::Events, lines.iter().map(event_line).collect())
                }
            };
            let preview =
                Preview { id, kind, lines, turns, why_unguarded: why.map(|why| why.sentence()) };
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
    // Agents leave a gap between the conversation and their input box, which would fill the
    // preview.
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
    let colours = Style::new().fg(colour(cell.fgcolor())).bg(colour(cell.bgcolor()));
    set.fold(colours, Style::add_modifier)
}

fn event_line(line: &journal::Line) -> Line<'static> {
    let words = |words: &str| format!("{}  ", text::one_line(words, 300));
    let mut spans =
        vec![format!("{:>4} ago  ", text::short_duration(Time::now().since(line.time))).dim()];
    if let Some(event) = &line.event {
        spans.push(words(&event.name).bold());
        spans.extend(event.about.as_deref().map(|about| words(about).into()));
        spans.extend(event.reason.as_deref().map(|reason| words(reason).red()));
    } else if let Some(row) = &line.row {
        spans.push(words(&format!("→ {}", row.state_word())).dim());
    }
    spans.extend(line.fault.as_deref().map(|fault| words(fault).red()));
    spans.into()
}
