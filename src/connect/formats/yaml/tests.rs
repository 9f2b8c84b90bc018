use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::{Leftovers, add, contains, remove};

const PATH: [&str; 2] = ["plugins", "enabled"];

fn added(text: &str) -> String {
    add(text, &PATH, "tenter", &mut Leftovers::new()).unwrap()
}

#[test]
fn follows_the_style_of_the_file() {
    for (before, after) in [
        ("", "plugins:\n  enabled:\n    - tenter\n"),
        ("a: 1 # é\r\n", "a: 1 # é\r\nplugins:\r\n  enabled:\r\n    - tenter\r\n"),
        ("plugins:\n    other: 1\n", "plugins:\n    enabled:\n      - tenter\n    other: 1\n"),
        (
            "plugins:\n  enabled:\n  - a # mine\nb: 2\n",
            "plugins:\n  enabled:\n  - a # mine\n  - tenter\nb: 2\n",
        ),
        ("plugins: {enabled: [a, 'b']}", "plugins: {enabled: [a, 'b', tenter]}"),
        ("plugins:\n  enabled: []\n", "plugins:\n  enabled: [tenter]\n"),
        ("plugins: ~\n", "plugins: {enabled: [tenter]}\n"),
    ] {
        assert_eq!(added(before), after);
    }
}

#[test]
fn takes_the_word_out_of_a_file_that_was_rewritten() {
    for (before, after) in [
        (
            "plugins:\n  enabled:\n  - a\n  - tenter\n  - b\n",
            "plugins:\n  enabled:\n  - a\n  - b\n",
        ),
        ("plugins: {enabled: [tenter, a, \"tenter\"]}", "plugins: {enabled: [a]}"),
        (
            "other: [tenter]\nplugins:\n  enabled: [tenter]\n",
            "other: [tenter]\nplugins:\n  enabled: []\n",
        ),
    ] {
        assert_eq!(remove(before, &PATH, "tenter", &Leftovers::new()).unwrap(), after);
    }
}

#[test]
fn names_the_line_that_it_cannot_edit() {
    for (text, line, cause) in [
        ("a: 1\nb: c: d\n", 2, "mapping values"),
        ("a: 1\nplugins:\n  enabled: all\n", 3, "not a list"),
        ("a: 1\nplugins: [x]\n", 2, "not a mapping"),
        ("plugins:\n  enabled: &same []\n  disabled: *same\n", 2, "anchor"),
        ("a: 1\n---\nb: 2\n", 3, "second document"),
    ] {
        let flaw = add(text, &PATH, "tenter", &mut Leftovers::new()).unwrap_err();
        assert!(flaw.line == line && flaw.cause.contains(cause), "{text:?}: {flaw}");
    }
}

fn config() -> impl Strategy<Value = String> {
    let others = || {
        prop::collection::vec(
            select(vec![
                "model: { provider: custom, name: \"é ✓\" }\n",
                "# plugins:\n#   enabled:\n#     - tenter\n",
                "\n",
                "prompt: |\n  plugins:\n    enabled:\n      - tenter\n",
                "note: >+\n  kept\n\n",
                "tools:\n- tenter\n- {a: 1}\n",
                "nested:\n    plugins:\n        enabled: [a, tenter]  # not these\n",
                "empty:\n",
            ]),
            0..4,
        )
    };
    let plugins = select(vec![
        "",
        "plugins:\n",
        "plugins: null # none\n",
        "plugins: {}\n",
        "plugins: { disabled: [x] }\n",
        "plugins: { enabled: }\n",
        "'plugins':\n   # about the next line\n   disabled: [tenter]\n",
        "plugins:\n  enabled:\n",
        "plugins:\n  enabled: ~\n  disabled: []\n",
        "plugins:\n  enabled: [ ]\n",
        "plugins:\n  enabled: [a,\n    \"b\", # why\n  ]\n",
        "plugins:\n  enabled:\n  - a\n  # - b\n",
        "plugins:\n    enabled:\n        -   'tenter-2'\n        - >\n          c\n",
    ]);
    let frame =
        (select(vec!["", "---\n", "\u{feff}"]), select(vec!["", "...\n"]), any::<[bool; 2]>());
    (others(), plugins, others(), frame).prop_map(
        |(before, plugins, after, (head, tail, [crlf, cut]))| {
            let body = [before.concat(), plugins.to_owned(), after.concat()].concat();
            let text = [head, &body, if body.contains("\n ") { tail } else { "" }].concat();
            let text = if cut { text.trim_end() } else { &text };
            text.replace('\n', if crlf { "\r\n" } else { "\n" })
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1),
        failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn adding_then_removing_changes_no_byte(original in config()) {
        let mut leftovers = Leftovers::new();
        let text = add(&original, &PATH, "tenter", &mut leftovers)?;
        prop_assert!(contains(&text, &PATH, "tenter")? && !contains(&original, &PATH, "tenter")?);
        prop_assert_eq!(&added(&text), &text);
        prop_assert!(!contains(&remove(&text, &PATH, "tenter", &Leftovers::new())?, &PATH,
            "tenter")?);
        prop_assert_eq!(remove(&text, &PATH, "tenter", &leftovers)?, original);
    }
}
