//! Divides the screen, and draws all but the sessions' own lines.

use itertools::Itertools;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Padding, Paragraph, Wrap};
use textwrap::WordSplitter;

use super::footer::footer;
use super::keys::HELP;
use super::list::{self, clean, colour_of};
use super::model::{Focus, Model, Page, PreviewKind};
use super::{call, diff, turns};
use crate::event::{State, Time};
use crate::service::hosts::Health;
use crate::service::sessions::SessionInfo;
use crate::text;

/// From this width the preview stands beside the list, and under this one there is none.
const SIDE_BY_SIDE: u16 = 180;
const PREVIEW_WIDTH: u16 = 50;
const PREVIEW_HEIGHT: u16 = 7;
const ANY_WIDTH: usize = 300;
/// A border and its padding, on both sides.
const FRAME_WIDTH: u16 = 4;

pub fn board(frame: &mut Frame, model: &mut Model, now: Time) {
    let width = frame.area().width;
    let mut call = std::mem::take(&mut model.call);
    call.follow(model.in_focus());
    model.call = call;
    let (header, footer) = (header(model, width.into()), footer(model, width.into()));
    let [above, below] = [&header, &footer].map(|lines| Constraint::Length(height_of(lines)));
    let [top, body, bottom] =
        Layout::vertical([above, Constraint::Fill(1), below]).areas(frame.area());
    frame.render_widget(Paragraph::new(header), top);
    frame.render_widget(Paragraph::new(footer), bottom);
    model.shows_preview = false;
    if model.mode == Focus::Help {
        let [keys, signs] = help();
        // Side by side, they fit a terminal of 24 rows.
        let layout = if body.width >= 2 * HELP_WIDTH {
            Layout::horizontal([HELP_WIDTH; 2])
        } else {
            let rows = u16::try_from(keys.len() + 1).unwrap_or(u16::MAX);
            Layout::vertical([Constraint::Length(rows), Constraint::Fill(1)])
        };
        let [first, second] = layout.areas(body);
        frame.render_widget(Paragraph::new(keys), first);
        frame.render_widget(Paragraph::new(signs), second);
    } else if let Focus::Pages(session, top, shown) = &mut model.mode {
        let width = body.width.saturating_sub(FRAME_WIDTH).into();
        if let Page::Diff(patch) | Page::Undo(patch, _) = shown {
            page(frame, session, patch.lines(width), top, body);
        } else {
            model.call.is_read |= page(frame, session, model.call.lines(session, width), top, body);
        }
    } else if model.selected().is_none() {
        let words = Paragraph::new(nothing(model)).wrap(Wrap { trim: false });
        frame.render_widget(words, body.inner(Margin::new(1, 0)));
    } else {
        sessions(frame, model, body, now);
    }
}

