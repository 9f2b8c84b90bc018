//! Which of the values in a file or an environment are secret. A name alone does not make one so.

use std::path::Path;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::shapes::{self, looks_random};
use crate::text::{Names, lists};

/// Shorter values turn up by chance.
const SHORTEST: usize = 8;
/// Of one command or file's content, since each is looked for in every text.
pub(super) const MAX_LEARNED: usize = 200;

/// A part of a secret-like name ends in one of these.
const SECRET_WORDS: Names = "KEY TOKEN SECRET PASS PASSWD PASSWORD PASSPHRASE PWD CREDENTIAL CRED \
    AUTH AUTHORIZATION PRIVATE SALT PEPPER DSN WEBHOOK COOKIE SIGNATURE";
/// A name that ends in one of these most often only tells about a secret.
const ABOUT_WORDS: Names = "NAME ID USER USERNAME TYPE MODE METHOD PROVIDER ALGORITHM HEADER \
    FORMAT PREFIX FILE PATH DIR SOCK HOST DOMAIN REGION VERSION SCOPE SCOPES AUDIENCE ISSUER \
    REALM ENABLED LENGTH SIZE LIMIT TTL TIMEOUT EXPIRY EXPIRATION LIFETIME AGE IN MS SECONDS";

/// So does a `KEY` after one of these, as in `SORT_KEY=created_at`.
const OTHER_KEYS: Names = "PRIMARY FOREIGN SORT PARTITION HASH RANGE ROW UNIQUE CACHE ROUTING \
    STORAGE OBJECT S3 PROJECT CONFIG LOOKUP GROUP";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Value {
    /// What its mark calls it.
    pub name: String,
    pub text: String,
}

/// Adds what is secret in `value`, in each spelling that it is printed in.
pub(super) fn add(values: &mut Vec<Value>, name: &str, value: &str) {
    if value.len() < SHORTEST {
        return;
    }
    let mut texts: Vec<&str> = shapes::passwords(value).map(|range| &value[range]).collect();
    if let Some(only_tells_about) = secret_like(name) {
        for line in value.lines().flat_map(|line| line.split("\\n")).map(str::trim) {
            let is_address = line.contains("://") && !line.contains(' ');
            if !is_address && (is_plain(line) || line.starts_with("-----")) {
                continue;
            }
            texts
                .extend((!is_address && (!only_tells_about || looks_random(line))).then_some(line));
            // Such as the token in a webhook's address, or after `Bearer`.
            let after_host = line.split_once("://").filter(|(_, rest)| !rest.contains('@'));
            let rest =
                after_host.map_or(line, |(_, rest)| rest.split_once('/').unwrap_or_default().1);
            let words = rest.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c));
            texts.extend(words.filter(|word| word.len() >= 16 && looks_random(word)));
        }
    }
    for text in texts.into_iter().filter(|text| text.len() >= SHORTEST) {
        let in_json = serde_json::to_string(text).unwrap_or_default();
        let decoded =
            percent_encoding::percent_decode_str(text).decode_utf8().unwrap_or(text.into());
        let spellings = [text, in_json.get(1..in_json.len() - 1).unwrap_or(text), &decoded];
        let name: String = name
            .chars()
            .filter(|c| c.is_ascii_alphanumeric() || "_-.".contains(*c))
            .take(60)
            .collect();
        let spellings = spellings.into_iter().dedup().filter(|text| text.len() >= SHORTEST);
        values.extend(spellings.map(|text| Value { name: name.clone(), text: text.to_owned() }));
    }
}

