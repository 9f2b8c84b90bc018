//! What the user or the phone's server sends is a yes only if it says so, and with the code.
#![no_main]

use tenter::event::{Choice, Request, RequestKind, call_text};
use tenter::service::requests::phone::words_with_code;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if Request::default().parse_choice(text) == Ok(Choice::Yes) {
        assert!(["y", "yes"].contains(&text.trim().to_lowercase().as_str()));
    }
    let question = Request {
        kind: RequestKind::Question,
        options: vec!["a".into(), "b".into()],
        ..Request::default()
    };
    assert!(matches!(question.parse_choice(text), Err(_) | Ok(Choice::Answers(_))));
    assert!(words_with_code(text, "0123456789abcdef0123456789abcdef").is_none() || text.len() > 32);
    if let Ok(tool) = text.parse() {
        assert!(!call_text(&tool).contains(|c: char| c.is_control() && c != '\n'));
    }
});
