//! A line between an editor and its agent, and each answer to it if it opens a dialog.
#![no_main]

use serde_json::Value;
use tenter::event::{Choice, Question};
use tenter::service::editors::messages::{News, Side, read};

libfuzzer_sys::fuzz_target!(|line: &[u8]| {
    read(Side::Editor, line);
    let Some(News::Dialog(dialog)) = read(Side::Agent, line) else { return };
    let questions = Question::all_of(&(dialog.form.tool)(&dialog.params, &Value::Null));
    let answers = questions.into_iter().map(|question| question.options).collect();
    for choice in [Choice::Yes, Choice::No(None), Choice::Answers(answers)] {
        assert!((dialog.form.result)(&dialog.params, &choice).is_object());
    }
});
