//! The line that names a recipe's origin is taken out of a copy, and nothing is added.
#![no_main]

use tenter::service::recipes::Mark;

libfuzzer_sys::fuzz_target!(|copy: &[u8]| {
    assert!(Mark::split(copy).is_none_or(|(_, rest)| rest.len() < copy.len()));
});
