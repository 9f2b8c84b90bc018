//! What a test's commands printed, compared with the test's snapshot when its sandbox goes.
//!
//! After a change of wording, run the tests with `INSTA_UPDATE=always` and read git's diff.

use std::cell::Cell;
use std::fmt::Write;
use std::sync::{LazyLock, Mutex};
use std::thread;

use regex_lite::Regex;
use tenter::text::shell_word;

use super::sandbox::{Output, repository};

/// What differs from one run or machine to the next.
static UNSTEADY: LazyLock<[(Regex, &str); 11]> = LazyLock::new(|| {
    [
        (r"(/private)?/var/tmp/tenter-\w{6}", "[ROOT]"),
        (r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d)?Z?", "[TIME]"),
        (r"\b\d+ ms\b", "[N] ms"),
        (r"\(\d+ s\)", "([N] s)"),
        (r"(?m) [ \d]\ds(  |$)", "  Ns$1"),
        (r"\b[rb][0-9a-f]{6}\b", "[ID]"),
        (r"\b[0-9a-f]{10}\b", "[SESSION]"),
        (r"\b[0-9a-f]{12,}\b", "[HASH]"),
        (r"\b(pid|process|-CONT) +\d+", "$1 [PID]"),
        (r"\[\d+\] (start|out|err|end):", "[PID] $1:"),
        (r"127\.0\.0\.1:\d{4,}", "127.0.0.1:[PORT]"),
    ]
    .map(|(pattern, mark)| (Regex::new(pattern).unwrap(), mark))
});

/// `text` as it would be in any other run.
pub fn steady(text: &str) -> String {
    let text = text.replace(env!("CARGO_BIN_EXE_tenter"), "[TENTER]");
    let text = text.replace(&format!(" {}", env!("CARGO_PKG_VERSION")), " [VERSION]");
    UNSTEADY.iter().fold(text, |text, (pattern, mark)| pattern.replace_all(&text, *mark).into())
}

#[derive(Debug, Default)]
pub struct Transcript(Mutex<String>);

impl Transcript {
    pub fn add(&self, Output { command, stderr, code, .. }: &Output, stdout: &str) {
        // A long script is known by its last line.
        let words = command.iter().map(|word| shell_word(word.lines().last().unwrap_or_default()));
        let command = words.collect::<Vec<_>>().join(" ");
        let mut entry = format!("$ {}\n{stdout}", steady(&command).replace("[ROOT]/bin/", ""));
        for line in stderr.lines() {
            writeln!(entry, "2> {line}").unwrap();
        }
        if *code != 0 {
            writeln!(entry, "[exit {code}]").unwrap();
        }
        writeln!(self.0.lock().unwrap(), "{}", steady(&entry)).unwrap();
    }
}

thread_local! {
    /// How many transcripts this test has ended. It has one for each sandbox.
    static ENDED: Cell<u32> = const { Cell::new(0) };
}

impl Drop for Transcript {
    fn drop(&mut self) {
        if thread::panicking() {
            return;
        }
        let text = std::mem::take(self.0.get_mut().unwrap());
        if text.is_empty() {
            return;
        }
        let path = thread::current().name().expect("it ends on its test's thread").to_owned();
        let (module, name) = path.rsplit_once("::").unwrap();
        ENDED.set(ENDED.get() + 1);
        let name = if ENDED.get() == 1 { name.into() } else { format!("{name}-{}", ENDED.get()) };
        let folder = repository("tests/cli/transcripts").join(module.replace("::", "/"));
        insta::with_settings!({
            snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true
        }, { insta::assert_snapshot!(name, text) });
    }
}
