//! Any command line is read or given up on, with no crash.
#![no_main]

use std::path::Path;

libfuzzer_sys::fuzz_target!(|line: &str| {
    tenter::shell::read(line, Path::new("/project"), Some(Path::new("/home")), Some("/tmp"));
    tenter::shell::pitfalls(line, true);
});
