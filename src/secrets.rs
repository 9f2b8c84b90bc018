//! Finds secrets in text, and hides them.

use std::borrow::Cow;
use std::ops::Range;

use crate::text::Names;

/// Starts what stands in a secret's place.
pub const MARK: &str = "[hidden by Tenter";
/// Shorter values turn up by chance.
const SHORTEST_VALUE: usize = 8;

/// How well-known tokens start, and the fewest characters that follow.
#[rustfmt::skip]
const SHAPES: [(Names, usize); 6] = [
    ("AKIA ASIA", 16),
    ("xoxb- xoxp- xoxa- xoxs- xoxr- xapp- sk_live_ sk_test_ rk_live_ whsec_", 16),
    ("sk-ant- sk-proj- sk-svcacct- sk-or- github_pat_ glpat- ya29. hvs. dop_v1_ shpat_ AGE-SECRET-KEY-", 20),
    ("ghp_ gho_ ghu_ ghs_ ghr_ AIza pypi-AgE", 30),
    // Ordinary names start like these too, so what follows must look random.
    ("sk- xai- gsk_ hf_ npm_", 20),
    ("eyJ SG.", 40),
];
const SECRET_NAMES: Names =
    "KEY TOKEN SECRET PASS PWD CREDENTIAL AUTH PRIVATE SALT DSN WEBHOOK COOKIE SIGNATURE";

/// A name and its value.
pub type Secret = (String, String);

/// The values under secret-like names in a file of `NAME=VALUE` or `NAME: VALUE` lines, and the passwords in URLs.
pub fn values_in(file: &str) -> Vec<Secret> {
    let (mut secrets, mut rest) = (Vec::new(), file);
    while !rest.is_empty() {
        let (line, next) = rest.split_once(['\n', '\r']).unwrap_or((rest, ""));
        let here = std::mem::replace(&mut rest, next);
        // In `.npmrc` a name holds colons.
        let Some(at) = line.rfind(":_").map_or_else(|| line.find(['=', ':']), |_| line.find('=')) else {
            continue;
        };
        let name =
            line[..at].trim().rsplit([' ', ':', '#']).next().unwrap_or_default().trim_matches(['"', '\'']);
        let after = here[at + 1..].trim_start_matches([' ', '\t']);
        let value = match quoted(after) {
            Some(value) => value,
            None => line[at + 1..].split(" #").next().unwrap_or_default().trim().trim_end_matches(','),
        };
        let upper = name.to_uppercase();
        let is_secret = SECRET_NAMES.split(' ').any(|word| upper.contains(word))
            && !upper.contains("AUTHOR_")
            && !upper.ends_with("AUTHOR");
        let password =
            value.split_once("://").and_then(|(_, url)| Some(url.rsplit_once('@')?.0.split_once(':')?.1));
        let parts = is_secret
            .then_some(value)
            .into_iter()
            .flat_map(|value| value.lines().flat_map(|line| line.split("\\n")));
        let parts =
            parts.chain(password).map(str::trim).filter(|part| part.chars().count() >= SHORTEST_VALUE);
        secrets.extend(parts.map(|part| (name.to_owned(), part.to_owned())));
    }
    secrets
}

/// What stands between the quotes that `text` starts with, over any number of lines.
fn quoted(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|c| "\"'`".contains(*c))?;
    let end = text[1..].match_indices(quote).find(|(at, _)| quote != '"' || !text[..=*at].ends_with('\\'))?.0;
    Some(&text[1..=end])
}

/// `text` without well-known tokens, private keys and `secrets`.
pub fn hide<'a>(text: &'a str, secrets: &[Secret]) -> Cow<'a, str> {
    let mut found: Vec<(Range<usize>, &str)> = tokens(text).map(|range| (range, "token")).collect();
    found.extend(private_keys(text).map(|range| (range, "private key")));
    for (name, value) in secrets {
        found.extend(
            text.match_indices(value.as_str()).map(|(at, value)| (at..at + value.len(), name.as_str())),
        );
    }
    if found.is_empty() {
        return Cow::Borrowed(text);
    }
    found.sort_by_key(|(range, name)| (range.start, std::cmp::Reverse(range.end), *name == "token"));
    let (mut hidden, mut done) = (String::with_capacity(text.len()), 0);
    for (range, name) in found {
        if range.start >= done {
            hidden.extend([&text[done..range.start], MARK, ": ", name, "]"]);
        }
        done = done.max(range.end);
    }
    Cow::Owned(hidden + &text[done..])
}

fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let words = text
        .split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c))
        .filter(|word| word.len() >= 20);
    words.filter_map(|word| {
        // In a diff, or in JSON after `\n`, something stands right before it.
        let after_escape = text[..word.as_ptr().addr() - text.as_ptr().addr()].ends_with('\\');
        let word = word[usize::from(after_escape)..].trim_start_matches('-').trim_end_matches('.');
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        is_token(word).then_some(start..start + word.len())
    })
}

fn is_token(word: &str) -> bool {
    SHAPES.iter().enumerate().any(|(row, (starts, fewest))| {
        let Some(rest) =
            starts.split(' ').find_map(|start| word.strip_prefix(start)).filter(|rest| rest.len() >= *fewest)
        else {
            return false;
        };
        let has = |class: fn(&u8) -> bool| rest.as_bytes().iter().any(class);
        match row {
            0 => rest.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit()),
            4 => {
                rest.split(['-', '_', '.']).any(|part| part.len() >= *fewest)
                    && (has(u8::is_ascii_digit) || has(u8::is_ascii_uppercase))
            }
            5 => rest.contains('.') && has(u8::is_ascii_digit),
            _ => true,
        }
    })
}

/// What follows the first line of a key in PEM, as far as it looks like one.
fn private_keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("PRIVATE KEY-----").filter_map(|(at, mark)| {
        text[..at].rsplit("-----").next().filter(|label| label.starts_with("BEGIN"))?;
        let (start, rest) = (at + mark.len(), &text[at + mark.len()..]);
        let body = rest.split("-----").next().unwrap_or_default();
        let is_encoded = |part: &&str| part.len() >= 32;
        let is_alphabet = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
        let first = body.split(|c| !is_alphabet(c)).find(is_encoded)?;
        let end = if rest[body.len()..].starts_with("-----END") {
            body.trim_end().len()
        } else {
            let last = body.rsplit(|c| !is_alphabet(c)).find(is_encoded)?;
            last.as_ptr().addr() - body.as_ptr().addr() + last.len()
        };
        let begin = first.as_ptr().addr() - body.as_ptr().addr();
        // Source code names the first line too, far from any key.
        (begin < 200).then_some(start + begin..start + end)
    })
}