/// `None` for any other name. `Some(true)` for one such as `TOKEN_TTL` or `KEY_ID`.
fn secret_like(name: &str) -> Option<bool> {
    let upper = name.to_ascii_uppercase();
    let is_secret = |part: &str| {
        let part = part.trim_end_matches(|c: char| c.is_ascii_digit());
        let one = part.strip_suffix('S').unwrap_or(part);
        part == "PAT"
            || SECRET_WORDS
                .split_ascii_whitespace()
                .any(|word| part.ends_with(word) || one.ends_with(word))
    };
    let parts = || upper.split(|c: char| !c.is_ascii_alphanumeric());
    if !parts().any(is_secret)
        || parts().any(|part| lists("PUBLIC PUBLISHABLE", part))
        || lists("PWD OLDPWD", &upper)
    {
        return None;
    }
    let is_other_key =
        parts().tuple_windows().any(|(before, part)| part == "KEY" && lists(OTHER_KEYS, before));
    Some(is_other_key || parts().next_back().is_some_and(|last| lists(ABOUT_WORDS, last)))
}

/// Whether it is a word, a host, a path or an address, or only stands for a secret.
fn is_plain(value: &str) -> bool {
    is_word(value) || is_placeholder(value) || is_host(value) || is_path(value)
}

/// Letters that can be read aloud, as `postgres` or `Password`.
pub(super) fn is_word(text: &str) -> bool {
    let has_one_case =
        text.chars().skip(1).all(char::is_lowercase) || text.chars().all(char::is_uppercase);
    let is_vowel = |c: char| !c.is_ascii() || "aeiouy".contains(c.to_ascii_lowercase());
    text.chars().count() < 16
        && text.chars().all(char::is_alphabetic)
        && has_one_case
        && text.split(is_vowel).all(|consonants| consonants.len() < 5)
}

/// Such as `${PASSWORD}`, `<token>`, `xxxx` or `your-key-here`.
pub(super) fn is_placeholder(text: &str) -> bool {
    let is_variable = |name: &str| {
        name.bytes().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == b'_')
    };
    let words = || text.split(['-', '_', ' ']);
    let asks_for_one = || {
        words().any(|word| lists("your change changeme replace example here", &word.to_lowercase()))
    };
    ["${", "$(", "{{", "%(", "#{", super::MARK].iter().any(|start| text.contains(start))
        || ["<>", "{}", "[]", "%%"]
            .iter()
            .any(|ends| text.starts_with(&ends[..1]) && text.ends_with(&ends[1..]))
        || text
            .strip_prefix('$')
            .is_some_and(|name| is_variable(name) || name.split('_').all(is_word))
        || text.chars().all(|c| "xX*.-_0".contains(c))
        || (words().all(is_word) && (asks_for_one() || is_variable(text)))
}

