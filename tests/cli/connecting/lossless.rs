//! Whatever a config looks like, `connect` only adds to it and `disconnect` restores its bytes.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::Value;

use crate::support::Sandbox;

type Text = BoxedStrategy<String>;

fn one_of(texts: &'static [&'static str]) -> Text {
    select(texts).prop_map(str::to_owned).boxed()
}

fn gap(comments: bool) -> Text {
    const GAPS: &[&str] =
        &["", "", " ", "\n", "\n  ", "\n\t", "\n\n    ", " // é, }\n", "/* \"[, */", "\n/*\n*/ "];
    one_of(&GAPS[..if comments { 10 } else { 7 }])
}

fn enclosed(
    brackets: [char; 2],
    items: impl Strategy<Value = Vec<String>> + 'static,
    comments: bool,
) -> Text {
    (items, prop::collection::vec(gap(comments), 12))
        .prop_map(move |(items, gaps)| {
            let spaced = items
                .iter()
                .zip(gaps.chunks(2))
                .map(|(item, gaps)| format!("{}{item}{}", gaps[0], gaps[1]));
            format!(
                "{}{}{}{}",
                brackets[0],
                spaced.collect::<Vec<_>>().join(","),
                gaps[11],
                brackets[1]
            )
        })
        .boxed()
}

