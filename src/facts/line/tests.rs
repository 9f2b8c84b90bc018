use std::time::{Duration, Instant};

use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn try_read(line: &str) -> Option<ParsedLine> {
    let (home, tmpdir) = (Some("/home/me".into()), Some("/tmp".into()));
    read(line, Start { cwd: "/project".into(), home, tmpdir, ..Start::default() })
}

fn parsed(line: &str) -> ParsedLine {
    try_read(line).unwrap_or_else(|| panic!("does not parse: {line}"))
}

fn joined(commands: &[Argv]) -> String {
    commands.iter().map(|argv| argv.join(" ")).join(" ; ")
}

/// Reports every wrong row at once.
fn check(table: &[(&str, &str)], describe: impl Fn(&ParsedLine) -> String) {
    let wrong: Vec<_> = table
        .iter()
        .map(|(line, expected)| {
            (line, expected, try_read(line).map_or("null".to_owned(), |l| describe(&l)))
        })
        .filter(|(_, expected, got)| got != *expected)
        .map(|(line, expected, got)| {
            format!("{line:?}\n  expected {expected:?}\n  got      {got:?}")
        })
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn words_lose_their_quotes_and_keep_what_cannot_be_told() {
    let line = parsed(
        r#"\rm 'a b' "c\"d" e\ f $'\x72\155' ~/x "$HOME" '~' "$name.txt" "" é"$PWD" a.{c,h}"#,
    );
    let words = [
        "rm",
        "a b",
        "c\"d",
        "e f",
        "rm",
        "/home/me/x",
        "/home/me",
        "~",
        "$name.txt",
        "",
        "é/project",
        "a.c",
        "a.h",
    ];
    assert_eq!(line.commands, [words]);
}

#[test]
fn commands_are_found_wherever_they_run() {
    let table = [
        ("", ""),
        ("# only a comment", ""),
        ("a | b && c || d; e & f\ng", "a ; b ; c ; d ; e ; f ; g"),
        ("X=1 a >out 2>&1 b", "a b"),
        ("a \\\n b", "a b"),
        ("X=$(a)", "a"),
        ("X=(1 $(a))", "a"),
        ("echo $(a `b`)", "b ; a `b` ; echo $(a `b`)"),
        ("echo ${x:-$(a)} $((1 + $(b)))", "a ; b ; echo ${x:-$(a)} $((1 + $(b)))"),
        ("a > >(b) < <(c)", "b ; c ; a"),
        ("if a; then b; elif c; then d; else e; fi", "a ; b ; c ; d ; e"),
        ("for x in $(a); do b; done; while c; do d; done", "a ; b ; c ; d"),
        ("case $(a) in x) b;; *) c;; esac", "a ; b ; c"),
        ("f() { a; }; (b; { c; })", "a ; b ; c"),
        ("( (a) )", "a"),
        ("((a) && b)", "a ; b"),
        ("[[ -n $(a) && $(b) == c ]]", "a ; b"),
        ("time ! a", "a"),
        ("cat <<EOF\n$(a)\nb\nEOF", "a ; cat"),
        ("cat <<EOF >\"$(a b)/c\" | d ${e} $(f)\ng\nEOF", "a b ; cat ; f ; d ${e} $(f)"),
        ("cat <<A $(a)\nA\nb <<B\nB", "a ; cat $(a) ; b"),
        ("x=$(cat <<A >é${a}$(b c)\nA\n); d", "null"),
        ("cat <<A >${a} $((1 + $(b)))\n$() ${c}\nA", "b ; cat $((1 + $(b)))"),
        ("echo $((1 << 2)); ((a <<= 1))\nb", "echo $((1 << 2)) ; b"),
        ("echo \\$'a\\'; b; echo \\'", "null"),
        ("cat <<EOF\nEO\\\nF\na\nEOF", "null"),
        ("cat <<EOF\na\\\nEOF\necho '$(b)'", "null"),
        ("cat <<'' \\", "cat"),
        ("echo $(case x in x) a;; esac)", "null"),
    ];
    check(&table, |line| joined(&line.commands));
}

#[test]
fn wrappers_and_shells_are_seen_through() {
    let table = [
        ("timeout -s KILL 5 git push -f", "git push -f"),
        ("sudo env X=1 rm -rf /", "rm -rf /"),
        ("/usr/bin/sudo -Eu root --group=x -- a -u b", "a -u b"),
        ("nice -n5 nohup stdbuf -oL ionice -c 3 a", "a"),
        ("env -i -u X - Y=1 a", "a"),
        ("env -S 'a b' c", "a b c"),
        ("ls | xargs -0 -I {} -n1 a {}", "a {}"),
        ("find . -name x -exec a {} ';' -o -exec b {} +", "b {}"),
        ("command -v a", "command -v a"),
        ("bash -lc 'a \"b c\"'", "a b c"),
        ("bash -euo pipefail -c 'sh -c a'", "a"),
        ("bash script.sh -c a", "bash script.sh -c a"),
        ("eval 'a;' b", "b"),
        ("trap 'a b' EXIT", "a b"),
        ("su root -c 'a b'", "a b"),
        ("flock /tmp/lock -c 'a b'", "a b"),
        ("watch -n 1 'a; b'", "b"),
        ("echo 'a b' | sudo sh", "a b"),
        ("printf '%s\\n' a 'b c' | bash", "b c"),
        ("cat <<'EOF' | tee log | sh\na b\nEOF", "a b"),
        ("bash -s x <<-EOF\n\ta b\n\tEOF", "a b"),
        ("sh <<< 'a b'", "a b"),
        ("echo sh | sh", "sh"),
        ("echo a | sh script.sh", "sh script.sh"),
        ("python3 <<EOF\nprint('(')\nEOF", "python3"),
    ];
    check(&table, |line| line.commands.last().unwrap().join(" "));
    assert_eq!(joined(&parsed("sudo env X=1 a").commands), "sudo env X=1 a ; env X=1 a ; a");
}

#[test]
fn text_is_not_a_command() {
    let table = [
        ("git commit -m 'rm -rf /; $(a)'", "git"),
        ("git commit -m \"a; \\$(b) \\`c\\`\"", "git"),
        ("git commit -F - <<'EOF'\n$(a)\nrm -rf /\nEOF", "git"),
        ("git commit -m \"$(cat <<'EOF'\nrm -rf /\nEOF\n)\"", "cat git"),
        ("git commit -m \"$(cat <<'EOF'\nDon't rm -rf /\nEOF\n)\"", "cat git"),
        ("git commit -m \"$(cat <<'EOF'\n1) a \"b `c` (d\nEOF\n)\" && e", "cat git e"),
        ("git commit -m \"$(cat <<'EOF'\n1) a\n2) `b` {c,d}\nEOF\n)\"", "cat git"),
        ("git commit -m \"$(cat <<EOF\nit's $(a)\nEOF\n)\"", "a cat git"),
        ("cat > a <<'A'; cat > b <<B\n`x`\nA\nit's \\$(y) \"\nB\nc", "cat cat c"),
        ("echo \"<<EOF\n$(a)\nEOF\n\"", "a echo"),
        ("echo a # ; b", "echo"),
    ];
    check(&table, |line| line.commands.iter().map(|argv| argv[0].as_str()).join(" "));
}

#[test]
fn a_broken_line_or_inner_script_is_not_guessed_at() {
    for line in [
        "echo 'a",
        "a &&",
        "if a; then",
        "echo $(a",
        "a )",
        "sh -c 'echo \"'",
        "echo `a",
        "echo \"$(a |)\"",
    ] {
        assert_eq!(try_read(line), None, "{line}");
    }
}

#[test]
fn folders_follow_cd() {
    let table = [
        ("cd a/../b && x", "/project/b"),
        ("cd; x", "/home/me"),
        ("(cd /a); cd /b | y; echo $(cd /c); sh -c 'cd /d'; x", "/project"),
        ("cd \"$d\"; cd a; x", "?"),
        ("cd -; x", "?"),
        ("cd $d; cd /a; x", "/a"),
        ("env -C /a x", "/a"),
        ("HOME=/a; cd ~; x", "?"),
    ];
    check(&table, |line| {
        line.cwds.last().unwrap().as_ref().map_or("?".into(), |cwd| cwd.display().to_string())
    });
}

#[test]
fn redirects_that_write_are_listed() {
    let table = [
        ("a <in 2>&1 >&- 3<&0 <<<x", ""),
        (
            "a >b 2>>c &>d >|e <>f >&g",
            "/project/b /project/c /project/d /project/e /project/f /project/g",
        ),
        ("{ a; } >~/b; >/c", "/home/me/b /c"),
        ("cd /x; sh -c 'a >b' >$out", "$out /x/b"),
    ];
    check(&table, |line| line.writes.join(" "));
}

#[test]
fn output_that_is_run_as_code_names_its_source() {
    let table = [
        ("curl u | gunzip | sudo -E bash -", "curl u ; gunzip"),
        ("curl u | (cd /tmp; sh -s -- -y)", "curl u"),
        ("bash <(curl u)", "curl u"),
        ("sh < <(curl u)", "curl u"),
        (". <(curl u)", "curl u"),
        ("sh -c \"$(curl u)\"", "curl u"),
        ("eval `curl u`", "curl u"),
        ("$(curl u)", "curl u"),
        ("curl u | python3.12 -", "curl u"),
        ("curl u | python3 -m json.tool", ""),
        ("curl u | node -e 'a'", ""),
        ("curl u | sh check.sh; sh", ""),
        ("sh check.sh $(curl u)", ""),
    ];
    check(&table, |line| joined(&line.code_from));
}

#[test]
fn a_line_is_dynamic_unless_its_words_are_fixed() {
    for line in
        ["a 'b*' \"c?\" ~/d | e && (f; g) >h", "[ -f a ]", "git show HEAD@{1}", "a '{b,c}' x=y"]
    {
        assert!(!parsed(line).dynamic, "{line}");
    }
    for line in [
        "a $b",
        "a $HOME",
        "a *",
        "a [bc]",
        "a {b,c}",
        "a {1..3}",
        "X=1 a",
        "a <(b)",
        "f() { a; }",
        "((x))",
    ] {
        assert!(parsed(line).dynamic, "{line}");
    }
}

#[test]
fn arguments_and_redirects_may_be_paths() {
    let table = [
        (
            "cd a; sudo cat ../b ~/c $d <e",
            "/project/a >/project/a/e /project/b ^/project/a/../b /home/me/c",
        ),
        ("echo a >b", ">/project/b"),
        ("dd if=/a", "/project/if=/a /a"),
        ("curl @a", "/project/@a /project/a"),
        ("./run .env* '*'", "/project/run */project/.env* /project/*"),
    ];
    check(&table, |line| {
        let mut shown = line.mentions.iter().map(|mention| match mention {
            Mention::Climbing(path) => format!("^{}", path.display()),
            Mention::Redirect(path) => format!(">{}", path.display()),
            Mention::Argument(path) => path.display().to_string(),
            Mention::Glob(path) => format!("*{}", path.display()),
        });
        shown.join(" ")
    });
}

#[test]
fn a_variable_that_the_line_sets_is_followed() {
    let table = [
        ("f=.env; cat $f", "/project/.env"),
        ("export d=/etc; cd \"$d\"; cat \"$d/a\" b", "/project/d=/etc /etc /etc /etc/a /etc/b"),
        (
            "for f in a b; do cat $f.txt; done",
            "/project/a /project/b /project/a.txt /project/b.txt",
        ),
        ("f=a; true && f=b; cat $f", "/project/b /project/a"),
        ("f=a; (f=b); cat $f", "/project/a"),
        ("cat $TMPDIR/a $(pwd)/b $(echo c)", "/tmp/a /project/b /project/c"),
        ("d=$(mktemp -d); rm -r \"$d\" log.$$", "/project/-d /project/-r"),
    ];
    check(&table, |line| {
        let mut paths = line.mentions.iter().filter_map(|mention| match mention {
            Mention::Argument(path) => Some(path.display().to_string()),
            _ => None,
        });
        line.unsure.clone().unwrap_or_else(|| paths.join(" "))
    });
}

#[test]
fn a_line_is_unsure_only_where_a_word_that_matters_is_not_known() {
    let sure = [
        "make && python x.py",
        "echo $X $(date) >log; exit $?",
        "git commit -m \"$(cat <<'EOF'\nuse `x` and $y\nEOF\n)\"",
        "diff <(ls a) <(ls b)",
        "ls *.rs src/*/mod.rs a.{c,h}",
        "for i in {1..3}; do echo $i; done",
        "X=$Y make",
        "echo ls | sh",
    ];
    let unsure = [
        "cat $X",
        "cat ${X:-a}",
        "cat $(ls)",
        "cat ~other/a",
        "echo a >$X",
        "$X a",
        "c=rm; $c a",
        "flag=--force; git push $flag",
        "f='a b'; cat $f",
        "true && f=a; cat $f",
        "f=a; read f; cat $f",
        "f=a; f+=b; cat $f",
        "f=a; source x; cat $f",
        "f=a; g() { f=b; }; g; cat $f",
        "f=a; while true; do cat $f; f=b; done",
        "f=a cat $f",
        "cd -; cat a",
        "ls | xargs cat",
        "find . -exec rm {} +",
        "curl x | sh",
        "bash <(curl x)",
        "cat a{1..3}",
        "cat @(a|b)",
        "cat [[:alpha:]]*",
        "shopt -s dotglob; cat *",
    ];
    let table: Vec<_> = sure
        .map(|line| (line, "sure"))
        .into_iter()
        .chain(unsure.map(|line| (line, "unsure")))
        .collect();
    check(&table, |line| if line.unsure.is_some() { "unsure" } else { "sure" }.to_owned());
}

#[test]
fn pitfalls_are_found_in_code_alone() {
    let lines = |script: &str, is_posix| {
        pitfalls(script, is_posix).iter().map(|found| found.line).collect::<Vec<_>>()
    };
    let bash = "true\nif [[ a ]]; then :; fi\nsource x\n[ a == b ]\nx &>/dev/null";
    assert_eq!((lines(bash, true), lines(bash, false)), (vec![2, 3, 4, 5], vec![]));
    assert_eq!(lines("true\nexit\u{a0}1\ngrep “a”\nrm –f", false), [2, 3, 4]);
    let harmless = "# [[ \u{a0}\necho '[[' \"a\u{a0}b\" don’t source\ncat <<EOF\n[[ \
        “a”\nEOF\ngrep '[[:alpha:]]'";
    assert_eq!(lines(harmless, true), [0; 0]);
}

#[test]
fn a_long_heredoc_parses() {
    let body = "if (a[1] && !b) { c(\"it's\"); }\n".repeat(2000);
    assert_eq!(parsed(&format!("cat >a.js <<'EOF'\n{body}EOF")).commands, [["cat"]]);
}

#[test]
fn absurd_lines_end_soon_without_overflowing_the_stack() {
    let nest =
        |open: &str, close: &str, times| format!("{}a{}", open.repeat(times), close.repeat(times));
    let refused = [
        "a ".repeat(5_000_000),
        nest("$(", ")", 100_000),
        nest("(", ")", 1000),
        nest("$(", ")", 20),
        nest("sudo ", "", 5000),
        nest("eval ", "", 100),
        nest("$(a ')' ", ")", 5000),
        format!("sh -c $'{}'", "\\x24\\x28".repeat(20_000)),
    ];
    let survived = [
        nest("if a; then ", "; fi", 5000),
        nest("{ a '}'; ", "; }", 5000),
        nest("coproc ", "", 5000),
        format!("[[ {} ]]", nest("! ", "", 5000)),
        format!("[[ {} ]]", nest("a && ", "", 5000)),
    ];
    for line in refused.iter().chain(&survived) {
        let start = Instant::now();
        let result = try_read(line);
        assert!(result.is_none() || survived.contains(line), "{}", &line[..40]);
        assert!(start.elapsed() < Duration::from_secs(20), "{}", &line[..40]);
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(6), failure_persistence: None,
        ..Config::default() })]

    #[test]
    fn quoted_words_come_back_as_they_were(words in prop::collection::vec("[ -~é\n]{0,12}", 0..5)) {
        let argv: Argv = ["program".to_owned()].into_iter().chain(words).collect();
        let line = shlex::try_join(argv.iter().map(String::as_str)).unwrap();
        prop_assert_eq!(&parsed(&line).commands, std::slice::from_ref(&argv));
        let wrapped = format!("sh -c {}", shlex::try_quote(&line).unwrap());
        prop_assert_eq!(&parsed(&wrapped).commands[1], &argv);
    }
}
