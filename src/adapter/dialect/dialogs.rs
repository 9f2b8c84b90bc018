//! For agents that tell of an approval dialog but not of its call: the calls that one could be for.

use crate::adapter::Memory;
use crate::event::{Tool, ToolKind};

/// In the memory: the calls that have passed the gates and not ended, oldest first.
const CALLS: &str = "calls";
const REMEMBERED: usize = 16;
const MAX_INPUT_BYTES: usize = 64 << 10;

fn change<T>(memory: &mut Memory, act: impl FnOnce(&mut Vec<Tool>) -> T) -> T {
    let stored = memory.remove(CALLS).and_then(|calls| serde_json::from_str(&calls).ok());
    let mut calls = stored.unwrap_or_default();
    let result = act(&mut calls);
    if !calls.is_empty()
        && let Ok(calls) = serde_json::to_string(&calls)
    {
        memory.insert(CALLS.to_owned(), calls);
    }
    result
}

pub fn expect(call: &Tool, memory: &mut Memory) {
    let mut call = call.clone();
    if call.input.take_if(|input| input.get().len() > MAX_INPUT_BYTES).is_some() {
        call.mark_unsure("its arguments were too long to keep until the dialog opened");
    }
    change(memory, |calls| {
        calls.retain(|other| !is_same(other, &call));
        calls.extend(Some(call).filter(|call| call.kind != ToolKind::Ask));
        calls.drain(..calls.len().saturating_sub(REMEMBERED));
    });
}

pub fn forget(call: &Tool, memory: &mut Memory) {
    change(memory, |calls| calls.retain(|other| !is_same(other, call)));
}

pub fn forget_all(memory: &mut Memory) {
    memory.remove(CALLS);
}

fn is_same(one: &Tool, other: &Tool) -> bool {
    one.id == other.id && one.key() == other.key()
}

/// The call whose command or file ends the dialog's `words`, else the latest. It may get a second
/// dialog.
pub fn shown(words: &str, memory: &mut Memory) -> Option<Tool> {
    let fit = |call: &&Tool| {
        let subjects = call.command.iter().chain(&call.paths);
        subjects.filter(|subject| words.ends_with(*subject)).map(String::len).max()
    };
    change(memory, |calls| calls.iter().max_by_key(fit).cloned())
}
