//! What each key means.

use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

use super::actions::Action;
use super::model::{Focus, Model, PreviewKind};

const PAGE: isize = 10;

pub const HELP: [(&str, &str); 11] = [
    ("enter", "jump to the pane"),
    ("↑ ↓ k j", "select"),
    ("g G", "first, last"),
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
    model.dismiss_notice();
    let is_control = key.modifiers.contains(KeyModifiers::CONTROL);
    match (&model.mode, key.code) {
        (Focus::List | Focus::Help, KeyCode::Char('c')) if is_control => return Some(Action::Quit),
        (Focus::List, code) if !is_control => return in_list(model, code),
        (Focus::List, _) => {}
        (Focus::Filter, KeyCode::Up) => model.step(-1),
        (Focus::Filter, KeyCode::Down) => model.step(1),
        (Focus::Help, _) | (_, KeyCode::Enter) => {
            if let Focus::Message(session, text) = std::mem::take(&mut model.mode) {
                return (!text.trim().is_empty()).then_some(Action::Send(*session, text));
            }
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
        Focus::Message(_, text) => Some(text),
        Focus::List | Focus::Help => None,
    }
}

fn edit(line: &mut String, key: KeyEvent) {
    match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
        (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => drop(line.pop()),
        (KeyCode::Char('u'), true) => line.clear(),
        (KeyCode::Char('w'), true) => line.truncate(line.trim_end().rfind(' ').map_or(0, |space| space + 1)),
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
        KeyCode::Home | KeyCode::Char('g') => model.follow_the_top(),
        KeyCode::End | KeyCode::Char('G') => model.step(isize::MAX),
        KeyCode::Char('/') => model.mode = Focus::Filter,
        KeyCode::Char('?') => model.mode = Focus::Help,
        KeyCode::Char('s') => model.mode = Focus::Message(Box::new(model.selected()?.clone()), String::new()),
        KeyCode::Char('p') | KeyCode::Tab => {
            model.preview_kind = match model.preview_kind {
                PreviewKind::Screen => PreviewKind::Events,
                PreviewKind::Events => PreviewKind::Off,
                PreviewKind::Off => PreviewKind::Screen,
            };
        }
        KeyCode::Char('m') => return Some(Action::Mute(model.selected()?.clone())),
        KeyCode::Char('x') => return Some(Action::MarkSeen(model.selected()?.clone())),
        KeyCode::Enter => return Some(Action::Jump(model.selected()?.clone())),
        KeyCode::Esc if !model.filter.is_empty() || !model.is_popup => model.filter.clear(),
        KeyCode::Esc | KeyCode::Char('q') => return Some(Action::Quit),
        _ => {}
    }
    None
}
