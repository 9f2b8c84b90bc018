//! Answers an agent's own dialog by keys, and tells which request a dialog on the screen is for.

use std::io;
use std::time::Duration;

use regex_lite::Regex;
use serde::Deserialize;

use super::Terminal;
use super::rules::{Rules, compile, tidy};
use crate::event::{Choice, Look, RequestKind};
use crate::os::wait;
use crate::session::Pending;
use crate::text;

/// Agents take keys that follow each other faster for a paste, or for one escape sequence.
const KEY_GAP: Duration = Duration::from_millis(120);
const MODE_TIMEOUT: Duration = Duration::from_secs(10);
/// A dialog closes at the first key of an interrupt, and then nothing asks for the second.
const AGAIN_TIMEOUT: Duration = Duration::from_secs(3);
/// A shorter part of a command says too little.
const SHORTEST_PART: usize = 20;

/// The `[keys]` of a `rules.toml`. In a list of keys, `{number}` is the option's, `{other}` that of
/// the option after the last, `{to}` and `{down}` move to these two, and `{text}` is the user's.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Keys {
    pub interrupt: Vec<String>,
    /// Matches a screen that asks for the next of those keys.
    interrupt_again: String,
    /// Matches a screen on which Esc would only leave the insert mode of vim keys.
    insert_mode: String,
    /// How many milliseconds an interrupt waits after it has left that mode.
    after_insert_ms: u64,
    /// A dialog starts at the last match of this, if it fits on the screen.
    top: String,
    /// For this many milliseconds a new dialog ignores keys.
    deaf_ms: Option<u64>,
    /// Matches a dialog in which `yes` means "this once". Its group `number` is that option's.
    once: String,
    yes: Vec<String>,
    no: Vec<String>,
    /// `no` also ends the turn, and the model learns nothing of it.
    pub no_ends_turn: bool,
    /// Matches a question whose cursor the user has not moved.
    untouched: String,
    option: Vec<String>,
    text: Vec<String>,
    /// For a question without options.
    free_text: Vec<String>,
    /// Matches the summary of the answers, which has to be drawn before it takes `submit` or
    /// `confirm`.
    summary: String,
    /// After the last of several questions.
    submit: Vec<String>,
    /// After the last question, even if it is the only one.
    confirm: Vec<String>,
}

/// An empty pattern is one that the rules do not have.
fn pattern(source: &str) -> Option<Regex> {
    compile(source).ok().filter(|_| !source.is_empty())
}

fn matches(source: &str, text: &str) -> bool {
    pattern(source).is_some_and(|pattern| pattern.is_match(text))
}

/// The screen, as the patterns see it.
fn screen_of(terminal: &dyn Terminal) -> io::Result<String> {
    Ok(tidy(&terminal.look()?.emulate().screen()))
}

impl Keys {
    pub fn deaf_for(&self) -> Duration {
        Duration::from_millis(self.deaf_ms.unwrap_or(60))
    }

    pub fn patterns(&self) -> [&str; 6] {
        let Self { summary, interrupt_again, insert_mode, top, once, untouched, .. } = self;
        [summary, interrupt_again, insert_mode, top, once, untouched]
    }

