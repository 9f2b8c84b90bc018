//! Reads the usual line of a call only as far as the call, which is most of what a summary costs.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::Entry;
use crate::event::{State, Time};

impl<'a> Entry<'a> {
    /// The fields before `tool`. `None` if the line needs [`Self::parse`], as it does with an
    /// escape or with any field that only some calls have.
    pub fn skim(line: &'a [u8]) -> Option<Self> {
        static CALL: LazyLock<Finder> = LazyLock::new(|| Finder::new(br#"],"tool":{"#));
        let json = str::from_utf8(line).ok().filter(|json| json.ends_with('}'))?;
        let mut rest = json[..=CALL.find(line)?].strip_prefix(r#"{"v":1"#)?;
        let mut entry = Self { json, ..Self::default() };
        loop {
            let name = take_text(&mut rest, ',')?;
            if name == "runs" {
                let texts = [entry.event, entry.verdict, &entry.project];
                let is_whole = entry.at != Time::default() && !texts.contains(&"");
                return Some(Self { runs: rest.strip_prefix(':').filter(|_| is_whole)?, ..entry });
            }
            let Some(text) = take_text(&mut rest, ':') else {
                let word = rest.split_at(rest.bytes().position(|byte| byte == b',')?);
                match (name, word.0.strip_prefix(':')?) {
                    ("at", digits) => entry.at = Time(digits.parse().ok()?),
                    ("ok", "true" | "false") | (_, "null") => {}
                    _ => return None,
                }
                rest = word.1;
                continue;
            };
            match name {
                "event" => entry.event = text,
                "id" => entry.id = Some(text),
                "agent" => entry.agent = Some(text.into()),
                "session" => entry.session = Some(text.into()),
                "subagent" => entry.subagent = Some(text.into()),
                "project" => entry.project = text.into(),
                "verdict" => entry.verdict = text,
                "state" => {
                    entry.state =
                        Some(State::deserialize(StrDeserializer::<Error>::new(text)).ok()?);
                }
                "time" | "cwd" | "model" => {}
                _ => return None,
            }
        }
    }
}

/// Takes `sign` and a string without escapes from the start of `rest`.
fn take_text<'a>(rest: &mut &'a str, sign: char) -> Option<&'a str> {
    let [first, b'"', inside @ ..] = rest.as_bytes() else { return None };
    let end = 2 + inside.iter().position(|byte| matches!(byte, b'"' | b'\\'))?;
    if char::from(*first) != sign || rest.as_bytes()[end] != b'"' {
        return None;
    }
    let text = &rest[2..end];
    *rest = &rest[end + 1..];
    Some(text)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 256, rng_seed: RngSeed::Fixed(1),
            failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_plain_line_is_skimmed_and_reads_as_when_it_is_parsed(
            session in "[aé,:\\]\"\\\\]{0,2}",
            subagent in prop::option::of("[a,]{0,2}"),
            more in prop::sample::select(&["", r#""ok":true,"#, r#""asked":true,"#,
                r#""despite":"block","#]),
            runs in prop::sample::select(&["[]", r#"[{"stdout":"],\"tool\":{","notes":[]}]"#]),
        ) {
            let line = format!(
                r#"{{"v":1,"at":7,"event":"tool_use","agent":"pi","session":{},"project":"/a",
                "subagent":{},"verdict":"pass",{more}"id":"b","state":"gave-up","runs":{runs},
                "tool":{{"name":"ls","kind":"shell","paths":[]}}}}"#,
                json!(session),
                json!(subagent),
            ).replace([' ', '\n'], "");
            let is_plain =
                !session.contains(['"', '\\']) && (more.is_empty() || more.contains("ok"));
            let parsed = Entry { tool: None, ..Entry::parse(line.as_bytes()).unwrap() };
            let skimmed = Entry::skim(line.as_bytes());
            prop_assert_eq!(format!("{skimmed:?}"), format!("{:?}", is_plain.then_some(parsed)));
            for needed in [r#""at":7,"#, r#""event":"tool_use","#, r#""project":"/a","#,
                r#""verdict":"pass","#] {
                prop_assert!(Entry::skim(line.replace(needed, "").as_bytes()).is_none());
            }
        }
    }
}
