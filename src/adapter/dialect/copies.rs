//! For agents that send each message to every entry. The first entry to get it deals with it.

use crate::adapter::{Memory, Message};
use crate::text;

/// In the memory: the latest messages, each with the entries that it came through.
const RECENT: &str = "recent";
const REMEMBERED: usize = 16;

pub fn has_heard_a_hook(memory: &Memory) -> bool {
    memory.contains_key(RECENT)
}

/// The same message through the same entry again is a new occurrence.
pub fn is_copy(message: &Message, memory: &mut Memory) -> bool {
    let digest = format!("{:x}", text::fingerprint(&message.json.source()));
    let via: String = message.via.chars().filter(char::is_ascii_alphabetic).take(16).collect();
    let via = format!("+{via}");
    let recent = memory.get(RECENT).into_iter().flat_map(|list| list.split(' '));
    let mut recent: Vec<String> = recent.map(str::to_owned).collect();
    let same = recent.iter_mut().rfind(|seen| seen.starts_with(&digest));
    let original = same.filter(|seen| !seen.contains(&via));
    let is_copy = original.map(|seen| seen.push_str(&via)).is_some();
    if !is_copy {
        recent.push(digest + &via);
    }
    memory.insert(RECENT.to_owned(), recent[recent.len().saturating_sub(REMEMBERED)..].join(" "));
    is_copy
}