/// Shows `lines` from `top` on. Returns whether the last is in view.
fn page(
    frame: &mut Frame,
    session: &SessionInfo,
    lines: &[Line<'static>],
    top: &mut usize,
    area: Rect,
) -> bool {
    let block = framed(session, "", area.width);
    let room = usize::from(block.inner(area).height);
    *top = (*top).min(lines.len().saturating_sub(room));
    let (end, all) = (lines.len().min(*top + room), lines.len());
    let block =
        block.title(Line::from(format!(" lines {} to {end} of {all} ", *top + 1)).right_aligned());
    frame.render_widget(Paragraph::new(lines[*top..end].to_vec()).block(block), area);
    end == all && room > 0
}

fn height_of(lines: &[Line]) -> u16 {
    u16::try_from(lines.len()).unwrap_or(u16::MAX)
}

fn sessions(frame: &mut Frame, model: &mut Model, body: Rect, now: Time) {
    let is_wanted = model.preview_kind != PreviewKind::Off && body.width >= PREVIEW_WIDTH;
    let is_beside = is_wanted && body.width >= SIDE_BY_SIDE;
    let mut area = Rect { width: if is_beside { body.width / 2 } else { body.width }, ..body };
    let (listed, selected) = model.listed();
    let list::List { heading, mut items } =
        list::lay_out(&listed, selected, area.width.into(), now);
    // Cards are easier to tell apart with a gap, where that hides none.
    let spaced: usize = items.iter().map(|card| card.len() + 1).sum();
    let least = if is_wanted { body.height / 5 * 3 } else { body.height };
    if heading.is_none() && spaced <= usize::from(least) {
        items.iter_mut().rev().skip(1).for_each(|card| card.push(Line::default()));
    }
    let start: usize = items[..selected].iter().map(Vec::len).sum();
    let (end, lines) =
        (start + items[selected].len(), items.into_iter().flatten().collect::<Vec<_>>());
    let mut preview_area =
        is_beside.then_some(Rect { x: area.right(), width: body.width - area.width, ..body });
    // The list comes first: the preview gets what it leaves, and no less than two fifths.
    let needed = height_of(&lines).saturating_add(u16::from(heading.is_some()) + 1);
    let spare = body.height.saturating_sub(needed).max(body.height / 5 * 2);
    if is_wanted && !is_beside && spare >= PREVIEW_HEIGHT {
        area.height -= spare;
        preview_area = Some(Rect { y: area.bottom(), height: spare, ..body });
    }
    if let Some(area) = preview_area {
        preview(frame, model, &listed[selected].clone(), area, now);
    }
    let room = usize::from(area.height).saturating_sub(usize::from(heading.is_some()));
    model.shows_preview = preview_area.is_some();
    model.scroll =
        model.scroll.min(lines.len().saturating_sub(room)).max(end.saturating_sub(room)).min(start);
    let shown = heading.into_iter().chain(lines.into_iter().skip(model.scroll).take(room));
    frame.render_widget(Paragraph::new(shown.collect::<Vec<_>>()), area);
}

fn framed(session: &SessionInfo, kind: &'static str, width: u16) -> Block<'static> {
    let row = &session.row;
    let names = [Some(session.project()), row.agent.clone(), row.pane.clone()];
    let title = names.into_iter().flatten().join(" · ");
    let title = format!(" {} ", clean(&title, usize::from(width).saturating_sub(kind.len() + 6)));
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(Style::new().dim())
        .padding(Padding::horizontal(1))
        .title(title.not_dim())
        .title(Line::from(kind).right_aligned())
        .title_bottom(Line::from(format!(" {} ", clean(&row.id, 12))).right_aligned())
}

fn preview(frame: &mut Frame, model: &mut Model, session: &SessionInfo, area: Rect, now: Time) {
    let row = &session.row;
    let fetched =
        model.preview.as_ref().filter(|preview| preview.id == row.id && !session.is_remote());
    let has_request =
        row.request.is_some() && !session.stale && model.preview_kind != PreviewKind::Events;
    let kind = match fetched.map(|preview| preview.kind) {
        _ if has_request => " request ",
        Some(PreviewKind::Screen) => " screen ",
        Some(_) => " last events ",
        None => "",
    };
    let block = framed(session, kind, area.width);
    let inner = block.inner(area);
    let (height, mut lines) = (usize::from(inner.height), Vec::new());
    let is_in_focus = call::id_of(session).is_some()
        && call::id_of(session) == model.in_focus().and_then(call::id_of);
    if is_in_focus && (has_request || row.request.is_none()) {
        let call = model.call.lines(session, inner.width.into());
        let is_whole = call.len() <= height;
        lines.extend(call.iter().take(if is_whole { height } else { height - 1 }).cloned());
        lines.extend((!is_whole).then(|| {
            format!("… {} more lines; v shows all", call.len() + 1 - height).reversed().into()
        }));
        model.call.is_read |= is_whole;
    }
    if !has_request {
        let why_unguarded = fetched.and_then(|preview| preview.why_unguarded.as_deref());
        lines.extend(notes(session, why_unguarded, inner.width.into(), now));
    }
    let missed = fetched.map(|preview| &preview.turns[..]).unwrap_or_default();
    // The screen says best what a turn that still runs is doing.
    let room = height.saturating_sub(lines.len());
    let is_under_way = row.state().is_running() || (row.state().is_dialog() && !has_request);
    let room = if is_under_way { room / 2 } else { room };
    lines.extend(turns::lines(missed, inner.width.into(), room, now));
    if !has_request {
        let content = fetched.map(|preview| &preview.lines[..]).unwrap_or_default();
        let room = height.saturating_sub(lines.len());
        lines.extend(content.iter().tail(room).cloned());
    }
    frame.render_widget(Paragraph::new(lines).block(block), area);
}

/// What the flags in the list stand for, and all that is known of a session on another machine.
fn notes(
    session: &SessionInfo,
    why_unguarded: Option<&str>,
    width: usize,
    now: Time,
) -> Vec<Line<'static>> {
    let (row, mut lines) = (&session.row, Vec::new());
    let mut warn = |words: &str| lines.extend(wrapped(words, width, Style::new().magenta()));
    if let Some(why) = row.unguarded.as_ref().filter(|_| why_unguarded.is_none()) {
        warn(&format!("Unguarded: {why}"));
    } else if row.is_unguarded() {
        let why = why_unguarded.unwrap_or("none has arrived; `tenter doctor` says why");
        warn(&format!("Hooks are not active: {why}"));
    }
    if session.details().off {
        warn("Tenter is off in this session; `tenter on` switches it on.");
    } else if row.has_no_gate() {
        warn("No gate covers this session; `tenter list` in its folder says why.");
    }
    if let Some(changes) = &session.details().changes {
        let (totals, names) = (diff::totals(changes), changes.names.join(", "));
        let more = if changes.files > changes.names.len() { ", …" } else { "" };
        let words = format!("Its turn changed {totals}: {names}{more}");
        lines.extend(wrapped(&words, width, Style::new().cyan()));
    }
    let mut note =
        |words: &str, style| lines.push(Line::styled(format!(" {}", clean(words, width)), style));
    for callback in session.details().callbacks.iter().take(3) {
        note(&format!("↻ {}: {}", callback.when(now), callback.message), Style::new().blue());
    }
    if session.is_remote() {
        note(&format!("{}:{}", row.host, row.cwd), Style::new().dim());
        lines.extend(wrapped(&row.detail, width, Style::new()));
    }
    lines
}

/// At most four lines, each with a space before it.
pub fn wrapped(words: &str, width: usize, style: Style) -> Vec<Line<'static>> {
    let options = textwrap::Options::new(width.saturating_sub(1)).break_words(false);
    let words = text::one_line(words, ANY_WIDTH);
    let lines = textwrap::wrap(&words, options.word_splitter(WordSplitter::NoHyphenation));
    lines
        .iter()
        .take(4)
        .map(|it| Line::styled(text::fit(&format!(" {it}"), width), style))
        .collect()
}

