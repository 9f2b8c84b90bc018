use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

use super::actions::{Action, Deed};
use super::call;
use super::model::{Focus, Model, Page, PreviewKind, Update};
use crate::event::RequestKind;

const PAGE: isize = 10;

pub const HELP: [(&str, &str); 19] = [
    ("enter", "jump to the pane"),
    ("↑ ↓ k j", "select"),
    ("g G", "first, last"),
    ("y n 1-9", "answer its request"),
    ("t", "answer in words"),
    ("v", "view the whole call"),
    ("a", "allow last block"),
    ("d", "its turn's diff"),
    ("u", "undo its turn"),
    ("i", "interrupt its turn"),
    ("r", "resume it"),
    ("s", "send a message"),
    ("x", "mark as seen"),
    ("m", "mute its alerts"),
    ("/", "filter"),
    ("esc", "clear the filter"),
    ("p", "switch the preview"),
    ("?", "these keys"),
    ("q", "quit"),
];

pub fn take(model: &mut Model, event: Event) -> Option<Action> {
    let key = match event {
        Event::Key(key) if key.is_press() => key,
        Event::Paste(text) => {
            line_of(model)?.push_str(&text.replace("\r\n", "\n").replace('\r', "\n"));
            return None;
        }
        _ => return None,
    };
    model.notice = None;
    let is_control = key.modifiers.contains(KeyModifiers::CONTROL);
    match (&model.mode, key.code) {
        (Focus::List | Focus::Help | Focus::Pages(..), KeyCode::Char('c')) if is_control => {
            return Some(Action::Quit);
        }
        (Focus::List | Focus::Pages(..), _) if is_control => {}
        (Focus::List, code) => return in_list(model, code),
        (Focus::Pages(..), code) => return in_pages(model, code),
        (Focus::Filter, KeyCode::Up) => model.step(-1),
        (Focus::Filter, KeyCode::Down) => model.step(1),
        (Focus::Help, _) | (_, KeyCode::Enter) => {
            return match std::mem::take(&mut model.mode) {
                Focus::Message(_, text) | Focus::Answer(_, text) if text.trim().is_empty() => None,
                Focus::Message(session, text) => Some(Action::On(session, Deed::Send(text))),
                Focus::Answer(session, text) => Some(Action::On(session, Deed::Answer(text))),
                _ => None,
            };
        }
        (_, code) if code == KeyCode::Esc || (is_control && code == KeyCode::Char('c')) => {
            line_of(model)?.clear();
            model.mode = Focus::List;
        }
        _ => edit(line_of(model)?, key),
    }
    None
}

fn line_of(model: &mut Model) -> Option<&mut String> {
    match &mut model.mode {
        Focus::Filter => Some(&mut model.filter),
        Focus::Message(_, text) | Focus::Answer(_, text) => Some(text),
        Focus::List | Focus::Help | Focus::Pages(..) => None,
    }
}

fn edit(line: &mut String, key: KeyEvent) {
    match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
        (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => drop(line.pop()),
        (KeyCode::Char('u'), true) => line.clear(),
        (KeyCode::Char('w'), true) => {
            line.truncate(line.trim_end().rfind(' ').map_or(0, |space| space + 1));
        }
        (KeyCode::Char(letter), false) => line.push(letter),
        _ => {}
    }
}

fn in_list(model: &mut Model, code: KeyCode) -> Option<Action> {
    match code {
        KeyCode::Up | KeyCode::Char('k') => model.step(-1),
        KeyCode::Down | KeyCode::Char('j') => model.step(1),
        KeyCode::PageUp => model.step(-PAGE),
        KeyCode::PageDown => model.step(PAGE),
        KeyCode::Home | KeyCode::Char('g') => {
            model.chosen = None;
            model.call.forget();
        }
        KeyCode::End | KeyCode::Char('G') => model.step(isize::MAX),
        KeyCode::Char('/') => model.mode = Focus::Filter,
        KeyCode::Char('?') => model.mode = Focus::Help,
        KeyCode::Char('s') if model.selected()?.row.state().is_dialog() => {
            let why = "A dialog is open there, and would read your text as keys. Answer it first.";
            return refuse(model, why);
        }
        KeyCode::Char(key @ ('y' | 'n' | 't' | 'a' | 'v' | '1'..='9')) => {
            return decide(model, key);
        }
        KeyCode::Char('s') => {
            model.mode = Focus::Message(Box::new(model.selected()?.clone()), String::new());
        }
        KeyCode::Char('p') | KeyCode::Tab => {
            model.preview_kind = match model.preview_kind {
                PreviewKind::Screen => PreviewKind::Events,
                PreviewKind::Events => PreviewKind::Off,
                PreviewKind::Off => PreviewKind::Screen,
            };
        }
        KeyCode::Esc if !model.filter.is_empty() || !model.is_popup => model.filter.clear(),
        KeyCode::Esc | KeyCode::Char('q') => return Some(Action::Quit),
        _ => return Some(Action::On(model.selected()?.clone().into(), deed_of(code)?)),
    }
    None
}

