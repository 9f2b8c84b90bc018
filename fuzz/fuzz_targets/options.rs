//! A script's options never give it a time limit that the clock cannot hold.
#![no_main]

use std::time::Instant;

use tenter::event::Mode;
use tenter::hooks::tree::options::Options;

libfuzzer_sys::fuzz_target!(|source: &str| {
    let options = Options::parse(source);
    let limit = options.time_limit(Mode::Sync);
    assert!(!limit.is_zero() && Instant::now().checked_add(limit).is_some());
});
