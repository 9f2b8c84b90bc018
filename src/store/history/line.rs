//! Makes JSON fit to be kept: on one line, without secrets, and with long texts cut.

use std::io;

use serde::Serialize;

use crate::facts::secrets::{Hidden, Secrets};

const MAX_TEXT: usize = 16 << 10;
const MAX_LINE: usize = 256 << 10;

pub struct Line {
    json: Hidden<Vec<u8>>,
    /// Something was left out.
    pub is_cut: bool,
}

impl Line {
    /// `object` must have a field. Fails if it is too long even with its texts cut.
    pub fn of(object: &impl Serialize, secrets: &Secrets) -> io::Result<Self> {
        let mut writer = secrets.writer().cutting(MAX_TEXT, MAX_LINE);
        serde_json::to_writer(&mut writer, object)?;
        Ok(Self { is_cut: writer.is_cut, json: writer.finish() })
    }

    pub fn finish(self) -> Vec<u8> {
        let cut: &[u8] = if self.is_cut { br#","truncated":true"# } else { b"" };
        let hidden: &[u8] = if self.json.has_marks { br#","hidden":true"# } else { b"" };
        // With a line end on both sides, a write that was cut short spoils neither neighbour.
        [b"\n", &self.json[..self.json.len() - 1], cut, hidden, b"}\n"].concat()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::value::RawValue;
    use serde_json::{Value, json};

    use super::*;

    fn kept(object: &impl Serialize) -> Value {
        let bytes = Line::of(object, &Secrets::default()).unwrap().finish();
        assert!(!bytes[1..bytes.len() - 1].contains(&b'\n'));
        serde_json::from_slice(&bytes).unwrap()
    }

    #[test]
    fn a_token_is_hidden_after_any_escape_and_across_the_cut() {
        let token = format!("ghp_{}", "a1".repeat(18));
        let spelled =
            RawValue::from_string(format!("{{\n\"a\": \"\\u001b\\u0067{}\"\r\n}}", &token[1..]))
                .unwrap();
        assert_eq!(kept(&spelled), json!({"a": "\x1b[hidden by Tenter: token]", "hidden": true}));
        let across = kept(&json!({"a": format!("{} {token}", "x".repeat(MAX_TEXT - 12))}));
        assert!(!across.to_string().contains("ghp_") && across["truncated"] == true);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1),
            failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_text_is_whole_up_to_the_limit_and_its_start_beyond(
            piece in "[a\"\\\\\n\x01é😀 ]{1,6}",
            length in prop::sample::select(&[10, MAX_TEXT - 4, MAX_TEXT + 4, 8 * MAX_TEXT]),
        ) {
            let text = piece.repeat(length);
            let text = &text[..text.floor_char_boundary(length)];
            let line = kept(&json!({"text": text, "next": "ok"}));
            let is_cut = text.len() > MAX_TEXT;
            let start = &text[..text.floor_char_boundary(MAX_TEXT)];
            prop_assert_eq!(&line["text"],
                &if is_cut { format!("{start}…") } else { text.to_owned() });
            prop_assert_eq!((line["truncated"] == true, &line["next"]), (is_cut, &json!("ok")));
        }
    }
}
