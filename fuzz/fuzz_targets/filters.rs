//! A command pattern approves only what it matches, and a script's examples are whole lines.
#![no_main]

use tenter::facts::filter::CommandPattern;
use tenter::facts::line::{self, Start};
use tenter::service::scripts::examples;

libfuzzer_sys::fuzz_target!(|text: &str| {
    assert!(
        examples::parse(text).all(|(_, _, example)| !example.is_empty() && !example.contains('\n'))
    );
    let Some((pattern, command)) = text.split_once('\n') else { return };
    let Ok(pattern) = CommandPattern::parse(pattern) else { return };
    pattern.may_hide_in(command);
    for command in line::read(command, Start::default()).iter().flat_map(|line| &line.invocations) {
        assert!(pattern.matches(command) || !pattern.covers(command));
    }
});
