//! Some agents name only a subagent, or its parent, in that subagent's messages. So each session
//! remembers the subagents that it has started, and those messages are taken to it.

use super::Memory;
use crate::text::lists;

const KEY: &str = "subagents";
const REMEMBERED: usize = 256;

pub fn remember(memory: &mut Memory, id: &str) {
    let mut ids: Vec<&str> = memory.get(KEY).into_iter().flat_map(|ids| ids.split(' ')).collect();
    ids.retain(|known| *known != id);
    ids.push(id);
    memory.insert(KEY.to_owned(), ids[ids.len().saturating_sub(REMEMBERED)..].join(" "));
}

pub fn has_started(memory: &Memory, id: &str) -> bool {
    memory.get(KEY).is_some_and(|ids| lists(ids, id))
}