    /// The keys for `choice` in `dialog`, or why there are none.
    pub fn of(
        &self,
        dialog: &Dialog,
        request: &Pending,
        choice: &Choice,
    ) -> Result<Vec<Key>, &'static str> {
        let options = request.question().map(|question| &question.options[..]).unwrap_or_default();
        let (mut number, mut words) = (0, String::new());
        let keys = match choice {
            Choice::Yes => {
                let once = pattern(&self.once).and_then(|once| once.captures(&dialog.text));
                let once =
                    once.ok_or("its dialog has no option that approves only this one call")?;
                number = once.name("number").and_then(|it| it.as_str().parse().ok()).unwrap_or(0);
                &self.yes
            }
            Choice::No(said) => {
                words = Choice::refusal(said.as_deref());
                &self.no
            }
            Choice::Answers(_) if request.question().is_some_and(|question| question.multiple) => {
                return Err("Tenter cannot select several options in this dialog");
            }
            Choice::Answers(answers) => {
                words =
                    answers.first().and_then(|chosen| chosen.first()).cloned().unwrap_or_default();
                number =
                    options.iter().position(|label| *label == words).map_or(0, |place| place + 1);
                match number {
                    1.. => &self.option,
                    0 if options.is_empty() => &self.free_text,
                    0 if matches(&self.untouched, &dialog.text) => &self.text,
                    0 => return Err("its dialog is already in use"),
                }
            }
        };
        if keys.is_empty() || options.len() > 8 {
            return Err("Tenter does not know the keys for this dialog");
        }
        let pressed = |key: &String| match key.as_str() {
            "{number}" => vec![Key::Press(number.to_string())],
            "{other}" => vec![Key::Press((options.len() + 1).to_string())],
            "{to}" => vec![Key::Press("\x1b[B".to_owned()); number.saturating_sub(1)],
            "{down}" => vec![Key::Press("\x1b[B".to_owned()); options.len()],
            "{text}" => vec![Key::Paste(text::one_line(&words, usize::from(u16::MAX)))],
            _ => vec![Key::Press(key.clone())],
        };
        let mut keys: Vec<Key> = keys.iter().flat_map(pressed).collect();
        let submits = request.ends_a_form() && !self.submit.is_empty();
        let last = if submits { &self.submit } else { &self.confirm };
        if request.is_last_question() && !last.is_empty() {
            keys.extend(compile(&self.summary).map(Key::Await));
            keys.extend(last.iter().flat_map(pressed));
        }
        Ok(keys)
    }

    /// Whether the keys for a no give the model the user's words.
    pub fn no_tells_model(&self) -> bool {
        self.no.iter().any(|key| key == "{text}")
    }
}

#[derive(Debug, Clone)]
pub enum Key {
    Press(String),
    Paste(String),
    /// The next key waits until the screen matches.
    Await(Regex),
}

/// Stops the turn. An agent that is busy drawing takes two quick presses of Esc for one, so the
/// second waits until the first shows.
pub fn interrupt(terminal: &dyn Terminal, keys: &Keys) -> io::Result<()> {
    let is_inserting = || screen_of(terminal).map(|screen| matches(&keys.insert_mode, &screen));
    if is_inserting()? {
        terminal.press("\x1b")?;
        let has_left = || is_inserting().ok().filter(|still| !still);
        wait::until(MODE_TIMEOUT, KEY_GAP, has_left)
            .ok_or_else(|| io::Error::other("the agent's vim mode does not leave insert mode"))?;
        std::thread::sleep(Duration::from_millis(keys.after_insert_ms));
    }
    let again = compile(&keys.interrupt_again).ok();
    let asks_again = || {
        screen_of(terminal).ok().filter(|it| again.as_ref().is_none_or(|again| again.is_match(it)))
    };
    keys.interrupt.iter().enumerate().try_for_each(|(place, key)| {
        if place > 0 {
            std::thread::sleep(KEY_GAP);
            wait::until(AGAIN_TIMEOUT, KEY_GAP, asks_again);
        }
        terminal.press(key)
    })
}

pub fn press(terminal: &dyn Terminal, keys: &[Key]) -> io::Result<()> {
    keys.iter().enumerate().try_for_each(|(place, key)| {
        if place > 0 {
            std::thread::sleep(KEY_GAP);
        }
        match key {
            Key::Press(bytes) => terminal.press(bytes),
            Key::Paste(text) => terminal.paste(text),
            Key::Await(pattern) => {
                let shown = || screen_of(terminal).ok().filter(|screen| pattern.is_match(screen));
                let unshown = || io::Error::other("it has not shown the summary of the answers");
                wait::until(MODE_TIMEOUT, KEY_GAP, shown).map(drop).ok_or_else(unshown)
            }
        }
    })
}

