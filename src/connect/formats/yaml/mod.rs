//! One word in a list of a YAML file, such as `plugins.enabled`.
//!
//! YAML has many ways to write one thing. So a few splices are tried in turn, and one is taken only
//! if its result, parsed again, differs from the original by just that word.

#[cfg(test)]
mod tests;
mod tree;

use std::ops::Range;

use itertools::Itertools;
use serde_json::Value;

use super::{Edited, Flaw, Leftovers, newline, splice};
use tree::{Content, Node, parse};

type Splice = (Range<usize>, String);

/// In the leftovers, before a word: the text that was put in, and the text that it replaced.
const PUT: &str = "yaml put ";
const REPLACED: &str = "yaml replaced ";

pub fn contains(text: &str, path: &[&str], word: &str) -> Result<bool, Flaw> {
    Ok(count(&parse(text)?, path, word) > 0)
}

/// Each scalar as a string, and an alias as null.
pub fn read(text: &str) -> Result<Value, Flaw> {
    fn value(node: Node) -> Value {
        let field = |(key, node)| Some((value(key).as_str()?.to_owned(), value(node)));
        match node.value {
            Content::Null | Content::Alias(_) => Value::Null,
            Content::Text(text) => text.into(),
            Content::List(items) => items.into_iter().map(value).collect(),
            Content::Mapping(entries) => entries.into_iter().filter_map(field).collect(),
        }
    }
    parse(text).map(value)
}

/// `word` must need no quotes. The list and the mappings around it are made if they are missing.
pub fn add(text: &str, path: &[&str], word: &str, leftovers: &mut Leftovers) -> Edited {
    let root = parse(text)?;
    if count(&root, path, word) > 0 {
        return Ok(text.to_owned());
    }
    let (mut key, mut node, mut missing) = (None, &root, path);
    while let Some((name, value)) =
        missing.first().filter(|_| !node.anchored).and_then(|name| node.entry(name))
    {
        (key, node, missing) = (Some(name), value, &missing[1..]);
    }
    let stuck = |cause: &str| {
        let cause = format!("cannot add `{word}` to `{}`: {cause}", path.join("."));
        Flaw::at(text, key.unwrap_or(node).span.start, cause)
    };
    if node.anchored
        || matches!(node.value, Content::Alias(_))
        || (key.is_some() && node.entry("<<").is_some())
    {
        return Err(stuck("an anchor shares this value with another setting"));
    }
    let mut candidates = additions(text, key, node, missing, word).into_iter();
    let Some((range, put)) = candidates.find(|one| comes_to(text, one, &root, path, word, 1))
    else {
        return Err(stuck(if missing.is_empty() {
            "this is not a list"
        } else {
            "this is not a mapping"
        }));
    };
    leftovers.insert(format!("{PUT}{word}"), put.clone());
    leftovers.insert(format!("{REPLACED}{word}"), text[range.clone()].to_owned());
    Ok(splice(text, range, &put))
}

/// Undoes [`add`]. If the file has been rewritten since, only the word goes.
pub fn remove(text: &str, path: &[&str], word: &str, leftovers: &Leftovers) -> Edited {
    let mut text = text.to_owned();
    loop {
        let root = parse(&text)?;
        let Some(item) = items(&root, path).iter().rfind(|item| item.is(word)) else {
            return Ok(text);
        };
        let mut candidates = Vec::new();
        // The last word to go takes with it the keys that were made for the first.
        for (added, put) in
            leftovers.iter().filter_map(|(key, put)| Some((key.strip_prefix(PUT)?, put)))
        {
            let (put, replaced) =
                (put.replace(added, word), leftovers.get(&format!("{REPLACED}{added}")));
            let places = text.rmatch_indices(&put).map(|(at, _)| at..at + put.len());
            candidates.extend(places.map(|range| (range, replaced.cloned().unwrap_or_default())));
        }
        candidates.sort_by_key(|(range, _)| std::cmp::Reverse(range.len()));
        candidates.extend(removals(&text, item).map(|range| (range, String::new())));
        let left = count(&root, path, word) - 1;
        let works = |candidate: &Splice| comes_to(&text, candidate, &root, path, word, left);
        let Some((range, put)) = candidates.into_iter().find(works) else {
            let cause = format!("cannot take `{word}` out of this list");
            return Err(Flaw::at(&text, item.span.start, cause));
        };
        text = splice(&text, range, &put);
    }
}

fn items<'a>(root: &'a Node, path: &[&str]) -> &'a [Node] {
    match path.iter().try_fold(root, |node, key| Some(&node.entry(key)?.1)).map(|node| &node.value)
    {
        Some(Content::List(items)) => items,
        _ => &[],
    }
}

fn count(root: &Node, path: &[&str], word: &str) -> usize {
    items(root, path).iter().filter(|item| item.is(word)).count()
}

