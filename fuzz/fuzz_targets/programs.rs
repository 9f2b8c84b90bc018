//! Any file of `_programs` is read or refused, and its examples are judged with no crash.
#![no_main]

use tenter::facts::programs::{Programs, examples, format};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(file) = format::parse("own", text) else { return };
    let mut programs = Programs::default();
    programs.add(&file);
    file.examples.keys().for_each(|line| drop(examples::summary(&programs, line)));
});
