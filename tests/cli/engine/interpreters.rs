//! What runs a script, whichever editor wrote it.

use crate::scene::refuse;
use crate::support::Sandbox;
use crate::support::sandbox::lab_folder;

/// Each says the event that it got and its own extension, over two lines of code, and fails.
const SOURCES: [(&str, &str); 5] = [
    ("sh", "said=\"$1 sh\"\necho \"$said\"\nexit 1\n"),
    ("py", "import sys\nprint(sys.argv[1], 'py')\nsys.exit(1)\n"),
    ("js", "console.log(require('process').argv[2], 'js')\nprocess.exitCode = 1\n"),
    ("mjs", "import p from 'node:process'\nconsole.log(p.argv[2], 'mjs'); p.exitCode = 1\n"),
    ("SH", "echo \"$1 SH\"\nexit 1\n"),
];

#[track_caller]
fn assert_says(sandbox: &Sandbox, name: &str, source: &[u8], said: &str) {
    let path = sandbox.write(format!(".tenter/hooks/tool_use/{name}"), source);
    assert_eq!(
        sandbox.before_command("ls").reason(),
        format!("{name}: {said}"),
        "{}",
        source.escape_ascii()
    );
    assert_eq!(std::fs::read(&path).unwrap(), source);
    std::fs::remove_file(path).unwrap();
}

fn as_saved_on_windows(source: &str) -> [Vec<u8>; 4] {
    let crlf = source.replace('\n', "\r\n");
    let utf16 = format!("\u{feff}{crlf}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    [format!("\u{feff}{source}").into(), format!("\u{feff}{crlf}").into(), crlf.into(), utf16]
}

#[test]
fn a_known_extension_chooses_the_interpreter_and_needs_no_run_bit() {
    let sandbox = Sandbox::with_live_tree();
    for (extension, source) in SOURCES {
        assert_says(
            &sandbox,
            &format!("sync-a.{extension}"),
            source.as_bytes(),
            &format!("tool_use {extension}"),
        );
    }
}

#[test]
fn crlf_and_a_byte_order_mark_make_no_difference() {
    let sandbox = Sandbox::with_live_tree();
    for ((extension, source), shebang) in
        SOURCES.into_iter().zip(["/bin/bash", "/usr/bin/env python3", "/usr/bin/env node"])
    {
        for source in [source.to_owned(), format!("#!{shebang}\n{source}")] {
            for saved in as_saved_on_windows(&source) {
                assert_says(
                    &sandbox,
                    &format!("sync-a.{extension}"),
                    &saved,
                    &format!("tool_use {extension}"),
                );
            }
        }
    }
}

#[test]
fn bare_carriage_returns_do_not_turn_a_gate_into_a_comment() {
    assert_says(
        &Sandbox::with_live_tree(),
        "sync-a.sh",
        b"#!/bin/sh\r# mine\recho no\rexit 1\r",
        "no",
    );
}

#[test]
fn a_script_with_crlf_still_finds_the_helpers_beside_it() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.write(".tenter/hooks/_lib/words.sh", "word=found\n");
    let shell = ". \"$(dirname \"$0\")/../_lib/words.sh\"\r\necho $word\r\nexit 1\r\n";
    assert_says(&sandbox, "sync-a.sh", shell.as_bytes(), "found");
}

#[test]
fn a_shebang_wins_over_the_extension_and_keeps_its_arguments() {
    let sandbox = Sandbox::with_live_tree();
    assert_says(
        &sandbox,
        "sync-a.sh",
        b"#!/usr/bin/env python3\nraise SystemExit('python')",
        "python",
    );
    assert_says(&sandbox, "sync-a.py", b"#!/bin/sh -e\necho stops\nfalse\nexit 0", "stops");
    assert_says(&sandbox, "sync-a.sh", b"#!/usr/bin/env -S WORD=set sh\necho $WORD; exit 1", "set");
}

#[test]
fn powershell_gets_the_arguments_the_variables_and_stdin() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.script(
        sandbox.bin.join("pwsh"),
        &format!("exec '{}/pwsh/bin/pwsh' \"$@\"", lab_folder().display()),
    );
    let source = "param($Name, $Session, $Time, $Json)\n\
                  $whole = [Console]::In.ReadToEnd() | ConvertFrom-Json\n\
                  $tool = ($Json | ConvertFrom-Json).tool\n\
                  [Console]::Error.WriteLine(\"$Name $env:SX_SESSION_ID $($tool.command) \
                  $($whole.native.tool_name) é\")\nexit 1\n";
    let [.., utf16] = as_saved_on_windows(source);
    for saved in [source.as_bytes(), &utf16] {
        assert_says(&sandbox, "sync-a.ps1", saved, "tool_use s1 ls Bash é");
    }
}

#[test]
fn any_other_file_is_executed_directly() {
    let sandbox = Sandbox::with_live_tree();
    std::fs::copy("/usr/bin/false", sandbox.path(".tenter/hooks/tool_use/sync-binary")).unwrap();
    sandbox.before_command("ls").assert_blocks("sync-binary: exit code 1");
}

#[test]
fn a_windows_script_is_skipped() {
    let sandbox = Sandbox::with_live_tree();
    for name in ["sync-a.bat", "sync-b.CMD"] {
        sandbox.project_hook(&format!("tool_use/{name}"), &refuse("ran"));
    }
    sandbox.before_command("ls").assert_silent();
    sandbox.tenter(&["list"]).ok().matches_snapshot();
}

#[test]
fn a_gate_that_cannot_start_blocks_and_says_how_to_mend_it() {
    for (setup, cause) in [
        ("echo 'exit 0' >sync-a", "chmod +x"),
        ("echo 'exit 0' >sync-a; chmod +x sync-a", "#!/bin/sh"),
        ("echo '#!/usr/bin/env nonesuch' >sync-a.sh", "its interpreter nonesuch is not installed"),
        ("ln -s gone sync-a.sh", "cannot be read"),
        ("mkfifo sync-a.sh", "not a regular file"),
    ] {
        let sandbox = Sandbox::with_live_tree();
        sandbox.shell(&format!("cd .tenter/hooks/tool_use; {setup}"));
        sandbox.before_command("ls").assert_blocks(cause);
    }
}