/// The dialog that a screen shows.
pub struct Dialog {
    look: Look,
    text: String,
    /// `text` as it reads without its frame and line breaks.
    letters: String,
}

fn letters(text: &str) -> String {
    let is_layout = |c: &char| c.is_whitespace() || ('─'..='▟').contains(c);
    text.chars().filter(|c| !is_layout(c)).flat_map(char::to_lowercase).collect()
}

impl Dialog {
    pub fn on(rules: &Rules, screen: &str) -> Option<Self> {
        let (look, _) = rules.read_screen(screen).filter(|(look, _)| look.is_dialog())?;
        let (text, top) = (tidy(screen), pattern(&rules.keys().top));
        let start = top.and_then(|top| top.find_iter(&text).last()).map_or(0, |last| last.start());
        Some(Self { look, letters: letters(&text[start..]), text: text[start..].to_owned() })
    }

    /// The longest start or end of the request's subject that it shows, and whether that is all of
    /// it.
    fn shown_part(&self, request: &Pending) -> Option<(String, bool)> {
        if (request.kind == RequestKind::Question) != (self.look == Look::Question) {
            return None;
        }
        let subject = letters(request.subject());
        if self.letters.contains(&subject) {
            return Some((subject, true));
        }
        let cuts: Vec<usize> = subject.char_indices().map(|(at, _)| at).collect();
        let start = cuts[cuts.partition_point(|&end| self.letters.contains(&subject[..end])) - 1];
        let end = cuts.get(cuts.partition_point(|&from| !self.letters.contains(&subject[from..])));
        let parts = [&subject[..start], &subject[end.copied().unwrap_or(subject.len())..]];
        let longest = parts.into_iter().max_by_key(|part| part.len());
        longest.filter(|part| part.len() >= SHORTEST_PART).map(|part| (part.to_owned(), false))
    }

    /// The one request that it can be for. Each dialog is announced by a hook, so it is for one of
    /// `open`. Of calls that are the same, the agent shows the oldest first.
    pub fn request_among<'a>(
        &self,
        open: impl Iterator<Item = &'a Pending>,
    ) -> Option<&'a Pending> {
        let fitting: Vec<_> =
            open.filter_map(|request| Some((request, self.shown_part(request)?))).collect();
        let (best, shown) =
            fitting.iter().rev().max_by_key(|(_, (part, is_whole))| (part.len(), *is_whole))?;
        // `rm a` also fits the dialog for `rm a b`, but only as a part of it.
        let gives_way = |(request, other): &(&Pending, (String, bool))| {
            request.likeness == best.likeness || (other != shown && shown.0.contains(&other.0))
        };
        fitting.iter().all(gives_way).then_some(*best)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;
    use crate::terminal::View;

    /// Shows the next screen at each look, and notes the one that each key met.
    struct Slow {
        screens: RefCell<Vec<&'static str>>,
        shown: RefCell<&'static str>,
        met: RefCell<Vec<&'static str>>,
    }

    impl Terminal for Slow {
        fn look(&self) -> io::Result<View> {
            self.shown.replace(self.screens.borrow_mut().remove(0));
            Ok(View { rows: 5, columns: 40, drawing: (*self.shown.borrow()).to_owned() })
        }

        fn paste(&self, _: &str) -> io::Result<()> {
            unreachable!()
        }

        fn press(&self, _: &str) -> io::Result<()> {
            self.met.borrow_mut().push(*self.shown.borrow());
            Ok(())
        }
    }

    #[test]
    fn the_second_key_of_an_interrupt_waits_until_it_is_asked_for() {
        let rules =
            Rules::built_in("opencode", include_str!("../agents/opencode/rules.toml")).unwrap();
        let [first, second] = ["esc interrupt", "esc again to interrupt"];
        let screens = vec![first, first, first, second].into();
        let terminal = Slow { screens, shown: "".into(), met: RefCell::default() };
        interrupt(&terminal, rules.keys()).unwrap();
        assert_eq!(terminal.met.take(), [first, second]);
    }
}
