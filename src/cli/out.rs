//! All printing. Colour shows on a terminal only, and a closed pipe is success.

use std::borrow::Borrow;
use std::fmt::{self, Display};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use serde::{Serialize, Serializer};
use textwrap::{WordSeparator, WordSplitter};
use unicode_width::UnicodeWidthStr;

use super::progress;
pub use super::table::{Cell, columns, cut_columns, descriptions, headed_table, table};
use crate::config::Env;
use crate::os::tty;
use crate::problem::Problem;
use crate::text;

macro_rules! say {
    () => { say!("") };
    ($($words:tt)*) => { $crate::cli::out::line(format_args!($($words)*)) };
}

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

static MUST_FINISH: AtomicBool = AtomicBool::new(false);

/// For a command whose work or exit code matters even if nobody reads on, as after `| head`.
pub fn finish_even_if_unread() {
    MUST_FINISH.store(true, Ordering::Relaxed);
}

fn checked(result: io::Result<()>) {
    match result {
        Ok(()) => {}
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
            if !MUST_FINISH.load(Ordering::Relaxed) {
                std::process::exit(0);
            }
        }
        Err(error) => {
            self::error(&Problem::new(format!("cannot write the output: {error}"), ""));
            std::process::exit(1);
        }
    }
}

/// One write, however many styles and lines it has.
pub fn line(words: fmt::Arguments) {
    let mut styled = AutoStream::new(Vec::new(), AutoStream::choice(&io::stdout()));
    checked(styled.write_all(format!("{words}\n").as_bytes()));
    raw(&styled.into_inner());
}

/// Data for another program, byte for byte.
pub fn raw(bytes: &[u8]) {
    let mut stdout = io::stdout().lock();
    checked(progress::hidden(|| stdout.write_all(bytes).and_then(|()| stdout.flush())));
}

/// Prints JSON in pieces that end between its characters, as serde's writes do.
struct JsonOut;

impl Write for JsonOut {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        raw(text::printable_json(str::from_utf8(piece).map_err(io::Error::other)?).as_bytes());
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn json_by(write: impl FnOnce(&mut BufWriter<JsonOut>) -> serde_json::Result<()>) {
    let mut out = BufWriter::with_capacity(32 << 10, JsonOut);
    let written = write(&mut out).map_err(io::Error::from);
    checked(written.and_then(|()| out.write_all(b"\n")).and_then(|()| out.flush()));
}

pub fn json(value: &impl Serialize) {
    json_by(|out| serde_json::to_writer_pretty(out, value));
}

/// Only one item is in memory at a time.
pub fn json_list(items: impl Iterator<Item = impl Serialize>) {
    json_by(|out| serde_json::Serializer::pretty(out).collect_seq(items));
}

pub fn json_line(value: &impl Serialize) {
    json_by(|out| serde_json::to_writer(out, value));
}

/// Styled text. Whoever wrote the text, it cannot steer the terminal.
pub fn paint(style: Style, words: impl Display) -> String {
    format!("{style}{}{style:#}", text::printable(&words.to_string()))
}

pub fn folder_name(env: &Env, folder: &str, limit: usize) -> String {
    text::one_line(&env.folder_name(folder.as_ref()), limit)
}

/// Text that someone else wrote, after a word that says what it is.
pub fn labelled(style: Style, label: impl Display, words: impl Display) -> String {
    format!("{} {}", paint(style, label), paint(PLAIN, words))
}

pub fn has_colour() -> bool {
    AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}

/// A text after its label, broken between words to fit `width`.
fn fitted(
    width: Option<usize>,
    (label_style, label): (Style, &str),
    style: Style,
    words: &str,
) -> String {
    let room = width.unwrap_or(usize::MAX).saturating_sub(label.width()).max(20);
    // A path must stay in one piece, to be copied.
    let options = textwrap::Options::new(room).break_words(false);
    let options = options.word_splitter(WordSplitter::NoHyphenation);
    let options = options.word_separator(WordSeparator::AsciiSpace);
    let parts = textwrap::wrap(words, options).into_iter().map(|part| paint(style, part));
    let gap = format!("\n{}", " ".repeat(label.width()));
    let label = if label.is_empty() { String::new() } else { paint(label_style, label) };
    label + &parts.collect::<Vec<_>>().join(&gap)
}

pub fn wrapped(label: (Style, &str), style: Style, words: &str) {
    say!("{}", fitted(tty::width(), label, style, words));
}

/// The same on stderr. A program that reads it gets the text as it is.
fn wrapped_aside((style, label): (Style, &str), words: &str) {
    match tty::width().filter(|_| io::stderr().is_terminal()) {
        None => aside(labelled(style, label, words)),
        width => aside(fitted(width, (style, &format!("{label} ")), PLAIN, words)),
    }
}

/// Many lines, in few writes.
pub struct Lines {
    text: String,
    has_colour: bool,
    pub is_narrow: bool,
}

impl Lines {
    pub fn new() -> Self {
        let is_narrow = tty::width().is_some_and(|width| width < 100);
        Self { text: String::new(), has_colour: has_colour(), is_narrow }
    }

