//! Whatever an agent's session file holds, each line gives calls or a cause.
#![no_main]

use tenter::adapter::transcripts::Cursor;
use tenter::json::Object;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for format in tenter::agents::ALL.iter().filter_map(|agent| agent.transcripts) {
        let mut cursor = Cursor::default();
        for line in text.lines() {
            for call in (format.read)(&Object::salvage(line).0, &mut cursor).unwrap_or_default() {
                assert!(!call.input.get().is_empty());
            }
        }
    }
});
