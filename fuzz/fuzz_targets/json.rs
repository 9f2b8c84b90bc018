//! Any text can be scanned, and valid JSON stays valid when a field is set in it.
#![no_main]

use tenter::draft::Draft;
use tenter::json::{self, Object};

libfuzzer_sys::fuzz_target!(|text: &str| {
    json::is_too_deep(text);
    json::listed_in(text).count();
    if Object::salvage(text).1.is_none() {
        let changed = Draft::json(text).with_at(&["a", "b"], text).into_raw().expect("valid JSON");
        assert_eq!(
            Draft::from(&*changed).get("a").and_then(|a| a.get("b")?.as_string()).as_deref(),
            Some(text)
        );
    }
});
