//! Secrets that are known by their look: tokens, private keys, and the passwords in addresses.

use std::ops::Range;

use itertools::Itertools;

use super::places;
use super::values::{is_placeholder, is_word};
use crate::text::Names;

/// What must follow a token's start.
#[derive(Clone, Copy)]
enum Rest {
    Any,
    Capitals,
    /// Ordinary names start like these too.
    Random,
    Dotted,
}

/// How well-known tokens start, and the fewest characters that follow.
const SHAPES: [(Names, usize, Rest); 6] = [
    ("AKIA ASIA", 16, Rest::Capitals),
    ("xoxb- xoxp- xoxa- xoxs- xoxr- xapp- sk_live_ sk_test_ rk_live_ whsec_", 16, Rest::Any),
    (
        "sk-ant- sk-proj- sk-svcacct- sk-or- github_pat_ glpat- ya29. hvs. dop_v1_ shpat_ \
         AGE-SECRET-KEY-",
        20,
        Rest::Any,
    ),
    ("ghp_ gho_ ghu_ ghs_ ghr_ AIza pypi-AgE", 30, Rest::Any),
    ("sk- xai- gsk_ hf_ npm_", 20, Rest::Random),
    ("eyJ SG.", 40, Rest::Dotted),
];
const SHORTEST: usize = 20;
/// Where a token was cut short, this much after its start is hidden.
const FEWEST_BEFORE_A_CUT: usize = 6;

/// Adds each with the name for its mark. `cuts` are the places where the text was cut short.
pub(super) fn find(text: &str, cuts: &[Range<usize>], found: &mut Vec<(Range<usize>, &str)>) {
    found.extend(tokens(text, cuts).map(|range| (range, "token")));
    found.extend(private_keys(text, cuts).map(|range| (range, "private key")));
    let cut_ones = cuts.iter().filter_map(|cut| cut_password(&text[..cut.start]));
    found.extend(passwords(text).chain(cut_ones).map(|range| (range, "password")));
}

/// Whether a word has digits and letters, or capitals among its small letters, as no name has them.
pub(super) fn looks_random(word: &str) -> bool {
    let class = |c: u8| [c.is_ascii_digit(), c.is_ascii_uppercase(), c.is_ascii_lowercase()];
    let changes = word.bytes().filter(u8::is_ascii_alphanumeric).map(class).dedup().count();
    word.len() >= 12 && changes > word.len() / 4
}

fn place(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

fn tokens<'a>(text: &'a str, cuts: &'a [Range<usize>]) -> impl Iterator<Item = Range<usize>> {
    let is_part = |c: u8| c.is_ascii_alphanumeric() || matches!(c, b'-' | b'_' | b'.');
    let words = text.as_bytes().split(move |c| !is_part(*c)).filter(|word| word.len() > 8);
    words.filter_map(move |word| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        let (word, before) = (&text[start..start + word.len()], &text.as_bytes()[..start]);
        let is_cut = cuts.iter().any(|cut| cut.start == start + word.len());
        let is_rest_of_one = cuts.iter().any(|cut| cut.end == start);
        if (is_rest_of_one || before.ends_with(b"Bearer ")) && looks_random(word) {
            return Some(place(text, word));
        }
        if word.len() < SHORTEST && !is_cut {
            return None;
        }
        // An escape such as `\n`, `%20` or a colour's can stand right before it, and so can a flag
        // or a diff's `-`.
        let escape = match before {
            [.., b'\\'] if word.starts_with('u') => 5,
            [.., b'\\'] => 1,
            [.., b'%'] => 2,
            [.., b'[' | b';'] if word.starts_with(|c: char| c.is_ascii_digit() || c == 'm') => {
                word.find('m')? + 1
            }
            _ => 0,
        };
        let starts = [0, escape]
            .into_iter()
            .chain(word.match_indices(['-', '_', '.']).take(8).map(|(at, _)| at + 1));
        let flag = word.starts_with('-').then_some(2);
        let mut each =
            starts.chain(flag).filter_map(|at| Some((at, word.get(at..)?.trim_end_matches('.'))));
        // Within a word, only a start that no ordinary name has counts.
        let is_inner = |at: usize| at > escape && word[..at].contains(|c| c != '-');
        let (_, token) = each.find(|(at, rest)| {
            (is_cut || rest.len() >= SHORTEST) && is_token(rest, is_cut, is_inner(*at))
        })?;
        Some(place(text, token))
    })
}

