//! A prompt for the scripted model, after any number of tool results.
#![no_main]

use tenter::model::script::{Entry, next_step};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut conversation = vec![Entry::Text(text.to_owned())];
    for _ in 0..4 {
        next_step(&conversation);
        conversation.push(Entry::ToolResult);
    }
    // A turn that has ended has no script.
    conversation.push(Entry::FinalReply);
    assert_eq!(next_step(&conversation).text, "ok");
});
