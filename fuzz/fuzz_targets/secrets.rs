//! No value that was found in a file is left in the text, and JSON stays JSON.
#![no_main]

use tenter::facts::secrets::{Secrets, marks_as_words, may_name_a_file, values_in};

libfuzzer_sys::fuzz_target!(|file: &str| {
    let mut secrets = Secrets::default();
    secrets.learn_from_content(file);
    secrets.learn_from_command(file);
    marks_as_words(&Secrets::default().hide(file));
    may_name_a_file(file);
    for value in values_in(file).into_iter().take(100) {
        assert!(secrets.hide(&value.text).has_marks, "{value:?}");
    }
    if serde_json::from_str::<serde_json::Value>(file).is_ok() {
        serde_json::from_str::<serde_json::Value>(&secrets.hide_in_json(file)).unwrap();
    }
});
