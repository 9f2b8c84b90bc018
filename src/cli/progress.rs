//! A line on the terminal that counts the seconds while a command has nothing else to show.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};

use unicode_width::UnicodeWidthStr;

const TICK: Duration = Duration::from_millis(250);

struct Line {
    /// What the command is doing, and when it began that or last printed.
    work: Option<(String, Instant)>,
    /// How much of the terminal's last line it covers.
    width: usize,
}

static LINE: Mutex<Line> = Mutex::new(Line { work: None, width: 0 });

impl Line {
    fn lock() -> MutexGuard<'static, Self> {
        LINE.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn draw(&mut self, words: &str) {
        let old = " ".repeat(std::mem::replace(&mut self.width, words.width()));
        if !(old.is_empty() && words.is_empty()) {
            let _ = io::stderr().write_all(format!("{old}\r{words}\r").as_bytes());
        }
    }

    fn tick(&mut self) {
        let Some((doing, since)) = &self.work else { return };
        let seconds = since.elapsed().as_secs();
        if seconds > 0 {
            self.draw(&format!("{doing}… {seconds} s"));
        }
    }
}

/// From now on, each second without output shows as `doing`.
pub fn begin(doing: &str) {
    static TICKER: Once = Once::new();
    if !io::stderr().is_terminal() {
        return;
    }
    Line::lock().work = Some((doing.to_owned(), Instant::now()));
    TICKER.call_once(|| {
        // Without a thread the command only works in silence.
        let _ = std::thread::Builder::new().spawn(|| {
            loop {
                std::thread::sleep(TICK);
                Line::lock().tick();
            }
        });
    });
}

/// Shows `doing` at once and never redraws it, for work in which git may ask for a password.
pub fn announce(doing: &str) {
    let mut line = Line::lock();
    if line.work.take().is_some() {
        line.draw(&format!("{doing}…"));
    }
}

pub fn end() {
    let mut line = Line::lock();
    line.work = None;
    line.draw("");
}

/// Keeps the line off the terminal while `act` prints or asks.
pub fn hidden<T>(act: impl FnOnce() -> T) -> T {
    let mut line = Line::lock();
    line.draw("");
    let result = act();
    if let Some((_, since)) = &mut line.work {
        *since = Instant::now();
    }
    result
}
