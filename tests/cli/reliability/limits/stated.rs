//! Each limit that the manual states, just below it and far above.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use super::{assert_no_flaw, capped, flaw};
use crate::support::Sandbox;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// A name, the MiB of memory that it may take, shell code that tries the size `$n`, and what that
/// must print for a size just below the limit and for one far above.
type Limit = (&'static str, usize, &'static str, [(usize, &'static str); 2]);

fn try_all(prelude: &str, limits: &[Limit]) {
    let tries = limits.iter().flat_map(|(name, mib, code, sizes)| {
        sizes.iter().map(move |(size, expected)| {
            let output = capped(&Sandbox::new(), *mib, 30, &format!("n={size}; {prelude}\n{code}"));
            flaw(&format!("{name}, {size}"), &output, expected)
        })
    });
    assert_no_flaw(tries);
}

#[test]
fn of_a_message() {
    const JUDGED: &str = "sync-a.sh: judged";
    #[rustfmt::skip]
    try_all("gate tool_use 'echo judged; exit 1'; gate own 'echo judged; exit 1'", &[
        ("bytes", 150, r#"fill $n | send PreToolUse '"tool_name":"Read","more":"%s"'"#,
            [(64 * MIB - 100, JUDGED),
                (300 * MIB, "sync-a.sh: the agent's message is over the limit of 64 MiB")]),
        ("bytes of --data", 210,
            r#"{ printf '"'; fill $n 2>&-; printf '"'; } | tenter emit own --data -"#,
            [(64 * MIB - 2, JUDGED), (1 << 40, "limit of 64 MiB")]),
        ("depth", 30, "{ fill $n [; fill $n ]; } | call mcp__a__b %s",
            [(127, JUDGED),
                (MIB, "sync-a.sh: the agent's message is nested deeper than the limit of 128")]),
        ("depth of --data", 30, "{ fill $n [; fill $n ]; } | tenter emit own --data -",
            [(128, JUDGED), (MIB, "limit of 128")]),
        ("values in an argument", 30,
            r#"repeat $n 0, | call AskUserQuestion '{"questions":[%s0]}'"#,
            [(9999, JUDGED), (MIB, "limit of 10000 values")]),
        ("paths", 60, r#"seq -s, $n | tr -d '\n' | call Grep '{"glob":"%s"}'"#,
            [(9999, JUDGED), (500_000, "limit of 10000")]),
        ("a path", 30, r#"gate tool_use '# tenter: writes=/**
            echo judged; exit 1'; repeat $n a/ | call Write '{"file_path":"/%s"}'"#,
            [(16 * KIB - 1, JUDGED), (2 * MIB, "32 KiB each")]),
        ("$4", 30,
            r#"gate tool_use 'echo "$4" |
            jq -r "[.truncated, (.tool.input.content | length > 40000)] | @csv"; exit 1'
            fill $n | call Write '{"file_path":"a","content":"%s"}'"#,
            [(126 * KIB, ": ,true"), (5 * MIB, ": true,false")]),
        ("a variable", 40, r"gate tool_use 'echo ${#TENTER_COMMAND}; exit 1'; fill $n | run",
            [(127 * KIB, ": 130048"), (5 * MIB, "over 128 KiB")]),
    ]);
}

#[test]
fn of_a_shell_line() {
    const READ: &str = "sync-a.sh: read";
    const UNREAD: &str = "sync-a.sh: unsure";
    let gate = concat!(
        r#"gate tool_use 'if tenter get tool.commands >/dev/null; then echo read; "#,
        r#"else tenter get tool.unsure | sed "s/.*/unsure/"; fi; exit 1'"#,
    );
    #[rustfmt::skip]
    try_all(gate, &[
        // A gate with filters starts for a line that it cannot be given only if that may concern
        // it.
        ("bytes", 100, concat!(
            r"gate tool_use '# tenter: runs=rm'; { printf 'echo rm #'; fill $n; } | run; ",
            r"tenter why",
        ),
            [(256 * KIB - 9, "nothing fits"), (5 * MIB, "over 128 KiB")]),
        ("bytes that are searched", 100,
            r"gate tool_use '# tenter: runs=rm'; fill $n | run; tenter why",
            [(MIB - 100, "nothing fits"), (5 * MIB, "over 128 KiB")]),
        ("brackets", 100, "{ repeat $n '{ '; printf ls; repeat $n '; }'; } | run",
            [(64, READ), (20_000, UNREAD)]),
        ("wrappers", 100, "{ repeat $n 'env '; printf ls; } | run", [(15, READ), (20_000, UNREAD)]),
        ("scripts", 100, "{ repeat $n 'eval '; printf ls; } | run", [(14, READ), (10_000, UNREAD)]),
        ("arguments", 100, "{ printf 'ls '; seq -s ' ' $n | tr -d '\n'; } | run",
            [(4096, READ), (20_000, UNREAD)]),
        ("paths", 100, r"{ printf ls; seq -f ' >/%0999g' $n | tr -d '\n'; } | run",
            [(49, READ), (120, UNREAD)]),
        ("paths of a glob", 100, r#"gate tool_use 'echo "[$(tenter get tool.unsure)]"; exit 1'
            seq -f %0200g $n | xargs touch; printf 'cat *' | run"#,
            [(195, ": []"), (3000, "was cut")]),
    ]);
}

/// To search it for each pattern of each recipe would take minutes.
#[test]
fn a_line_of_twenty_megabytes_is_refused_with_little_work() {
    let sandbox = Sandbox::new();
    sandbox.shell("tenter recipe add guard-commands guard-services protect-secrets");
    capped(&sandbox, 150, 30, "repeat 4000000 'a-b; ' | run")
        .answer()
        .assert_blocks("over 128 KiB");
}

#[test]
fn of_what_a_gate_says() {
    #[rustfmt::skip]
    try_all(r#"says() { gate ${2:-tool_use} "$1"; }; ls_call() { printf ls | run; }
        text() { echo "head -c $n /dev/zero | tr '\\0' x"; }
        length() { jq -r "$1"' | if test("cut \u2026")
            then "cut to \(length / 1000 | ceil)000" else length end'; }"#, &[
        ("a reply", 30, r#"says "$(text) | tenter reply --context -"; ls_call | cut -c1-400"#,
            [(MIB, "additionalContext"), (1 << 40, "limit of 1 MiB")]),
        ("a reply's file", 30,
            r#"says "{ printf {}; $(text) | tr x ' ' | head -c 999; } >\$TENTER_REPLY;
            [ $n = 999 ] || truncate -s $n \$TENTER_REPLY"
            ls_call; tenter why"#, [(999, "exit 0"), (1 << 30, "limit of 1 MiB")]),
        ("a reply's lines", 30,
            r#"says "yes '{\"allow\":true}' | head -n $n >\$TENTER_REPLY"; ls_call"#,
            [(10_000, r#""allow""#), (MIB, "limit of 10000 lines")]),
        ("a reason", 30, concat!(
            r#"says "$(text); exit 1"; ls_call | length "#,
            r#".hookSpecificOutput.permissionDecisionReason"#,
        ),
            [(7980, "7991"), (100 * MIB, "cut to 8000")]),
        ("context", 30, concat!(
            r#"says "$(text) | tenter reply --context -"; ls_call | "#,
            r#"length .hookSpecificOutput.additionalContext"#,
        ),
            [(64_000, "64000\n"), (MIB, "cut to 64000")]),
        ("logged output", 30, r#"says "seq -f %099g $n"; ls_call; 
            cat ~/.local/state/tenter/sessions/s1/hooks.log >log
            echo "$(grep -c 'out: 0*[1-9]' log) lines," \
                "cut: $(grep -c cut log), $(($(wc -c <log) >> 21))""#,
            [(3000, "3000 lines, cut: 0, 0"), (500_000, "cut: 1, 0")]),
        ("waiting context", 30,
            r#"says 'seq '$n' | sed "s/.*/{\"context\":\"[&]\"}/" >$TENTER_REPLY' agent_complete
            send Stop '"a":0'; ls_call >told
            echo "$(grep -o '\[[0-9]*]' told | wc -l)" \
                "from $(grep -o '\[[0-9]*]' told | head -n 1)""#,
            [(100, "100 from [1]"), (5000, "100 from [4901]")]),
        ("waiting context's bytes", 30,
            r#"says "for i in \$(seq $n); do { echo [\$i]; head -c 60000 /dev/zero | tr '\\0' x; } |
            tenter reply --context -; done" agent_complete
            for turn in 1 2 3 4; do send Stop '"a":0' >/dev/null
            sed -i "s/echo \[/echo [$turn./" ~/.config/tenter/hooks/*/*; done
            ls_call | grep -o '\[[0-9.]*]' | wc -l | sed 's/.*/kept &./'"#,
            [(4, "kept 16."), (17, "kept 17.")]),
        ("waiting notices", 30,
            r#"says 'seq '$n' | sed "s/.*/{\"notice\":\"[&]\"}/" >$TENTER_REPLY'; ls_call"#,
            [(100, "[1]"), (5000, "earlier notices were dropped")]),
    ]);
}

#[test]
fn of_a_replaced_output() {
    let code = r#"gate tool_result "{ printf '{\"output\":\"';
        head -c $n /dev/zero | tr '\\0' x; printf '\"}'; } >\$TENTER_REPLY"
        send PostToolUse '"tool_name":"Bash","tool_response":{"stdout":""}' | cut -c1-300"#;
    try_all(
        "",
        &[(
            "bytes",
            300,
            code,
            [(64 * MIB, r#""stdout":"xxx"#), (140 * MIB, "64 MiB for an output")],
        )],
    );
}

#[test]
fn of_what_is_kept() {
    #[rustfmt::skip]
    try_all("state=~/.local/state/tenter", &[
        ("a turn's paths", 30,
            r#"gate agent_complete 'echo $(tenter get paths | wc -l) \
                "[$(tenter get unsure | cut -c1)]"; exit 1'
            seq -s '","' $n | tr -d '\n' |
            send PostToolUse '"tool_name":"Write","tool_input":{"file_path":["%s"]}'
            send Stop '"a":0' | sed 's/\[.]/cut/'"#, [(500, "500 []"), (5000, "500 cut")]),
        ("a log", 30, r"gate tool_use true; printf ls | run
            truncate -s $n $state/sessions/s1/hooks.log; printf ls | run
            echo $(ls $state/sessions/s1)",
            [(4 * MIB, "hooks.log scratch"), (1 << 30, "hooks.log hooks.log.1")]),
        ("a project's logs", 30, r"tenter init >/dev/null; mkdir -p .tenter/hooks/tool_use
            echo >.tenter/hooks/tool_use/sync-a.sh
            tenter trust >/dev/null; seq -f .tenter/sessions/%g $((n - 1)) | xargs mkdir -p
            seq -f .tenter/sessions/%g/hooks.log $((n - 1)) | xargs touch; printf ls | run
            echo kept $(ls .tenter/sessions/*/hooks.log | wc -l).",
            [(50, "kept 50."), (2000, "kept 50.")]),
        ("a field of the history", 30, r#"fill $n | send UserPromptSubmit '"prompt":"%s"'
            tenter history --json | jq -c 'select(.prompt) | [.truncated, (.prompt | length)]'"#,
            [(16 * KIB, "[null,16384]"), (4 * MIB, "[true,16385]")]),
        ("a pinned tree's bytes", 150,
            r"mkdir -p .tenter/hooks/_lib; printf '\177ELF' >.tenter/hooks/_lib/a
            truncate -s $n .tenter/hooks/_lib/a; tenter trust >/dev/null && echo pinned",
            [(64 * MIB, "pinned\n"), (1 << 30, "over 64 MiB")]),
        ("a pinned tree's files", 60, "mkdir -p .tenter/hooks/_lib; (cd .tenter/hooks/_lib; seq $n \
            | xargs touch); tenter trust && echo pinned",
            [(9990, "pinned\n"), (30_000, "10000 files")]),
    ]);
}

#[test]
fn of_the_files_that_are_looked_at() {
    #[rustfmt::skip]
    try_all("", &[
        // Links to one file are quick to make.
        ("by a glob", 100,
            r#"gate tool_use 'echo "[$(tenter get tool.unsure)]"; exit 1'; mkdir a; : >a/0
            seq -f %.0f $((n / 100)) | (cd a; xargs touch); mkdir d; for i in $(seq 100)
            do ln -s ../a d/$i; done
            printf 'cat d/*/*.none' | run"#, [(99_000, ": []"), (500_000, "100000")]),
        ("for secrets", 30,
            r#"seq -f %g.env $n | xargs touch; send UserPromptSubmit '"prompt":"a"'; echo judged."#,
            [(1000, "judged."), (10_000, "too large to be searched")]),
        ("by a checkpoint", 100, r#"send UserPromptSubmit '"prompt":"a"'; printf ./script | run
            truncate -s $n a; send Stop '"a":0'; tenter undo --dry-run"#,
            [(10 * MIB, "delete  a"), (1 << 40, "a (too large)")]),
    ]);
}

#[test]
fn of_other_input() {
    #[rustfmt::skip]
    try_all("", &[
        ("a prompt to send", 30, "fill $n 2>&- | tenter send nobody -",
            [(64 * KIB, "nobody"), (1 << 40, "64 KiB")]),
        ("a callback's delay", 30, "tenter callback set --session nobody --after ${n}d hello",
            [(365, "nobody"), (1 << 40, "--after")]),
        ("an answer in Claude's format", 30, r##"gate tool_use "# tenter: format=claude
            printf '{\"decision\":\"block\",\"reason\":\"judged\"'
            head -c $n /dev/zero | tr '\\0' ' '; echo }"; printf ls | run"##,
            [(MIB - 100 * KIB, "judged"), (100 * MIB, "limit of 1 MiB")]),
        ("Grok's log", 100, r#"gate tool_result 'tenter get tool.unsure; exit 1'; mkdir terminal
            fill 99 >terminal/a.log
            if [ $n -lt 20000000 ]; then fill $n >terminal/a.log
            else truncate -s $n terminal/a.log; fi
            echo '{"hook_event_name":"PostToolUse","tool_name":"run_terminal_command",
                "tool_use_id":"a","toolResultTruncated":true,
                "transcript_path":"'$PWD/t'"}' | tenter hook grok"#,
                [(16 * MIB, "from its log"), (1 << 30, "first 128 KiB")]),
    ]);
}

#[test]
fn of_a_message_on_the_daemons_socket() {
    let sandbox = Sandbox::new();
    capped(&sandbox, 100, 30, "tenter daemon start").ok();
    let path = sandbox.shell("printf %s ~/.local/state/tenter/daemon/*.sock");
    let ask = |padding: usize| {
        let mut socket = UnixStream::connect(&path).unwrap();
        let sent = (0..padding).take_while(|_| socket.write_all(&[b' '; KIB]).is_ok()).count();
        let _ = socket.write_all(b"{\"ask\":\"about\"}\n");
        let mut answer = String::new();
        BufReader::new(socket).read_line(&mut answer).unwrap();
        (sent, answer)
    };

    let (sent, answer) = ask(100 * KIB);
    assert!(sent < 100 * KIB && answer.contains("limit of 1 MiB"), "{sent} KiB: {answer}");
    assert!(ask(KIB - 1).1.contains("pid"));
}
