//! Any command line is read or given up on, with no crash.
#![no_main]

use tenter::event::WindowsShell;
use tenter::facts::line::{self, Start};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (home, tmpdir) = (Some("/home".into()), Some("/tmp".into()));
    line::read(text, Start { cwd: "/project".into(), home, tmpdir, ..Start::default() });
    let words = [text.split(' ').map(str::to_owned).collect()];
    for shell in [WindowsShell::PowerShell, WindowsShell::Cmd] {
        line::may_differ(shell, &line::as_bash(shell, text), &words);
    }
    line::pitfalls(text, true);
});