fn deed_of(code: KeyCode) -> Option<Deed> {
    Some(match code {
        KeyCode::Char('d') => Deed::Diff,
        KeyCode::Char('u') => Deed::ShowUndo,
        KeyCode::Char('i') => Deed::Interrupt,
        KeyCode::Char('r') => Deed::Resume,
        KeyCode::Char('m') => Deed::Mute,
        KeyCode::Char('x') => Deed::MarkSeen,
        KeyCode::Enter => Deed::Jump,
        _ => return None,
    })
}

fn refuse(model: &mut Model, why: &str) -> Option<Action> {
    model.update(Update::Notice(Err(why.to_owned())));
    None
}

fn in_pages(model: &mut Model, code: KeyCode) -> Option<Action> {
    let Focus::Pages(session, top, page) = &mut model.mode else { return None };
    if let (Page::Undo(_, token), KeyCode::Char(key @ ('y' | 'n'))) = (&*page, code) {
        let action = (key == 'y').then(|| Action::On(session.clone(), Deed::Undo(token.clone())));
        model.mode = Focus::List;
        return action;
    }
    match code {
        KeyCode::Up | KeyCode::Char('k') => *top = top.saturating_sub(1),
        KeyCode::Down | KeyCode::Char('j') => *top = top.saturating_add(1),
        KeyCode::PageUp | KeyCode::Char('b') => *top = top.saturating_add_signed(-PAGE),
        KeyCode::PageDown | KeyCode::Char(' ') => *top = top.saturating_add_signed(PAGE),
        KeyCode::Home | KeyCode::Char('g') => *top = 0,
        KeyCode::End | KeyCode::Char('G') => *top = usize::MAX,
        KeyCode::Esc | KeyCode::Char('q' | 'v' | 'd') => model.mode = Focus::List,
        KeyCode::Char(key @ ('y' | 'n' | 't' | 'a' | '1'..='9')) if *page == Page::Call => {
            return decide(model, key);
        }
        _ => {}
    }
    None
}

/// A key that acts on the call in view. One that would approve what is not all in view shows it
/// instead.
fn decide(model: &mut Model, key: char) -> Option<Action> {
    let session = Box::new(model.in_focus()?.clone());
    let (request, letter) = (session.row.request.as_ref(), key.to_string());
    let words = match (key, request) {
        _ if call::id_of(&session).is_none() && session.row.state().is_dialog() => {
            return refuse(model, "Tenter does not know what this dialog asks. Enter jumps to it.");
        }
        ('a', Some(_)) => return refuse(model, "Answer its request first."),
        ('a' | 'v', _) if call::id_of(&session).is_none() => {
            return refuse(model, "No call was blocked in this turn.");
        }
        ('a' | 'v', _) => "",
        (_, None) => return refuse(model, "This session is not waiting for an answer."),
        ('y' | 'n', Some(request)) if request.kind == RequestKind::Question => {
            let word = if key == 'y' { "yes" } else { "no" };
            if !request.options.iter().any(|label| label.eq_ignore_ascii_case(word)) {
                return refuse(model, "Press an option's number, or t to type an answer.");
            }
            word
        }
        _ => &letter,
    };
    if key != 'v' && !model.call.is_steady() {
        return refuse(model, "The request has just changed. Look at it, and press the key again.");
    }
    if key == 'v' || (key != 'n' && !model.call.is_read) {
        if matches!(model.mode, Focus::Pages(..)) {
            let why = "There is more of it below. Space scrolls, and G goes to the end.";
            return refuse(model, why);
        }
        model.mode = Focus::Pages(session, 0, Page::Call);
        return None;
    }
    if key == 't' {
        model.mode = Focus::Answer(session, String::new());
        return None;
    }
    model.mode = Focus::List;
    model.chosen = None;
    Some(Action::On(session, if key == 'a' { Deed::Allow } else { Deed::Answer(words.to_owned()) }))
}