/// Also a file's name, or an address for mail.
fn is_host(text: &str) -> bool {
    let is_label = |label: &str| {
        !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    let is_one = |text: &str| {
        let text = text
            .split_once('@')
            .filter(|(user, _)| user.split(['.', '+']).all(is_label))
            .map_or(text, |(_, host)| host);
        let port = text.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
        let host = port.map_or(text, |(host, _)| host);
        let is_named = host.rsplit_once('.').map_or(port.is_some(), |(_, last)| {
            last.starts_with(|c: char| c.is_ascii_lowercase())
                && last.len() < 16
                && last.chars().all(char::is_alphabetic)
        });
        let is_lower = !host.contains(|c: char| c.is_ascii_uppercase())
            || !host.contains(|c: char| c.is_ascii_digit());
        host.trim_matches(['[', ']']).parse::<std::net::IpAddr>().is_ok()
            || (is_named
                && is_lower
                && host.trim_start_matches(['*', '.']).split('.').all(is_label))
    };
    text.split(',').map(str::trim).all(is_one)
}

/// A key in base 64 can start with a slash too, but not with a folder's name.
fn is_path(text: &str) -> bool {
    let is_drive = text.get(1..3).is_some_and(|rest| rest == ":\\" || rest == ":/");
    let first = text.trim_start_matches('/').split_once('/').map(|(first, _)| first);
    let is_name = |part: &str| part.len() > 2 && part.split(['-', '_', '.']).all(is_word);
    is_drive
        || ["./", "../", "~/"].iter().any(|start| text.starts_with(start))
        || (first.is_some_and(is_name)
            && (text.starts_with('/') || !text.split('/').any(looks_random)))
        || text.strip_prefix('/').is_some_and(is_name)
}

/// The secrets in a file of `NAME=VALUE` or `NAME: VALUE` lines.
pub fn values_in(file: &str) -> Vec<Value> {
    let (mut values, mut rest) = (Vec::new(), file);
    while !rest.is_empty() {
        let (line, next) = rest.split_once(['\n', '\r']).unwrap_or((rest, ""));
        let here = std::mem::replace(&mut rest, next);
        // In `.npmrc` a name holds colons.
        let at = line.rfind(":_").map_or_else(|| line.find(['=', ':']), |_| line.find('='));
        let Some(at) = at.filter(|at| !line[*at..].starts_with("://")) else {
            add(&mut values, "password", line.trim().split_once("://").map_or("", |_| line.trim()));
            continue;
        };
        let name = line[..at]
            .trim()
            .rsplit([' ', ':', '#'])
            .next()
            .unwrap_or_default()
            .trim_matches(['"', '\'']);
        let bare =
            || line[at + 1..].split(" #").next().unwrap_or_default().trim().trim_end_matches(',');
        add(
            &mut values,
            name,
            quoted(here[at + 1..].trim_start_matches([' ', '\t'])).unwrap_or_else(bare),
        );
    }
    values
}

/// The same, for the files that have a format of their own too.
pub(super) fn in_file(path: &Path, content: &str) -> Vec<Value> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let passwords: Vec<&str> = match &*name {
        ".pgpass" => content.lines().filter_map(|line| line.splitn(5, ':').nth(4)).collect(),
        ".netrc" | "_netrc" => {
            let pairs = content.split_whitespace().tuple_windows();
            pairs.filter_map(|(word, next)| (word == "password").then_some(next)).collect()
        }
        // A file that is nothing but its key.
        _ if name.ends_with(".key") || name == ".vault-token" => {
            content.split_whitespace().exactly_one().into_iter().collect()
        }
        _ => return values_in(content),
    };
    let mut values = Vec::new();
    for password in passwords {
        add(&mut values, "password", password.trim());
    }
    values
}

/// Those that a command sets, as in `PGPASSWORD=… psql` or `--password=…`.
pub(super) fn in_command(command: &str) -> Vec<Value> {
    let mut values = Vec::new();
    let is_name = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let names = memchr::memchr_iter(b'=', command.as_bytes())
        .map(|at| (at, &command[command[..at].trim_end_matches(is_name).len()..at]));
    // In lower case it is as likely a program's own, as in `sorted(rows, key=by_name)`.
    let is_set =
        |name: &str| name.starts_with("--") || !name.contains(|c: char| c.is_ascii_lowercase());
    for (at, name) in
        names.filter(|(_, name)| !name.is_empty() && is_set(name)).take(10 * MAX_LEARNED)
    {
        let rest = &command[at + 1..command.floor_char_boundary(at + 4096)];
        let word = || rest.split(|c: char| c.is_whitespace() || "'\"`;&|()\\".contains(c)).next();
        add(
            &mut values,
            name.trim_start_matches('-'),
            quoted(rest).or_else(word).unwrap_or_default(),
        );
    }
    values
}

/// What stands between the quotes that `text` starts with, over any number of lines.
fn quoted(text: &str) -> Option<&str> {
    const LONGEST: usize = 16 << 10;
    let quote = text.chars().next().filter(|c| "\"'`".contains(*c))?;
    let mut ends = text[1..text.floor_char_boundary(LONGEST)].match_indices(quote);
    let (end, _) = ends.find(|(at, _)| quote != '"' || !text[..=*at].ends_with('\\'))?;
    Some(&text[1..=end])
}
