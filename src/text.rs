//! Keeps other people's text short, harmless and fit for a name.

use std::borrow::Cow;
use std::fmt::{Display, Write};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::Duration;

use itertools::Itertools;
use sha2::{Digest, Sha256};

/// At most `limit` characters, keeping both ends: a cause is usually first and a summary last.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    const GAP: &str = "\n[… cut …]\n";
    if text.char_indices().nth(limit).is_none() {
        return Cow::Borrowed(text);
    }
    let half = limit.saturating_sub(GAP.chars().count()) / 2;
    let head = text.char_indices().nth(half).map_or(0, |(at, _)| at);
    let tail = text.char_indices().rev().take(half).last().map_or(text.len(), |(at, _)| at);
    Cow::Owned(format!("{}{GAP}{}", &text[..head], &text[tail..]))
}

/// The text in `bytes`: UTF-8, or what their byte order mark says, without that mark.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The same for a script. With bare carriage returns a whole gate would be one comment, which
/// passes everything.
pub fn decode_script(bytes: &[u8]) -> Cow<'_, str> {
    let text = decode(bytes);
    if text.contains('\n') { text } else { text.replace('\r', "\r\n").into() }
}

/// The length of the byte order mark that `bytes` start with.
pub fn bom_length(bytes: &[u8]) -> usize {
    encoding_rs::Encoding::for_bom(bytes).map_or(0, |(_, length)| length)
}

/// Splits a list of globs, but not inside the braces around a glob's choices.
pub fn split_outside_braces(
    list: &str,
    separates: impl Fn(char) -> bool,
) -> impl Iterator<Item = &str> {
    let (mut depth, mut is_escaped) = (0_usize, false);
    list.split(move |c| {
        if std::mem::take(&mut is_escaped) {
            return false;
        }
        match c {
            '\\' => is_escaped = true,
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => return depth == 0 && separates(c),
        }
        false
    })
}

/// Names, with white space between them.
pub type Names = &'static str;

pub fn lists(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|listed| listed == name)
}

/// "1 script", "2 scripts".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "a, b and 3 others".
pub fn listed(names: impl IntoIterator<Item = impl Display>, limit: usize) -> String {
    let mut names = names.into_iter();
    let first = names.by_ref().take(limit).join(", ");
    match names.count() {
        0 => first,
        more => format!("{first} and {}", count(more, "other")),
    }
}

/// " and 2 more", to follow the first of `total` things.
pub fn and_more(total: usize) -> String {
    if total > 1 { format!(" and {} more", total - 1) } else { String::new() }
}

fn steers_a_terminal(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

/// Replaces what a terminal would obey with a visible stand-in. Newlines and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    let unsafe_char = |c: char| steers_a_terminal(c) && c != '\n' && c != '\t';
    if !text.contains(unsafe_char) {
        return Cow::Borrowed(text);
    }
    let picture =
        |c: char| char::from_u32(0x2400 + u32::from(c)).filter(|_| c < ' ').unwrap_or('\u{fffd}');
    text.chars().map(|c| if unsafe_char(c) { picture(c) } else { c }).collect()
}

/// The same JSON, with what a terminal would obey written as an escape. JSON itself demands that
/// only below the space.
pub fn printable_json(json: &str) -> String {
    if json.is_ascii() && !json.contains('\x7f') {
        return json.to_owned();
    }
    json.chars().fold(String::with_capacity(json.len()), |mut safe, c| {
        if c > ' ' && steers_a_terminal(c) {
            let _ = write!(safe, "\\u{:04x}", u32::from(c));
        } else {
            safe.push(c);
        }
        safe
    })
}

/// One printable line of at most `limit` characters.
pub fn one_line(text: &str, limit: usize) -> String {
    if text.len() <= limit && text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return text.to_owned();
    }
    let words = text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars()));
    let mut line: Vec<char> = words.skip(1).take(limit + 1).collect();
    if line.len() > limit {
        line.truncate(limit.saturating_sub(1));
        line.push('…');
    }
    printable(&line.into_iter().collect::<String>()).into_owned()
}

pub fn path_line(path: &Path, limit: usize) -> String {
    one_line(&path.to_string_lossy(), limit)
}

/// At most `columns` wide on a terminal.
pub fn fit(line: &str, columns: usize) -> String {
    use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};
    if line.width() <= columns {
        return line.to_owned();
    }
    let mut used = 0;
    let fitting = line.chars().take_while(|c| {
        used += c.width().unwrap_or(0);
        used < columns
    });
    fitting.chain((columns > 0).then_some('…')).collect()
}

/// Such as `4s`, `12m` or `3h05`.
pub fn short_duration(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..86_400 if seconds % 3600 < 60 => format!("{}h", seconds / 3600),
        seconds @ ..86_400 => format!("{}h{:02}", seconds / 3600, seconds / 60 % 60),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// One word of a POSIX shell.
pub fn shell_word(text: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "/._-+:@,=".contains(c);
    if !text.is_empty() && text.chars().all(plain) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// The words of a command as a line for a POSIX shell.
pub fn shell_line(words: &[String]) -> String {
    words.iter().map(|word| shell_word(word)).join(" ")
}

pub fn hex(bytes: &[u8]) -> String {
    format!("{:02x}", bytes.iter().format(""))
}

/// The first `digits` hex digits of a SHA-256: for names that are stored.
pub fn digest(bytes: &[u8], digits: usize) -> String {
    hex(&Sha256::digest(bytes)[..digits / 2])
}

pub fn digest_of_path(path: &Path, digits: usize) -> String {
    digest(path.as_os_str().as_encoded_bytes(), digits)
}

/// A quick hash, for telling things apart within one session.
pub fn fingerprint(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// `name` itself where it is safe as one path component, else a safe name that no other shares.
pub fn safe_name(name: &str) -> Cow<'_, str> {
    let safe = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
    if name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.len() <= 128
        && name.chars().all(safe)
    {
        return Cow::Borrowed(name);
    }
    let readable: String = name.chars().filter(char::is_ascii_alphanumeric).take(40).collect();
    Cow::Owned(format!("_{readable}-{}", digest(name.as_bytes(), 12)))
}

/// The known word that `word` is probably a misspelling of.
pub fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let scored = known.into_iter().map(|name| (strsim::damerau_levenshtein(&word, name), name));
    let near = scored.filter(|(distance, name)| *distance <= (name.len() / 4).clamp(1, 3));
    near.min().map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clip_keeps_both_ends_within_the_limit() {
        let long = format!("start{}end", "é".repeat(500));
        let clipped = clip(&long, 100);
        assert!(clipped.starts_with("start") && clipped.ends_with("end"));
        assert!(clipped.chars().count() <= 100);
        assert_eq!(clip("short", 5), "short");
    }

    #[test]
    fn one_line_shows_escapes_as_text() {
        assert_eq!(one_line("a\n  b\x1b[31m\u{9b}", 20), "a b␛[31m\u{fffd}");
        assert_eq!(one_line("abcdef", 4), "abc…");
    }

    #[test]
    fn unsafe_names_stay_apart_and_inside() {
        assert_eq!(safe_name("ses_1.2-x"), "ses_1.2-x");
        for name in ["../x", "..", "", "/x", "a\0b", "-rf"] {
            assert!(
                safe_name(name).starts_with('_') && !safe_name(name).contains(['/', '.', '\0'])
            );
        }
        assert_ne!(safe_name("../x"), safe_name("./x"));
    }
}
