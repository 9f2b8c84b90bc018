//! A call's paths, and what Pi and its fork Oh-My-Pi forgive a model in them.

use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use crate::event::{Lookup, Tool};

pub fn add(tool: &mut Tool, path: String) {
    if !tool.paths.contains(&path) {
        tool.paths.push(path);
    }
}

/// Marks a call that may touch files which are not among its paths.
pub fn miss(tool: &mut Tool, why: &str) {
    tool.doubt(why);
    tool.has_unseen_paths = true;
}

pub fn with_plain_spaces(path: &str) -> String {
    path.replace(
        |c| matches!(c, '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}'),
        " ",
    )
}

/// The path in a `file://` URL, read as a browser reads it.
pub fn of_file_url(url: &str) -> Option<String> {
    let rest =
        url.split_at_checked("file://".len()).filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file://"))?.1;
    let rest = rest.trim_end_matches(|c| c <= ' ').replace(['\t', '\n', '\r'], "").replace('\\', "/");
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    let path = rest.find('/').map_or("/", |after_host| &rest[after_host..]);
    Some(percent_decode_str(path).decode_utf8_lossy().into_owned())
}

/// The spellings that a read tries next, for the names that macOS gives to screenshots.
pub fn lookalikes(path: &str) -> impl Iterator<Item = Lookup> {
    let times = ["AM.", "PM.", "am.", "pm.", "Am.", "Pm.", "aM.", "pM."];
    let narrow = times
        .iter()
        .fold(path.to_owned(), |path, time| path.replace(&format!(" {time}"), &format!("\u{202f}{time}")));
    let decomposed: String = path.nfd().collect();
    let curly = [path, &decomposed].map(|path| path.replace('\'', "\u{2019}"));
    [narrow, decomposed].into_iter().chain(curly).filter(move |other| other != path).map(Lookup::Existing)
}
