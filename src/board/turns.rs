//! The turns that the user has missed, for the preview.

use ratatui::style::{Style, Stylize};
use ratatui::text::Line;

use super::draw::wrapped;
use super::list::{clean, fitted};
use crate::event::Time;
use crate::service::history::turns::{End, PastTurn};
use crate::text::{count, listed, short_duration};

/// The latest that fit into `height`, oldest first.
pub fn lines(turns: &[PastTurn], width: usize, height: usize, now: Time) -> Vec<Line<'static>> {
    let mut lines: Vec<Line> = Vec::new();
    for (place, turn) in turns.iter().enumerate().rev() {
        let own = of_turn(turn, lines.is_empty(), width, now);
        if lines.is_empty() || lines.len() + own.len() + usize::from(place > 0) <= height {
            lines.splice(..0, own);
        } else {
            let earlier = count(place + 1, "earlier turn");
            let more = format!(" … and {earlier}; `tenter history --turns` has all");
            lines.splice(..0, (lines.len() < height).then(|| clean(&more, width).dim().into()));
            break;
        }
    }
    lines.extend((!lines.is_empty()).then(|| "─".repeat(width).dim().into()));
    lines.truncate(height);
    lines
}

fn of_turn(turn: &PastTurn, is_last: bool, width: usize, now: Time) -> Vec<Line<'static>> {
    let age = format!("  {} ago", short_duration(now.since(turn.first)));
    let prompt = vec!["❯ ".blue().bold(), clean(&turn.prompt, width).bold()];
    let asked = fitted(prompt, width.saturating_sub(age.len()));
    let mut lines = vec![Line::from([asked, vec![age.dim()]].concat())];
    let mut add = |label: &str, words: &str, style: Style, limit| {
        let all = wrapped(&format!("{label}{words}"), width.saturating_sub(1), style)
            .into_iter()
            .take(if words.is_empty() { 0 } else { limit });
        lines.extend(all.map(|line| Line::styled(format!(" {line}"), style)));
    };
    add("Changed ", &listed(turn.short_files(), 4), Style::new().cyan(), 1);
    add("Blocked: ", &listed(&turn.blocked, 2), Style::new().red(), 1);
    let reason = turn.verdict_reason.as_deref().unwrap_or("-");
    match turn.end {
        End::GaveUp => add("A gate still fails: ", reason, Style::new().red(), 1),
        End::Interrupted => add("", "It was interrupted.", Style::new().yellow(), 1),
        _ => {}
    }
    let style = if turn.end == End::Error { Style::new().red() } else { Style::new() };
    add("", turn.message.as_deref().unwrap_or_default(), style, if is_last { 4 } else { 1 });
    lines
}
