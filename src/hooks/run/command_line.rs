//! How much a script's command line holds, and how text must be spelled to get through it
//! unchanged.

use std::borrow::Cow;
use std::fmt::Write;

use serde::{Deserialize, Serialize};

use crate::hooks::tree::script::Script;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum CommandLine {
    Unix,
    Windows,
    /// That of a `.bat` or `.cmd` script.
    Cmd,
}

/// What `cmd` acts on wherever it expands a text, in quotes or out of them.
const CMD_SYNTAX: &str = "&|<>^%!()\"";

impl CommandLine {
    /// Those of this system.
    pub const ALL: &[Self] =
        if cfg!(windows) { &[Self::Windows, Self::Cmd] } else { &[Self::Unix] };

    pub fn of(script: &Script) -> Self {
        if cfg!(windows) && script.is_batch_file() { Self::Cmd } else { Self::ALL[0] }
    }

    /// Of one variable. Linux takes 128 KiB in one argument or variable, and macOS 1 MiB in all
    /// together. Windows takes 32,767 characters in a variable or a whole line, and `cmd` 8,191.
    pub const fn max_bytes(self) -> usize {
        match self {
            Self::Unix => (128 << 10) - 64,
            Self::Windows => 28 << 10,
            Self::Cmd => 7 << 10,
        }
    }

    pub fn limit(self) -> String {
        format!("{} KiB", self.max_bytes().div_ceil(1 << 10))
    }

    /// The same JSON as one argument, if it fits.
    pub fn json(self, json: String) -> Option<String> {
        let json = match self {
            Self::Unix => json,
            // Git's shell and other programs disagree on backslashes before quotes and backslashes.
            Self::Windows => escape_in_strings(&json, |c| matches!(c, '"' | '\\')),
            // To `cmd` the strings are outside the quotes, so they must not hold what ends an
            // argument.
            Self::Cmd => escape_in_strings(&json, |c| {
                !c.is_ascii_graphic() || CMD_SYNTAX.contains(c) || ",;=".contains(c)
            }),
        };
        // Each quote gets a backslash on the way.
        let quotes = if self == Self::Windows { json.matches('"').count() } else { 0 };
        (json.len() + quotes <= self.max_bytes()).then_some(json)
    }

    /// A text that is no JSON, such as a session's id, as one argument.
    pub fn word(self, text: &str) -> Cow<'_, str> {
        match self {
            Self::Unix => text.into(),
            Self::Windows => escape(text, |c| c == '\\').into(),
            Self::Cmd => harmless_to_cmd(text).into(),
        }
    }
}

/// With JSON's escapes in place of all that `cmd` would act on.
pub fn harmless_to_cmd(text: &str) -> String {
    escape(text, |c| c.is_control() || CMD_SYNTAX.contains(c))
}

fn escape(text: &str, is_special: impl Fn(char) -> bool) -> String {
    text.chars().fold(String::new(), |mut escaped, c| {
        push(&mut escaped, c, is_special(c));
        escaped
    })
}

fn push(text: &mut String, c: char, is_escaped: bool) {
    if !is_escaped {
        return text.push(c);
    }
    for unit in c.encode_utf16(&mut [0; 2]) {
        let _ = write!(text, "\\u{unit:04x}");
    }
}

/// The same JSON, with each special character in a string as `\uXXXX`, and no space between the
/// strings.
pub fn escape_in_strings(json: &str, is_special: impl Fn(char) -> bool) -> String {
    let (mut escaped, mut chars, mut in_string) = (String::new(), json.chars(), false);
    while let Some(c) = chars.next() {
        match c {
            '"' => {
                in_string = !in_string;
                escaped.push(c);
            }
            '\\' => match chars.next() {
                Some(c @ ('"' | '\\')) if is_special(c) => push(&mut escaped, c, true),
                next => escaped.extend(['\\'].into_iter().chain(next)),
            },
            _ if in_string => push(&mut escaped, c, is_special(c)),
            _ if c.is_whitespace() => {}
            _ => escaped.push(c),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None,
            ..ProptestConfig::default() })]

        #[test]
        fn an_argument_is_the_same_json_without_what_its_reader_acts_on(text in r#"([&|<>^%!()"\\ ,;=\n\tu]|\PC){0,40}"#) {
            let value = json!({"command": text, text.clone(): [text, 1]});
            let [windows, cmd] = [CommandLine::Windows, CommandLine::Cmd].map(|line| line.json(format!("{value:#}")).unwrap());
            for argument in [&windows, &cmd] {
                prop_assert_eq!(&argument.parse::<Value>().unwrap(), &value);
            }
            prop_assert!(!windows.contains(r"\\") && !windows.contains(r#"\""#));
            prop_assert!(cmd.is_ascii() && !cmd.contains(|c| "&|<>^%!() \n\t;=".contains(c)));
            prop_assert!(cmd.split('"').skip(1).step_by(2).all(|string| !string.contains(',')));
        }
    }
}
