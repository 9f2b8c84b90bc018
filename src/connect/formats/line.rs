//! One line in a plain list, such as git's `info/exclude`.

use super::{Leftovers, newline};

pub fn add(text: &str, line: &str, leftovers: &mut Leftovers) -> String {
    if text.lines().any(|known| known == line) {
        return text.to_owned();
    }
    // A file that lacks its last line end goes on lacking it.
    let end = newline(text);
    let is_ended = text.is_empty() || text.ends_with('\n');
    let added = if is_ended { [line, end] } else { [end, line] }.concat();
    leftovers.insert(line.to_owned(), added.clone());
    format!("{text}{added}")
}

/// Removes the line only if [`add`] wrote it.
pub fn remove(text: &str, line: &str, leftovers: &Leftovers) -> String {
    let Some(added) = leftovers.get(line) else { return text.to_owned() };
    match text.strip_suffix(added.as_str()).filter(|_| text.lines().next_back() == Some(line)) {
        Some(before) => before.to_owned(),
        None => text
            .split_inclusive('\n')
            .filter(|known| known.trim_end_matches(['\r', '\n']) != line)
            .collect(),
    }
}