/// Any of these members, in any order.
fn object(members: Vec<(&'static str, Text)>, comments: bool) -> Text {
    let count = members.len();
    let members: Vec<_> = members
        .into_iter()
        .map(|(key, value)| {
            (gap(comments), value).prop_map(move |(gap, value)| format!("\"{key}\":{gap}{value}"))
        })
        .collect();
    enclosed(
        ['{', '}'],
        members.prop_flat_map(move |all| subsequence(all, 0..=count).prop_shuffle()),
        comments,
    )
}

fn settings(comments: bool) -> Text {
    let group = one_of(&[
        r#"{"hooks":[{"type":"command","command":"tenter hook claude"}]}"#,
        "{ \"matcher\": \"\",\n\"hooks\": [] }",
    ]);
    let groups = enclosed(['[', ']'], prop::collection::vec(group, 0..3), comments);
    let hooks = object(
        ["SessionStart", "SessionEnd", "Stop", "Other"].map(|event| (event, groups.clone())).into(),
        comments,
    );
    let plain = one_of(&["1.0e2", "null", r#""\u00e9 // \" }""#, "{ }", r#"{"hooks":[]}"#]);
    let root = object(vec![("a", plain.clone()), ("hooks", hooks), ("é", plain)], comments);
    (gap(comments), prop::option::weighted(0.9, root), gap(comments))
        .prop_map(|(before, root, after)| before + &root.unwrap_or_default() + &after)
        .boxed()
}

fn codex_config() -> Text {
    const LINES: &[&str] = &[
        "#:schema x",
        "# notify = []",
        "",
        "  model = 'é'  # why",
        "text = \"\"\"\nnotify = 1\n\"\"\"",
        "notify = [\n'mine',\n]",
        "a.b = 1",
        "[tui]",
        "tui_notify = true",
        "[[list]]",
    ];
    (subsequence(LINES, 0..=LINES.len()), one_of(&["", "\n"]))
        .prop_map(|(lines, end)| lines.join("\n") + &end)
        .boxed()
}

fn as_saved(text: Text) -> impl Strategy<Value = String> {
    (one_of(&["", "", "\u{feff}"]), text, one_of(&["\n", "\r\n"]))
        .prop_map(|(mark, text, end)| mark + &text.replace('\n', &end))
}

fn check(agent: &str, file: &str, texts: Text, is_connected: impl Fn(&str) -> bool) {
    let sandbox = Sandbox::new();
    let config = Config {
        cases: 100,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&as_saved(texts), |original| {
        let path = sandbox.write(sandbox.home.join(file), &original);
        sandbox.tenter(&["connect", agent]).ok();
        let edited = sandbox.read(&path);
        let mut rest = edited.chars();
        prop_assert!(
            original.chars().filter(|c| !c.is_whitespace()).all(|c| rest.any(|kept| kept == c)),
            "{edited}"
        );
        prop_assert!(is_connected(edited.trim_start_matches('\u{feff}')), "{edited}");
        sandbox.tenter(&["disconnect", agent]).ok();
        prop_assert_eq!(std::fs::read_to_string(&path).ok(), Some(original));
        Ok(())
    });
    outcome.unwrap();
}

fn ends_with_the_entry(settings: &Value) -> bool {
    settings["hooks"]["SessionStart"].as_array().and_then(|groups| groups.last_chunk()).is_some_and(
        |[entry, alarm]| {
            entry.to_string().contains("exec ") && alarm.to_string().contains("is gone")
        },
    )
}

#[test]
fn json() {
    check("claude", ".claude/settings.json", settings(false), |text| {
        ends_with_the_entry(&serde_json::from_str(text).unwrap())
    });
}

#[test]
fn json_with_comments() {
    check("gemini", ".gemini/settings.json", settings(true), |text| {
        let parsed = jsonc_parser::parse_to_ast(
            text,
            &jsonc_parser::CollectOptions::default(),
            &jsonc_parser::ParseOptions::default(),
        );
        ends_with_the_entry(&parsed.unwrap().value.unwrap().into())
    });
}

#[test]
fn toml() {
    check("codex", ".codex/config.toml", codex_config(), |text| {
        text.parse::<toml_edit::DocumentMut>().unwrap()["notify"].is_array()
    });
}

#[test]
fn json_in_the_other_layouts() {
    for (agent, file) in [
        ("qwen", ".qwen/settings.json"),
        ("cursor", ".cursor/hooks.json"),
        ("droid", ".factory/hooks.json"),
    ] {
        let texts = settings(agent != "cursor");
        check(agent, file, texts, |text| text.contains(&format!(r#"hook {agent}""#)));
    }
}

#[test]
fn toml_tables() {
    let theirs = one_of(&[
        "",
        "\n[[hooks]]\nevent = 'Stop' # mine\ncommand = 'true'",
        "\n[[hooks]]\nevent='Stop'\ncommand='true'\n\n",
    ]);
    let texts = (codex_config(), theirs).prop_map(|(config, hooks)| config + &hooks).boxed();
    check("kimi", ".kimi-code/config.toml", texts, |text| {
        let hooks = text.parse::<toml_edit::DocumentMut>().unwrap()["hooks"]
            .as_array_of_tables()
            .unwrap()
            .clone();
        hooks
            .iter()
            .filter(|hook| hook.get("timeout").and_then(toml_edit::Item::as_integer) == Some(600))
            .count()
            == 11
    });
}

#[test]
fn tables_that_the_agent_has_written_anew_are_still_found() {
    let sandbox = Sandbox::new();
    let path = sandbox.write(sandbox.home.join(".kimi-code/config.toml"), "a = 1\n");
    sandbox.tenter(&["connect", "kimi"]).ok();
    let rewritten =
        sandbox.read(&path).replace("\n\n", "\n").replace(" = ", "=") + "[later]\nb=2\n";
    sandbox.write(&path, rewritten);
    sandbox.tenter(&["connect", "kimi"]).ok().matches_snapshot();
    sandbox.tenter(&["disconnect", "kimi"]).ok();
    assert_eq!(sandbox.read(&path), "a=1\n[later]\nb=2\n");

    sandbox.write(&path, "hooks = []\n");
    sandbox.tenter(&["connect", "kimi"]).exits(1).matches_snapshot();
}

#[test]
fn droids_two_files_are_both_restored() {
    let sandbox = Sandbox::new();
    let theirs = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}"#;
    let path = sandbox.write(sandbox.home.join(".factory/settings.json"), theirs);
    sandbox.tenter(&["connect", "droid"]).ok();
    let hooks = sandbox.home.join(".factory/hooks.json");
    assert!(
        sandbox.read(&path).contains("hook droid") && !sandbox.read(&hooks).contains(r#""Stop""#)
    );
    sandbox.tenter(&["disconnect", "droid"]).ok();
    assert!(sandbox.read(&path) == theirs && !hooks.exists());
}
