//! Ways of writing a path that several agents share.

use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use crate::event::{Lookup, Tool};
use crate::json::Object;

pub fn with_plain_spaces(path: &str) -> String {
    path.replace(
        |c| matches!(c, '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}'),
        " ",
    )
}

/// The path in a `file://` URL, read as a browser reads it.
pub fn of_file_url(url: &str) -> Option<String> {
    let rest = url
        .split_at_checked("file://".len())
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file://"))?
        .1;
    let rest =
        rest.trim_end_matches(|c| c <= ' ').replace(['\t', '\n', '\r'], "").replace('\\', "/");
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    let path = rest.find('/').map_or("/", |after_host| &rest[after_host..]);
    Some(decoded(path))
}

/// The path of a URL, in which a drive follows a slash.
fn decoded(path: &str) -> String {
    let path = percent_decode_str(path).decode_utf8_lossy();
    path[usize::from(cfg!(windows) && path.get(2..3) == Some(":"))..].to_owned()
}

/// The spellings that a read tries next, for the names that macOS gives to screenshots.
pub fn lookalikes(path: &str) -> impl Iterator<Item = Lookup> {
    let times = ["AM.", "PM.", "am.", "pm.", "Am.", "Pm.", "aM.", "pM."];
    let narrow = times.iter().fold(path.to_owned(), |path, time| {
        path.replace(&format!(" {time}"), &format!("\u{202f}{time}"))
    });
    let decomposed: String = path.nfd().collect();
    let curly = [path, &decomposed].map(|path| path.replace('\'', "\u{2019}"));
    [narrow, decomposed]
        .into_iter()
        .chain(curly)
        .filter(move |other| other != path)
        .map(Lookup::Existing)
}

/// For agents to which `~` is a name like any other.
pub fn literal(path: &str) -> String {
    if std::path::Path::new(path).has_root() { path.to_owned() } else { format!("./{path}") }
}

/// Gives a call that reads an MCP resource its path, if that resource is a file.
pub fn add_resource(fields: &Object, tool: &mut Tool) {
    let uri = fields.text("uri");
    if let Some(at) =
        uri.strip_prefix("file://").and_then(|rest| Some(rest.split_at(rest.find('/')?).1))
    {
        tool.paths
            .push(crate::os::files::normalise(decoded(at).as_ref()).to_string_lossy().into_owned());
    }
}

/// White space, as JavaScript has it.
pub fn is_blank(c: char) -> bool {
    c == '\u{feff}' || (c.is_whitespace() && c != '\u{85}')
}
