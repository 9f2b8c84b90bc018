//! No text in a patch hides a file that a later line names.
#![no_main]

use tenter::patch::paths;

libfuzzer_sys::fuzz_target!(|text: &str| {
    assert!(paths(text).all(|path| !path.is_empty() && !path.contains('\n')));
    assert_eq!(paths(&format!("{text}\n*** Delete File: .env\n")).last(), Some(".env"));
});
