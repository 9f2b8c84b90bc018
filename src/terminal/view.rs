//! One look at a terminal.

use serde::{Deserialize, Serialize};

use super::emulator::Emulator;

/// A screen as the bytes that would draw it, cursor and modes included.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct View {
    pub rows: u16,
    pub columns: u16,
    pub drawing: String,
}

/// How an agent sets a placeholder or a suggestion off from what the user has typed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HintStyle {
    Faint,
    Italic,
    /// Another colour than that of a cursor which is drawn as an underline.
    Colour,
}

impl View {
    pub fn of(screen: &vt100::Screen) -> Self {
        let (rows, columns) = screen.size();
        let drawing = screen.state_formatted();
        Self { rows: rows.into(), columns: columns.into(), drawing }
    }

    /// What [`Self::from_tmux`] expects before a capture of the pane.
    pub const TMUX_FORMAT: &str = "#{pane_height} #{pane_width} #{cursor_y} #{cursor_x}";

    pub fn from_tmux(printed: &str) -> Option<Self> {
        let mut lines = printed.lines();
        let numbers: Vec<u16> =
            lines.next()?.split(' ').filter_map(|word| word.parse().ok()).collect();
        let [rows, columns, row, column] = numbers[..] else { return None };
        let move_to = |row: u16, column: u16| format!("\x1b[{};{}H", row + 1, column + 1);
        // Each line is placed and none wraps, so a character of disputed width shifts no other
        // line.
        let place = |(line, row)| move_to(row, 0) + line + &move_to(row + 1, 0) + "\x1b[K";
        let drawing = lines.zip(0..).map(place).collect::<String>() + &move_to(row, column);
        Some(Self { rows: rows.saturating_add(1), columns, drawing })
    }

    pub fn emulate(&self) -> Emulator {
        let mut emulator = Emulator::new(self.rows, self.columns);
        emulator.feed(self.drawing.as_bytes());
        emulator
    }

    /// What would draw each of these rows from its start, and how many of its cells are inverted.
    pub fn first_rows(&self, count: usize) -> Vec<(String, usize)> {
        let emulator = self.emulate();
        let screen = emulator.cells();
        let inverted = |row| {
            let cells = (0..self.columns).filter_map(|at| screen.cell(row, at));
            cells.filter(|cell| cell.inverse()).count()
        };
        screen.rows_formatted(0, self.columns).zip((0..).map(inverted)).take(count).collect()
    }

    /// The text, without a placeholder or a suggestion: text that is set off, from the cursor to
    /// the end of its line.
    pub fn text_without_hint(&self, styles: &[HintStyle]) -> String {
        let emulator = self.emulate();
        let screen = emulator.cells();
        let (row, column) = screen.cursor_position();
        let rest = (column..self.columns).filter_map(|at| Some((at, screen.cell(row, at)?)));
        let mut written = rest.filter(|(_, cell)| !cell.contents().trim().is_empty());
        // An agent that draws its own cursor inverts or underlines the hint's first letter.
        let is_own_cursor =
            |at, cell: &vt100::Cell| at == column && (cell.inverse() || cell.underline());
        let plain =
            screen.cell(row, column).filter(|cell| cell.underline()).map(vt100::Cell::fgcolor);
        let set_off = |cell: &vt100::Cell| {
            styles.iter().any(|style| match style {
                HintStyle::Faint => cell.dim(),
                HintStyle::Italic => cell.italic(),
                HintStyle::Colour => plain.is_some_and(|plain| plain != cell.fgcolor()),
            })
        };
        let is_hint = written.clone().any(|(_, cell)| set_off(cell))
            && written.all(|(at, cell)| set_off(cell) || is_own_cursor(at, cell));
        let mut lines: Vec<String> = screen.rows(0, self.columns).collect();
        if let Some(line) = lines.get_mut(usize::from(row)).filter(|_| is_hint) {
            *line = screen.rows(0, column).nth(usize::from(row)).unwrap_or_default();
        }
        lines.join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(cursor: u16, line: &str) -> String {
        read_with(&[HintStyle::Faint, HintStyle::Italic, HintStyle::Colour], cursor, line)
    }

    fn read_with(styles: &[HintStyle], cursor: u16, line: &str) -> String {
        let view =
            View::from_tmux(&format!("2 20 1 {cursor}\n\x1b[2mabove\x1b[0m\n{line}\n")).unwrap();
        view.text_without_hint(styles).trim_end().to_owned()
    }

    #[test]
    fn only_text_that_is_set_off_after_the_cursor_is_a_hint() {
        assert_eq!(read(2, "> \x1b[2mTry this"), "above\n>");
        assert_eq!(read(2, "> \x1b[7mT\x1b[0;2mry this"), "above\n>");
        assert_eq!(read(2, "> \x1b[3mTry this"), "above\n>");
        assert_eq!(read(2, "> \x1b[4mT\x1b[0;38;5;103mry this"), "above\n>");
        assert_eq!(read(2, "> \x1b[4mt\x1b[0myped \x1b[35m@file"), "above\n> typed @file");
        assert_eq!(read(2, "> typed"), "above\n> typed");
        assert_eq!(read(2, "> \x1b[7mx"), "above\n> x");
        assert_eq!(read(10, "> \x1b[2m[pasted]"), "above\n> [pasted]");
        for line in ["> \x1b[3mTry this", "> \x1b[4mT\x1b[0;38;5;103mry this"] {
            assert_eq!(read_with(&[HintStyle::Faint], 2, line), "above\n> Try this");
        }
    }
}