    /// Each part with its style and its least width.
    pub fn format(&self, parts: &[(Style, &str, usize)]) -> String {
        let mut line = String::with_capacity(160);
        for &(style, words, width) in parts.iter().filter(|part| !part.1.is_empty() || part.2 > 0) {
            let shown =
                if self.has_colour { paint(style, words).into() } else { text::printable(words) };
            let padding = if width > 0 { width.saturating_sub(words.width()) } else { 0 };
            line.push_str(&shown);
            line.extend(std::iter::repeat_n(' ', padding + 2));
        }
        line.truncate(line.trim_end().len());
        line
    }

    pub fn push(&mut self, line: &str) {
        self.text.extend([line, "\n"]);
        if self.text.len() > 64 << 10 {
            raw(std::mem::take(&mut self.text).as_bytes());
        }
    }
}

impl Drop for Lines {
    fn drop(&mut self) {
        raw(self.text.as_bytes());
    }
}

pub fn aside(words: impl Display) {
    let _ = progress::hidden(|| writeln!(anstream::stderr(), "{words}"));
}

pub fn error(problem: &Problem) {
    wrapped_aside((BAD.bold(), "error:"), &problem.cause);
    if !problem.hint.is_empty() {
        wrapped_aside((BOLD, " hint:"), &problem.hint);
    }
}

pub fn warning(words: impl Display) {
    wrapped_aside((WARN.bold(), "warning:"), &words.to_string());
}

pub fn warnings(problems: impl IntoIterator<Item = impl Borrow<Problem>>) {
    problems.into_iter().for_each(|problem| warning(problem.borrow().sentence()));
}

/// Prints the error, if there is one, as the cause of `what`.
pub fn or_error<T>(result: anyhow::Result<T>, what: impl Display) -> Option<T> {
    result.map_err(|cause| error(&Problem::of(&cause.context(what.to_string()), ""))).ok()
}

pub fn blocked(reason: &str) {
    wrapped_aside((BAD.bold(), "blocked:"), reason);
}

pub fn styled(style: Style, words: impl Display) {
    wrapped((PLAIN, ""), style, &words.to_string());
}

/// A problem inside a listing.
pub fn finding(indent: &str, style: Style, problem: &Problem) {
    wrapped((style, &format!("{indent}! ")), style, &problem.cause);
    if !problem.hint.is_empty() {
        wrapped((DIM, &format!("{indent}  hint: ")), PLAIN, &problem.hint);
    }
}

pub fn findings(problems: impl IntoIterator<Item = Problem>) {
    problems.into_iter().for_each(|problem| finding("", WARN, &problem));
}

/// Something to know, which needs no mending.
pub fn note(indent: &str, note: &Problem) {
    wrapped((WARN, &format!("{indent}note: ")), PLAIN, &note.sentence());
}

pub fn indented(indent: &str, style: Style, words: &str) {
    lines(words.lines().map(|text| format!("{indent}{}", paint(style, text))));
}

pub fn lines(lines: impl Iterator<Item = String>) {
    let lines: Vec<String> = lines.collect();
    if !lines.is_empty() {
        say!("{}", lines.join("\n"));
    }
}

pub fn diff(diff: &str) {
    lines(diff.lines().map(|text| {
        let style = match text.as_bytes().first() {
            Some(b'+') => GOOD,
            Some(b'-') => BAD,
            Some(b'@') => DIM,
            Some(b'=') => BOLD,
            _ => PLAIN,
        };
        paint(style, text)
    }));
}
