//! The call that the user is to decide on, whole: a session's request, else its last blocked call.

use std::time::{Duration, Instant};

use ratatui::style::{Style, Stylize};
use ratatui::text::Line;
use unicode_width::UnicodeWidthChar;

use crate::event::{RequestKind, call_text};
use crate::service::sessions::SessionInfo;
use crate::text;

/// When one request takes another's place by itself, a key that comes this soon was meant for the
/// first.
const REACTION: Duration = Duration::from_millis(600);

pub fn id_of(session: &SessionInfo) -> Option<&str> {
    let blocked = session.details().last_blocked.as_ref().map(|call| &*call.id);
    session.row.request.as_ref().map(|request| &*request.id).or(blocked).filter(|_| !session.stale)
}

/// Breaks lines at the edge, and marks where, so that no part of a command looks like a line of its
/// own.
pub fn broken(words: &str, width: usize, style: impl Fn(&str) -> Style) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    for line in text::printable(words).replace('\t', "    ").lines() {
        let (mut part, mut used) = (String::new(), 0);
        for c in line.chars() {
            if used + c.width().unwrap_or(0) >= width.max(3) {
                let spans = vec![std::mem::take(&mut part).into(), "↩".dim()];
                lines.push(Line::from(spans).style(style(line)));
                used = 0;
            }
            used += c.width().unwrap_or(0);
            part.push(c);
        }
        lines.push(Line::styled(part, style(line)));
    }
    lines
}

fn lines_of(session: &SessionInfo, width: usize) -> Vec<Line<'static>> {
    let words = |words: &str, style: Style| broken(words, width, |_| style);
    let call = |tool: Option<&serde_json::Value>| {
        let Some(tool) = tool else {
            return words("The call itself could not be kept.", Style::new().red());
        };
        let style = |line: &str| match line.chars().next().filter(|_| tool["kind"] == "edit") {
            Some('+') => Style::new().green(),
            Some('-') => Style::new().red(),
            _ if tool["command"].is_string() => Style::new().bold(),
            _ => Style::new(),
        };
        broken(&call_text(tool), width, style)
    };
    match (&session.row.request, &session.details().last_blocked) {
        (Some(request), _) => match request.kind {
            RequestKind::Permission => call(request.tool.as_deref()),
            RequestKind::Ask => {
                [words(&request.text, Style::new().yellow()), call(request.tool.as_deref())]
                    .concat()
            }
            RequestKind::Question => {
                let option = |(label, number)| words(&format!("{number}. {label}"), Style::new());
                let options = request.options.iter().zip(1..).flat_map(option);
                words(&request.text, Style::new().bold()).into_iter().chain(options).collect()
            }
        },
        (None, Some(blocked)) => {
            let way = if blocked.can_be_allowed {
                "`a` lets this call through once"
            } else {
                &blocked.way_through
            };
            let reason = words(&format!("Blocked: {}", blocked.reason), Style::new().red());
            [reason, call(blocked.tool.as_deref()), words(way, Style::new().dim())].concat()
        }
        (None, None) => Vec::new(),
    }
}

/// What the user has been shown, so that no key approves anything else.
#[derive(Default)]
pub struct ShownCall {
    id: Option<String>,
    /// With the width that they were made for.
    lines: Option<(usize, Vec<Line<'static>>)>,
    /// Its last line has been on the screen.
    pub is_read: bool,
    last_drawn: Option<Instant>,
    replaced: Option<Instant>,
}

impl ShownCall {
    /// To be called for each frame, with the selected session.
    pub fn follow(&mut self, session: Option<&SessionInfo>) {
        let id = session.and_then(id_of);
        if id != self.id.as_deref() {
            let is_sudden = self.id.is_some()
                || self.last_drawn.is_some_and(|drawn| drawn.elapsed() < REACTION);
            let last_drawn = self.id.is_some().then(Instant::now);
            let (id, replaced) = (id.map(str::to_owned), is_sudden.then(Instant::now));
            *self = Self { id, last_drawn, replaced, ..Self::default() };
        }
    }

    /// The user has chosen another session, so what shows next is no surprise.
    pub fn forget(&mut self) {
        *self = Self::default();
    }

    pub fn is_steady(&self) -> bool {
        self.replaced.is_none_or(|replaced| replaced.elapsed() >= REACTION)
    }

    pub fn lines(&mut self, session: &SessionInfo, width: usize) -> &[Line<'static>] {
        self.lines.take_if(|(made_for, _)| *made_for != width);
        &self.lines.get_or_insert_with(|| (width, lines_of(session, width))).1
    }
}
