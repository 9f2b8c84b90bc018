//! A gate's reply is refused, or reads the same when written again.
#![no_main]

use tenter::hooks::run::reply::parse;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(replies) = parse(bytes) {
        let lines: Vec<String> =
            replies.iter().map(|reply| serde_json::to_string(reply).unwrap()).collect();
        assert_eq!(parse(lines.join("\n").as_bytes()), Ok(replies));
    }
});