/// Whether a splice leaves the word in the list so many `times`, and all else as it was.
fn comes_to(
    text: &str,
    (range, put): &Splice,
    before: &Node,
    path: &[&str],
    word: &str,
    times: usize,
) -> bool {
    let rest = |mut root: Node| {
        strip(&mut root, path, word);
        root
    };
    parse(&splice(text, range.clone(), put)).is_ok_and(|after| {
        count(&after, path, word) == times && rest(after) == rest(before.clone())
    })
}

/// Takes the word out, and with it all on its path that is then empty.
fn strip(node: &mut Node, path: &[&str], word: &str) {
    let is_empty = match (&mut node.value, path) {
        (Content::List(items), []) => {
            items.retain(|item| !item.is(word));
            items.is_empty()
        }
        (Content::Mapping(entries), [key, deeper @ ..]) => {
            if let Some(index) = entries.iter().rposition(|(name, _)| name.is(key)) {
                strip(&mut entries[index].1, deeper, word);
                if entries[index].1.value == Content::Null {
                    entries.remove(index);
                }
            }
            entries.is_empty()
        }
        _ => false,
    };
    if is_empty {
        node.value = Content::Null;
    }
}

/// The ways to put the `missing` keys and the word into `node`, the value of `key`. The neatest
/// comes first.
fn additions(
    text: &str,
    key: Option<&Node>,
    node: &Node,
    missing: &[&str],
    word: &str,
) -> Vec<Splice> {
    let (start, end_of_line) = (node.span.start, newline(text));
    let flow = |keys: &[&str]| {
        keys.iter().rev().fold(format!("[{word}]"), |inner, key| format!("{{{key}: {inner}}}"))
    };
    let block = |indent: usize| {
        let lines = missing.iter().map(|key| format!("{key}:")).chain([format!("- {word}")]);
        lines.zip(0..).map(|(line, depth)| " ".repeat(indent + 2 * depth) + &line).join(end_of_line)
    };
    let insert = |at: usize, put: String| (at..at, put);
    let below = |at: usize, indent| {
        insert(line_of(text, at).end, format!("{end_of_line}{}", block(indent)))
    };
    let above = |at: usize, indent| insert(line_of(text, at).start, block(indent) + end_of_line);
    let indent_at =
        |at: usize| text[line_of(text, at)].bytes().take_while(|byte| *byte == b' ').count();
    // A file that lacks its last line end goes on lacking it.
    let at_end = |indent| {
        let end = text.len();
        if line_of(text, end).is_empty() { above(end, indent) } else { below(end, indent) }
    };

    let indent = indent_at(start);
    match (&node.value, missing) {
        (Content::Null, _) => {
            let Some(Node { span: key, .. }) = key else { return vec![at_end(0)] };
            let colon = text[key.end..].find(':').map_or(start, |at| key.end + at + 1);
            vec![
                below(key.end, indent_at(key.start) + 2),
                (node.span.clone(), flow(missing)),
                insert(colon, format!(" {}", flow(missing))),
            ]
        }
        (Content::List(items), []) => match items.first().zip(items.last()) {
            Some((_, last)) if text[start..].starts_with('[') => vec![
                insert(last.span.end, format!(", {word}")),
                insert(start + 1, format!("{word}, ")),
            ],
            Some((first, last)) => {
                vec![below(last.span.end, indent), above(first.span.start, indent)]
            }
            None => vec![insert(start + 1, word.to_owned())],
        },
        (Content::Mapping(entries), [name, deeper @ ..]) if text[start..].starts_with('{') => {
            let comma = if entries.is_empty() { "" } else { ", " };
            vec![insert(start + 1, format!("{name}: {}{comma}", flow(deeper)))]
        }
        (Content::Mapping(_), [_, ..]) => vec![
            key.map_or_else(|| at_end(indent), |key| below(key.span.end, indent)),
            above(start, indent),
        ],
        _ => Vec::new(),
    }
}

/// The ways to cut an item out: with its line, or with a comma beside it.
fn removals(text: &str, item: &Node) -> impl Iterator<Item = Range<usize>> {
    let (span, line) = (item.span.clone(), line_of(text, item.span.start));
    let next_line = text[line.end..].find('\n').map_or(text.len(), |at| line.end + at + 1);
    let is_alone = text[line.start..span.start].trim_matches([' ', '-']).is_empty();
    let comma_before = text[..span.start].trim_end().strip_suffix(',').map(str::len);
    let rest = text[span.end..].trim_start().strip_prefix(',');
    let after_comma = rest.map(|rest| text.len() - rest.trim_start_matches(' ').len());
    [
        is_alone.then_some(line.start..next_line),
        comma_before.map(|at| at..span.end),
        after_comma.map(|at| span.start..at),
        Some(span),
    ]
    .into_iter()
    .flatten()
}

/// The line around `at`, without its line end or a byte order mark.
fn line_of(text: &str, at: usize) -> Range<usize> {
    let start = text[..at].rfind('\n').map_or(super::split_bom(text).0.len(), |end| end + 1);
    start..text[at..].find(['\r', '\n']).map_or(text.len(), |length| at + length).max(start)
}