fn is_token(word: &str, is_cut: bool, is_inner: bool) -> bool {
    let may_start = |starts: &str| {
        let firsts = word.as_bytes().first_chunk::<2>();
        starts.as_bytes().array_windows::<2>().any(|it| Some(it) == firsts)
    };
    SHAPES.iter().filter(|shape| may_start(shape.0)).any(|(starts, fewest, kind)| {
        let fewest = if is_cut { FEWEST_BEFORE_A_CUT } else { *fewest };
        let rest = starts.split(' ').find_map(|start| word.strip_prefix(start));
        rest.filter(|rest| rest.len() >= fewest && !is_sample(rest)).is_some_and(
            |rest| match kind {
                Rest::Any => !is_inner || looks_random(rest),
                Rest::Capitals => {
                    rest.bytes().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit())
                        && !is_word(rest)
                }
                Rest::Random => {
                    let is_random = |part: &str| {
                        part.contains(|c: char| c.is_ascii_digit()) || looks_random(part)
                    };
                    !is_inner
                        && rest
                            .split(['-', '_', '.'])
                            .any(|part| part.len() >= fewest && (is_cut || is_random(part)))
                }
                Rest::Dotted => {
                    is_cut || (rest.contains('.') && rest.contains(|c: char| c.is_ascii_digit()))
                }
            },
        )
    })
}

/// As manuals and tests write a token.
fn is_sample(rest: &str) -> bool {
    let last = rest.rsplit(['-', '_']).next().unwrap_or_default();
    rest.ends_with("EXAMPLE") || is_placeholder(rest) || (last.len() >= 8 && is_placeholder(last))
}

/// The lines of a key in PEM, as far as they look like one. A cut may have left only one of its
/// ends.
fn private_keys<'a>(text: &'a str, cuts: &'a [Range<usize>]) -> impl Iterator<Item = Range<usize>> {
    let is_alphabet = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
    let is_encoded = move |part: &&str| {
        let Range { start, end } = place(text, part);
        let is_cut = cuts.iter().any(|cut| cut.start == end || cut.end == start);
        part.len() >= if is_cut { FEWEST_BEFORE_A_CUT } else { 32 }
    };
    places(text, "PRIVATE KEY").filter_map(move |at| {
        let (before, label) =
            text[text.ceil_char_boundary(at.saturating_sub(40))..at].rsplit_once("-----")?;
        let rest = text[at..]
            .strip_prefix("PRIVATE KEY")?
            .trim_start_matches(" BLOCK")
            .strip_prefix("-----")?;
        let begins = label.starts_with("BEGIN");
        let body = if begins {
            rest.split("-----").next()?
        } else {
            let up_to = &text[..place(text, before).end];
            up_to.rsplit_once("-----").map_or(up_to, |(_, body)| body)
        };
        let first = place(text, body.split(|c| !is_alphabet(c)).find(is_encoded)?);
        let last = place(text, body.rsplit(|c| !is_alphabet(c)).find(is_encoded)?);
        let whole = place(text, body.trim_end());
        let is_closed =
            text[place(text, body).end..].starts_with("-----END") || body.ends_with('…');
        // Source code names these lines too, far from any key.
        let is_near = if begins { first.start - whole.start } else { whole.end - last.end } < 200;
        let end = if is_closed {
            whole.end - usize::from(body.ends_with('…')) * '…'.len_utf8()
        } else {
            last.end
        };
        (is_near && (begins || label.starts_with("END"))).then_some(first.start..end)
    })
}

/// What ends an address in running text or in a shell line. A mark must never stand for a command.
fn ends_an_address(c: char) -> bool {
    c.is_whitespace() || "/\"'`<>|;\\".contains(c)
}

fn is_password(word: &str) -> bool {
    word.len() >= 6 && !is_word(word) && !is_placeholder(word) && !word.contains(['{', '}'])
}

/// The `password` of each `scheme://user:password@host`.
pub(super) fn passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    places(text, "://").filter_map(|at| {
        let rest = &text[at + 3..text.floor_char_boundary(at + 4096)];
        let (login, _) = rest.split(ends_an_address).next()?.rsplit_once('@')?;
        // A token can stand alone, in the user's place.
        let password = login.split_once(':').map(|(_, password)| password);
        let password =
            password.or(Some(login).filter(|login| login.len() >= 20 && looks_random(login)))?;
        // In `http://host:8080?to=a@b` it is a port.
        let is_port = password
            .split_once(['?', '#', ','])
            .is_some_and(|(port, _)| port.parse::<u16>().is_ok());
        (is_password(password) && !is_port).then(|| place(text, password))
    })
}

/// The same at the end of a text, which was cut before the `@`.
fn cut_password(text: &str) -> Option<Range<usize>> {
    let (_, login) =
        text[text.ceil_char_boundary(text.len().saturating_sub(4096))..].rsplit_once("://")?;
    let (_, password) = login
        .split_once(':')
        .filter(|_| !login.contains(ends_an_address) && !login.contains('@'))?;
    is_password(password).then(|| place(text, password))
}
