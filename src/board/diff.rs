//! What a session's last turn changed.

use ratatui::style::Style;
use ratatui::text::Line;

use super::call::broken;
use crate::store::TurnChanges;
use crate::text::count;

/// Such as `3 files +12 -4`.
pub fn totals(changes: &TurnChanges) -> String {
    format!("{} +{} -{}", count(changes.files, "file"), changes.added, changes.removed)
}

/// A patch on the whole screen.
#[derive(PartialEq)]
pub struct Patch {
    text: String,
    /// It is no patch, so no line stands out.
    is_plain: bool,
    /// With the width that they were made for.
    lines: Option<(usize, Vec<Line<'static>>)>,
}

impl Patch {
    pub fn new(text: String, is_plain: bool) -> Self {
        Self { text, is_plain, lines: None }
    }

    pub fn lines(&mut self, width: usize) -> &[Line<'static>] {
        let style = |line: &str| match line.chars().next() {
            _ if self.is_plain => Style::new(),
            _ if line.starts_with("diff ") => Style::new().bold(),
            Some('+') => Style::new().green(),
            Some('-') => Style::new().red(),
            Some(' ') => Style::new(),
            _ if line.starts_with("note:") => Style::new().yellow(),
            _ => Style::new().dim(),
        };
        self.lines.take_if(|(made_for, _)| *made_for != width);
        &self.lines.get_or_insert_with(|| (width, broken(&self.text, width, style))).1
    }
}
