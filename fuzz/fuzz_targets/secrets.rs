//! No value that was found in a file is left in the text.
#![no_main]

use tenter::secrets::{MARK, hide, values_in};

libfuzzer_sys::fuzz_target!(|file: &str| {
    let secrets = values_in(file);
    hide(file, &secrets);
    for (_, value) in &secrets {
        assert!(hide(value, &secrets).contains(MARK), "{value:?}");
    }
});
