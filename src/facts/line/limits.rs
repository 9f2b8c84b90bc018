//! Keeps a huge or deeply nested line from overflowing the stack or holding up the agent.

use std::cell::Cell;
use std::sync::Once;
use std::time::Duration;
use std::{panic, thread};

use crate::os::wait;

pub const MAX_BYTES: usize = 256 * 1024;
const MAX_BRACKET_DEPTH: usize = 64;
const MAX_OPENERS: usize = 20_000;
const MAX_TIME: Duration = Duration::from_secs(if cfg!(debug_assertions) { 5 } else { 1 });

/// Scripts within scripts and wrappers around wrappers.
pub const MAX_NESTING: usize = 16;
/// The text of all words together. Wrappers and nested scripts repeat theirs.
pub const MAX_WORD_BYTES: usize = 4 * MAX_BYTES;

pub const MAX_MENTIONS: usize = 100_000;

const BASE_STACK: usize = 2 << 20;
const STACK_PER_OPENER: usize = if cfg!(debug_assertions) { 48 << 10 } else { 16 << 10 };

thread_local! {
    static IS_PARSING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `parse`, which reads `line`, within the limits.
///
/// The parser recurses and backtracks without a limit of its own. So it gets a thread whose stack
/// would hold even if everything that can nest in `line` did, and which is abandoned when time is
/// up.
pub fn bounded<T: Send + 'static>(
    line: &str,
    parse: impl FnOnce() -> Option<T> + Send + 'static,
) -> Option<T> {
    if line.len() > MAX_BYTES || bracket_depth(line) > MAX_BRACKET_DEPTH {
        return None;
    }
    let openers = openers(line);
    if openers > MAX_OPENERS {
        return None;
    }
    hush_the_parser();
    let parse = || {
        IS_PARSING.set(true);
        let parsed = panic::catch_unwind(panic::AssertUnwindSafe(parse));
        IS_PARSING.set(false);
        parsed.ok().flatten()
    };
    // A thread costs more than parsing an everyday line, which cannot nest far enough to need one.
    if line.len() <= 1024 && openers <= 6 && !line.contains(['(', '{', '[', '`', '\\']) {
        return parse();
    }
    wait::for_thread(
        thread::Builder::new().stack_size(BASE_STACK + openers * STACK_PER_OPENER),
        MAX_TIME,
        parse,
    )
}

/// The parser panics at numbers that are too large, as in `99999999999>a`. That is only a line that
/// does not parse, and some agents would show the complaint to the user.
fn hush_the_parser() {
    static HUSHED: Once = Once::new();
    HUSHED.call_once(|| {
        let complain = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_PARSING.get() {
                complain(info);
            }
        }));
    });
}

/// Whether a script found inside a line fits the stack that was made for the line. Removing quotes
/// and escapes can bring out openers that the line did not show.
pub fn fits_within(script: &str, openers_of_line: usize) -> bool {
    openers(script) <= openers_of_line + 8
}

/// An upper bound on how deep `text` can nest.
pub fn openers(text: &str) -> usize {
    const KEYWORDS: [&str; 7] = ["if", "while", "until", "for", "case", "coproc", "function"];
    let text = text.replace("\\\n", "");
    let marks = text.bytes().filter(|byte| b"({[!`&|".contains(byte)).count();
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    marks + words.filter(|word| KEYWORDS.contains(word)).count()
}

/// Ignores quoting, so it only serves to refuse the plainly absurd at once.
fn bracket_depth(text: &str) -> usize {
    let depths = text.bytes().scan(0_usize, |depth, byte| {
        match byte {
            b'(' | b'{' => *depth += 1,
            b')' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}