fn header(model: &Model, width: usize) -> Vec<Line<'static>> {
    let current = || {
        model.overview.sessions.iter().filter(|session| !session.stale).map(|session| &session.row)
    };
    let waiting = current().filter(|row| row.needs_user()).count();
    let working = current().filter(|row| row.state().is_running()).count();
    let idle = current().filter(|row| row.state().is_idle() && !row.needs_user()).count();
    let mut spans = vec![" Tenter".bold()];
    let need_you = if waiting == 1 { "needs you" } else { "need you" };
    for (count, words, style) in [
        (waiting, need_you, colour_of(State::Permission).bold()),
        (working, "working", colour_of(State::Working)),
        (idle, "idle", Style::new().dim()),
    ] {
        let span = Span::styled(format!("  {count} {words}"), style);
        if count > 0 && spans.iter().chain([&span]).map(Span::width).sum::<usize>() <= width {
            spans.push(span);
        }
    }
    let mut lines = vec![Line::from(spans)];
    for (host, health) in &model.overview.hosts {
        let (words, style) = match health {
            Health::Up => continue,
            Health::Connecting => (format!("{host}: connecting…"), Style::new().dim()),
            Health::Down(why) => (format!("{host} is stale, retrying: {why}"), Style::new().red()),
        };
        lines.extend(wrapped(&words, width, style));
    }
    let warnings = model.overview.warnings.iter();
    lines.extend(warnings.flat_map(|words| wrapped(words, width, Style::new().red())));
    lines.push(Line::default());
    lines
}

const HELP_WIDTH: u16 = 34;

/// The keys, and the signs.
fn help() -> [Vec<Line<'static>>; 2] {
    const SIGNS: [(&str, &str); 5] = [
        ("●", "not seen yet"),
        ("unguarded", "gates do not hold"),
        ("silent", "quiet for 10 min"),
        ("↻", "has a callback"),
        ("stale", "host out of reach"),
    ];
    let line = |(key, words): (&str, &'static str)| {
        Line::from(vec![format!(" {key:<9} ").bold(), words.into()])
    };
    [HELP.map(line).into(), SIGNS.map(line).into()]
}

fn nothing(model: &Model) -> Vec<Line<'static>> {
    if !model.overview.sessions.is_empty() {
        return vec!["No session matches the filter.".into()];
    }
    vec![
        "No sessions yet.".bold().into(),
        Line::default(),
        "Connect your agents once, then start one as usual:".into(),
        "  tenter connect".cyan().into(),
        Line::default(),
        "Or try a single launch:".into(),
        "  tenter run claude".cyan().into(),
    ]
}
