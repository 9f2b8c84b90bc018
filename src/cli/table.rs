//! Columns, whose last one gives way where the terminal is too narrow.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::out::{self, DIM, PLAIN, paint};
use crate::os::tty;
use crate::text;

/// With less room, the last cell gets a line of its own.
const LEAST_ROOM: usize = 12;

pub type Cell = (Style, String);

/// A line for each row. A last cell that would pass `limit` is cut.
fn lay_out(rows: impl IntoIterator<Item = Vec<Cell>>, limit: usize) -> Vec<String> {
    let rows: Vec<Vec<Cell>> = rows.into_iter().collect();
    let width = |column: usize| {
        let cells = rows.iter().filter_map(|row| row.get(column));
        cells.map(|(_, text)| text::printable(text).width()).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let render = |row: &Vec<Cell>| {
        let Some(last) = row.iter().rposition(|(_, text)| !text.is_empty()) else {
            return String::new();
        };
        let (mut line, mut room) = (String::new(), limit);
        for ((style, text), width) in row[..last].iter().zip(&widths).filter(|it| *it.1 > 0) {
            line += &paint(*style, text);
            line += &" ".repeat(width - text::printable(text).width() + 2);
            room = room.saturating_sub(width + 2);
        }
        let (style, text) = &row[last];
        if text.width() <= room {
            line + &paint(*style, text)
        } else if room >= LEAST_ROOM {
            line + &paint(*style, text::fit(text, room))
        } else {
            let own = text::fit(text, limit.saturating_sub(2).max(LEAST_ROOM));
            format!("{}\n  {}", line.trim_end(), paint(*style, own))
        }
    };
    rows.iter().map(render).collect()
}

/// With every cell whole.
pub fn columns(rows: impl IntoIterator<Item = Vec<Cell>>) -> Vec<String> {
    lay_out(rows, usize::MAX)
}

/// For rows whose last cell can be cut, to be printed `indent` columns from the left.
pub fn cut_columns(indent: usize, rows: impl IntoIterator<Item = Vec<Cell>>) -> Vec<String> {
    lay_out(rows, tty::width().unwrap_or(usize::MAX).saturating_sub(indent))
}

pub fn table(indent: &str, rows: impl IntoIterator<Item = Vec<Cell>>) {
    out::lines(columns(rows).into_iter().map(|line| format!("{indent}{line}")));
}

/// A text for each name, which goes on below itself where it does not fit.
pub fn descriptions(indent: &str, rows: Vec<(Cell, String)>) {
    let width = rows.iter().map(|((_, name), _)| name.width()).max().unwrap_or(0);
    for ((style, name), words) in rows {
        let gap = " ".repeat(width - name.width());
        out::wrapped((style, &format!("{indent}{name}{gap}  ")), PLAIN, &words);
    }
}

/// `names` has a comma between two columns.
pub fn headed_table(names: &str, rows: impl IntoIterator<Item = Vec<Cell>>) {
    let heading = names.split(',').map(|name| (DIM, name.trim().to_owned())).collect();
    out::lines(cut_columns(0, std::iter::once(heading).chain(rows)).into_iter());
}
