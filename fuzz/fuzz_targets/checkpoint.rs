//! No more comes out of git's listing of an index, or of a log of calls, than its lines hold.
#![no_main]

use tenter::checkpoint::{borrow, calls};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let lines = bytes.split(|byte| *byte == b'\n').count();
    assert!(borrow::parse(bytes).len() <= lines / 5);
    assert!(calls::read(bytes, "session", true).len() <= lines);
});
