//! Any JSON is kept as one line of JSON, and any line can be read and searched.
#![no_main]

use serde_json::value::RawValue;
use tenter::facts::secrets::Secrets;
use tenter::store::history::{Entry, Line, Search};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let search = Search::new("a\"b").unwrap();
    search.is_in(bytes);
    for entry in Entry::parse(bytes).into_iter().chain(Entry::skim(bytes)) {
        let _ = (entry.about(), entry.runs());
    }
    if let Ok(value) = serde_json::from_slice::<&RawValue>(bytes) {
        let line =
            Line::of(&std::collections::BTreeMap::from([("value", value)]), &Secrets::default())
                .unwrap()
                .finish();
        assert!(
            !line.trim_ascii().contains(&b'\n')
                && serde_json::from_slice::<&RawValue>(&line).is_ok()
        );
        let has_text =
            serde_json::from_slice::<String>(bytes).is_ok_and(|text| text.starts_with("A\"b"));
        assert!(search.is_in(&line) || !has_text);
    }
});
