//! Follows an agent's output as a terminal would: its screen, its title and its status reports.

use std::num::NonZeroU16;
use std::panic::{AssertUnwindSafe, catch_unwind};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use itertools::Itertools;

use super::rules::Sighting;
use crate::event::Look;

const MAX_TITLE_BYTES: usize = 1024;

#[derive(Debug, Default)]
struct Heard {
    title: String,
    report: Option<Sighting>,
}

impl vt100::Callbacks for Heard {
    fn set_window_title(&mut self, _: &mut vt100::Screen, title: &[u8]) {
        self.title =
            String::from_utf8_lossy(&title[..title.len().min(MAX_TITLE_BYTES)]).into_owned();
    }

    fn unhandled_osc(&mut self, screen: &mut vt100::Screen, params: &[&[u8]]) {
        match params {
            [b"7501", fields] => parse_report(&String::from_utf8_lossy(fields), &mut self.report),
            // A title with a semicolon in it.
            [b"0" | b"2", words @ ..] => self.set_window_title(screen, &words.join(&b';')),
            _ => {}
        }
    }
}

/// Reads the fields of an OSC 7501 report: `state=S:app=A[:id=I][:kind=K][:msg=BASE64]`.
/// An unknown state, or the progress of one task among several, leaves `report` as it is.
pub fn parse_report(fields: &str, report: &mut Option<Sighting>) {
    let field = |name: &str| {
        fields.split(':').find_map(|field| field.strip_prefix(name)?.strip_prefix('='))
    };
    let look = match field("state") {
        Some("blocked") if field("kind") == Some("permission") && field("id").is_none() => {
            Look::Permission
        }
        Some("blocked") => Look::Question,
        Some("clear") => return *report = None,
        _ if field("id").is_some() => return,
        Some("working") => Look::Working,
        Some("idle") => Look::Idle,
        Some("done") => Look::Finished,
        Some("error") => Look::Error,
        _ => return,
    };
    let message =
        field("msg").and_then(|text| STANDARD_NO_PAD.decode(text.trim_end_matches('=')).ok());
    *report = Some((look, String::from_utf8_lossy(&message.unwrap_or_default()).into_owned()));
}

pub struct Emulator {
    parser: vt100::Parser<Heard>,
    size: [NonZeroU16; 2],
}

/// A terminal that tells no size gets the usual one.
fn size(rows: u16, columns: u16) -> [NonZeroU16; 2] {
    [(rows, 24), (columns, 80)].map(|(given, usual)| {
        NonZeroU16::new(if given == 0 { usual } else { given.min(1000) }).unwrap_or(NonZeroU16::MIN)
    })
}

impl Emulator {
    pub fn new(rows: u16, columns: u16) -> Self {
        let size = size(rows, columns);
        let parser = vt100::Parser::new_with_callbacks(size[0], size[1], 0, Heard::default());
        Self { parser, size }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.guarded(|parser| parser.process(bytes));
    }

    pub fn resize(&mut self, rows: u16, columns: u16) {
        self.size = size(rows, columns);
        let [rows, columns] = self.size;
        self.guarded(|parser| parser.set_size(rows, columns));
    }

    /// A fault in the emulation must cost the user no session.
    fn guarded(&mut self, step: impl FnOnce(&mut vt100::Parser<Heard>)) {
        if catch_unwind(AssertUnwindSafe(|| step(&mut self.parser))).is_err() {
            *self = Self::new(self.size[0].get(), self.size[1].get());
        }
    }

    pub fn title(&self) -> &str {
        &self.parser.callbacks().title
    }

    pub fn report(&self) -> Option<&Sighting> {
        self.parser.callbacks().report.as_ref()
    }

    /// The screen with its styles, cursor and modes.
    pub fn cells(&self) -> &vt100::Screen {
        self.parser.screen()
    }

    pub fn screen(&self) -> String {
        self.parser.screen().rows(0, self.size[1].get()).join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reports_are_read_across_chunks() {
        let mut emulator = Emulator::new(5, 20);
        let output = b"hi\x1b]2;a;b\x07\x1b]7501;?\x1b\\\x1b]7501;\
            state=blocked:app=x:kind=permission:msg=UnVuPw==\x1b\\";
        output.chunks(1).for_each(|byte| emulator.feed(byte));
        assert_eq!(emulator.report(), Some(&(Look::Permission, "Run?".to_owned())));
        assert_eq!((emulator.title(), emulator.screen().trim()), ("a;b", "hi"));
        emulator.feed(b"\x1b]7501;state=done:id=task\x07\x1b]7501;state=new\x07");
        assert_eq!(emulator.report().unwrap().0, Look::Permission);
        emulator.feed(b"\x1b]7501;state=clear\x07");
        assert_eq!(emulator.report(), None);
    }
}
