//! An agent's output that has reached the user and not yet the emulator. Emulating is slower than
//! relaying, so it waits for a reader, and a flood is thinned out.

use std::time::{Duration, Instant};

use memchr::{memchr_iter, memchr2};

/// More in one second is a flood, which scrolls away all that came before.
const FLOOD: usize = 2 << 20;
/// The end of a flood that is kept whole.
const KEPT: usize = 64 << 10;
const ESC: u8 = 0x1b;

#[derive(smart_default::SmartDefault)]
pub struct Backlog {
    bytes: Vec<u8>,
    #[default(Instant::now())]
    second_began: Instant,
    in_this_second: usize,
    is_flood: bool,
}

impl Backlog {
    /// Returns whether it must be taken now: before a flood thins it, or since nobody has.
    pub fn push(&mut self, bytes: &[u8]) -> bool {
        let age = self.second_began.elapsed();
        if age >= Duration::from_secs(1) {
            self.is_flood = self.in_this_second > FLOOD && age < Duration::from_secs(2);
            (self.second_began, self.in_this_second) = (Instant::now(), 0);
        }
        self.in_this_second += bytes.len();
        self.bytes.extend_from_slice(bytes);
        if self.is_flood && self.bytes.len() > 2 * KEPT {
            thin_out(&mut self.bytes, KEPT);
        }
        let floods = !self.is_flood && self.in_this_second > FLOOD;
        self.is_flood |= floods;
        floods || self.bytes.len() > FLOOD
    }

    pub fn is_flood(&self) -> bool {
        self.is_flood && self.second_began.elapsed() < Duration::from_secs(2)
    }

    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.bytes)
    }
}

/// Keeps about the `last` bytes whole, and of the others what outlasts the screen.
pub fn thin_out(bytes: &mut Vec<u8>, last: usize) {
    let from = bytes.len().saturating_sub(last);
    let cut = memchr2(ESC, b'\n', &bytes[from..]).map_or(bytes.len(), |at| from + at);
    let mut kept = Vec::new();
    for start in memchr_iter(ESC, &bytes[..cut]) {
        kept.extend(lasting(&bytes[start..]).unwrap_or_default());
    }
    bytes.splice(..cut, kept);
}

/// The sequence that `bytes` start with, if it outlasts the screen: a mode, a title or a report.
fn lasting(bytes: &[u8]) -> Option<&[u8]> {
    let end = match bytes {
        [_, b'[', b'?', rest @ ..] => {
            let at = rest.iter().position(|byte| !byte.is_ascii_digit() && *byte != b';')?;
            3 + Some(at).filter(|at| matches!(rest[*at], b'h' | b'l'))?
        }
        [_, b']', b'0' | b'2', b';', ..] | [_, b']', b'7', b'5', b'0', b'1', ..] => {
            let end = 1 + memchr2(0x07, ESC, &bytes[1..])?;
            end + usize::from(bytes[end] == ESC)
        }
        _ => return None,
    };
    bytes.get(..=end)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terminal::emulator::Emulator;

    #[test]
    fn a_thinned_flood_leaves_the_same_screen_title_and_modes() {
        let lines =
            |from: usize| (from..from + 9000).map(|n| format!("\x1b[3{}mline {n}\r\n", n % 8));
        let lasting = "\x1b[?2004h\x1b]2;busy\x07\x1b]7501;state=done\x1b\\".to_owned();
        let output: String = lines(0).chain([lasting]).chain(lines(9000)).collect();
        let mut bytes = output.clone().into_bytes();
        thin_out(&mut bytes, KEPT);
        let [mut whole, mut thinned] = [(); 2].map(|()| Emulator::new(24, 80));
        whole.feed(output.as_bytes());
        assert!(bytes.len() < output.len() / 4);
        thinned.feed(&bytes);
        assert_eq!(thinned.cells().state_formatted(), whole.cells().state_formatted());
        assert_eq!((thinned.title(), thinned.report()), ("busy", whole.report()));
        assert!(thinned.cells().bracketed_paste() && thinned.report().is_some());
    }
}
