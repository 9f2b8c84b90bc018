//! An agent's terminal output, with its titles and status reports, in any two pieces.
#![no_main]

use tenter::terminal::backlog::thin_out;
use tenter::terminal::emulator::{Emulator, parse_report};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    parse_report(&String::from_utf8_lossy(bytes), &mut None);
    let mut emulator = Emulator::new(6, 20);
    let (first, second) = bytes.split_at(bytes.len() / 2);
    let mut first = first.to_vec();
    thin_out(&mut first, 16);
    emulator.feed(&first);
    emulator.feed(second);
    assert!(emulator.screen().lines().count() <= 6);
    // Whatever came before, a later title is heard.
    emulator.feed(b"\x18\x1b\\\x1b]0;later\x07");
    assert_eq!(emulator.title(), "later");
});
