//! Any command line is read or given up on, with no crash.
#![no_main]

use std::path::Path;

use tenter::facts::line::WindowsShell;

libfuzzer_sys::fuzz_target!(|line: &str| {
    tenter::facts::line::read(line, Path::new("/project"), Some(Path::new("/home")), Some("/tmp"));
    let words = [line.split(' ').map(str::to_owned).collect()];
    for shell in [WindowsShell::PowerShell, WindowsShell::Cmd] {
        shell.may_differ(&shell.as_bash(line), &words);
    }
    tenter::facts::line::pitfalls(line, true);
});
