//! A command pattern approves only what it matches, and a script's examples are whole lines.
#![no_main]

use tenter::facts::line::CommandPattern;
use tenter::service::scripts::examples;

libfuzzer_sys::fuzz_target!(|text: &str| {
    assert!(
        examples::parse(text).all(|(_, _, example)| !example.is_empty() && !example.contains('\n'))
    );
    let Some((pattern, command)) = text.split_once('\n') else { return };
    let Ok(pattern) = CommandPattern::parse(pattern) else { return };
    let words: Vec<String> = command.split(' ').map(str::to_owned).collect();
    pattern.may_hide_in(command);
    assert!(pattern.matches(&words) || !pattern.covers(&words));
});
