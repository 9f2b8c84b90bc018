//! The board's last lines: what is being typed, a notice, or the keys that apply.

use ratatui::style::{Style, Stylize};
use ratatui::text::Line;
use unicode_width::UnicodeWidthStr;

use super::draw::wrapped;
use super::list::{clean, fitted};
use super::model::{Focus, Model};
use crate::event::RequestKind;
use crate::service::sessions::SessionInfo;
use crate::text;

pub fn footer(model: &Model, width: usize) -> Vec<Line<'static>> {
    let hints = |all: &[(&'static str, &'static str)]| {
        // The last hint always shows, and of the others as many as fit.
        let mut kept = all.to_vec();
        while kept.len() > 1
            && kept.iter().map(|(key, words)| key.width() + words.len() + 3).sum::<usize>() > width
        {
            kept.remove(kept.len() - 2);
        }
        kept.into_iter()
            .flat_map(|(key, words)| [format!(" {key} ").bold(), format!("{words} ").dim()])
            .collect()
    };
    match (&model.mode, model.notice()) {
        (Focus::Filter, _) => vec![input("/", &model.filter, width)],
        (Focus::Message(session, text), notice) => {
            let failure = notice.and_then(|notice| notice.as_ref().err());
            let mut lines =
                failure.map(|words| wrapped(words, width, Style::new().red())).unwrap_or_default();
            let addressee = format!("To {} in {}", session.agent(), session.project());
            lines.extend(wrapped(&addressee, width, Style::new().bold()));
            lines
                .extend([input("❯ ", text, width), hints(&[("enter", "send"), ("esc", "cancel")])]);
            lines
        }
        (Focus::Answer(session, text), _) => {
            let is_question = session
                .row
                .request
                .as_ref()
                .is_some_and(|request| request.kind == RequestKind::Question);
            let what = if is_question { "Answer" } else { "Decline, and tell" };
            let mut lines = wrapped(
                &format!("{what} {} in {}", session.agent(), session.project()),
                width,
                Style::new().bold(),
            );
            lines
                .extend([input("❯ ", text, width), hints(&[("enter", "send"), ("esc", "cancel")])]);
            lines
        }
        (Focus::Call(session, _), None) => {
            vec![hints(&[keys_for(session), &[("space", "scroll"), ("esc", "back")]].concat())]
        }
        (Focus::Diff(..), None) => vec![hints(&[("space", "scroll"), ("esc", "back")])],
        (Focus::Undo(..), None) => {
            vec![hints(&[("y", "undo"), ("space", "scroll"), ("n", "leave it")])]
        }
        (Focus::Help, _) => vec![hints(&[("any key", "back")])],
        (_, Some(Ok(words))) => wrapped(words, width, Style::new().green()),
        (_, Some(Err(words))) => wrapped(words, width, Style::new().red()),
        _ if !model.filter.is_empty() => {
            let (shown, all) = (model.listed().0.len(), model.overview.sessions.len());
            let filter = format!(" /{}", clean(&model.filter, width / 2)).bold();
            vec![
                fitted(vec![filter, format!("  {shown} of {all}, esc clears").dim()], width).into(),
            ]
        }
        _ if model.overview.sessions.is_empty() => vec![hints(&[("q", "quit"), ("?", "keys")])],
        _ => {
            let session = model.selected();
            let own = session.filter(|_| model.call.is_steady()).map(keys_for).unwrap_or_default();
            let takes_text = session.is_none_or(|session| !session.row.state().is_dialog());
            let (jump, send) = (("enter", "jump"), takes_text.then_some(("s", "send")));
            let others =
                [("/", "filter"), ("m", "mute"), ("p", "preview"), ("q", "quit"), ("?", "keys")];
            let diff = session
                .and_then(|session| session.details().changes.as_ref())
                .map(|_| [("d", "diff"), ("u", "undo")]);
            vec![hints(
                &own.iter()
                    .copied()
                    .chain(diff.into_iter().flatten())
                    .chain([jump])
                    .chain(send)
                    .chain(others)
                    .collect::<Vec<_>>(),
            )]
        }
    }
}

/// The keys that apply to a session only as it stands now.
fn keys_for(session: &SessionInfo) -> &'static [(&'static str, &'static str)] {
    let can_allow = session.details().last_blocked.as_ref().is_some_and(|call| call.can_be_allowed);
    match &session.row.request {
        _ if session.stale => &[],
        Some(request) if request.kind != RequestKind::Question => {
            &[("y", "yes"), ("n", "no"), ("t", "no, and why")]
        }
        Some(request) if request.options.is_empty() => &[("t", "type an answer")],
        Some(_) => &[("1-9", "choose"), ("t", "type")],
        None if session.row.state().is_over() => &[("r", "resume")],
        None if can_allow => &[("a", "allow")],
        None if session.row.state().is_running() => &[("i", "interrupt")],
        None => &[],
    }
}

/// A line that is being typed: its end, if it is too long, and a cursor.
fn input(label: &'static str, typed: &str, width: usize) -> Line<'static> {
    let backwards: String =
        text::printable(typed).replace(['\n', '\t'], "↵").chars().rev().collect();
    let end: String =
        text::fit(&backwards, width.saturating_sub(label.width() + 2)).chars().rev().collect();
    Line::from(vec![" ".into(), label.blue().bold(), end.into(), " ".reversed()])
}
