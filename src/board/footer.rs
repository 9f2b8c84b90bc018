//! The board's last lines: what is being typed, a notice, or the keys that apply.

use ratatui::style::{Style, Stylize};
use ratatui::text::Line;
use unicode_width::UnicodeWidthStr;

use super::draw::wrapped;
use super::list::{clean, fitted};
use super::model::{Focus, Model, Page};
use crate::event::RequestKind;
use crate::service::sessions::SessionInfo;
use crate::text;

/// A key, and what it does.
type Hint = (&'static str, &'static str);

const SCROLL: Hint = ("space", "scroll");
const BACK: Hint = ("esc", "back");

pub fn footer(model: &Model, width: usize) -> Vec<Line<'static>> {
    let hints = |all: &[Hint]| {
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
    let typing = |what: &str, session: &SessionInfo, text: &str| {
        let addressee = format!("{what} {} in {}", session.agent(), session.project());
        let keys = hints(&[("enter", "send"), ("esc", "cancel")]);
        [wrapped(&addressee, width, Style::new().bold()), vec![input("❯ ", text, width), keys]]
            .concat()
    };
    match (&model.mode, model.notice()) {
        (Focus::Filter, _) => vec![input("/", &model.filter, width)],
        (Focus::Message(session, text), Some(Err(words))) => {
            [wrapped(words, width, Style::new().red()), typing("To", session, text)].concat()
        }
        (Focus::Message(session, text), _) => typing("To", session, text),
        (Focus::Answer(session, text), _) => match &session.row.request {
            Some(asked) if asked.kind == RequestKind::Question => typing("Answer", session, text),
            _ => typing("Decline, and tell", session, text),
        },
        (Focus::Pages(session, _, page), None) => vec![match page {
            Page::Call => hints(&[keys_for(session), &[SCROLL, BACK]].concat()),
            Page::Diff(_) => hints(&[SCROLL, BACK]),
            Page::Undo(..) => hints(&[("y", "undo"), SCROLL, ("n", "leave it")]),
        }],
        (Focus::Help, _) => vec![hints(&[("any key", "back")])],
        (_, Some(Ok(words))) => wrapped(words, width, Style::new().green()),
        (_, Some(Err(words))) => wrapped(words, width, Style::new().red()),
        _ if !model.filter.is_empty() => {
            let (shown, all) = (model.listed().0.len(), model.overview.sessions.len());
            let filter = format!(" /{}", clean(&model.filter, width / 2)).bold();
            let count = format!("  {shown} of {all}, esc clears").dim();
            vec![fitted(vec![filter, count], width).into()]
        }
        _ if model.overview.sessions.is_empty() => vec![hints(&[("q", "quit"), ("?", "keys")])],
        _ => {
            let session = model.selected();
            let own = session.filter(|_| model.call.is_steady()).map(keys_for);
            let mut all = own.unwrap_or_default().to_vec();
            if session.is_some_and(|session| session.details().changes.is_some()) {
                all.extend([("d", "diff"), ("u", "undo")]);
            }
            all.push(("enter", "jump"));
            if session.is_none_or(|session| !session.row.state().is_dialog()) {
                all.push(("s", "send"));
            }
            all.extend([("/", "filter"), ("m", "mute"), ("p", "preview"), ("q", "quit")]);
            all.push(("?", "keys"));
            vec![hints(&all)]
        }
    }
}

/// The keys that apply to a session only as it stands now.
fn keys_for(session: &SessionInfo) -> &'static [Hint] {
    let can_allow = session.details().last_blocked.as_ref().is_some_and(|call| call.can_be_allowed);
    match &session.row.request {
        _ if session.stale => &[],
        Some(request) if request.kind != RequestKind::Question => {
            &[("y", "yes"), ("n", "no"), ("t", "no, with a reason")]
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
