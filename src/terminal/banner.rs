//! Lines of Tenter's own across the top of an agent's screen, for an agent that cannot show them.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::Terminal;
use crate::config::Env;
use crate::os::process::Process;
use crate::os::tty;
use crate::store::Record;
use crate::text;

/// An agent may paint over a banner, mostly as it finishes drawing the call. So the looks start
/// quick.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// Stays up until it is dropped. What it covers is then put back.
pub struct Banner {
    end: Sender<()>,
    keeper: Option<JoinHandle<()>>,
}

impl Banner {
    pub fn show(env: &Env, record: &Record, lines: &[String]) -> Option<Self> {
        let lead = record.lead().and_then(|lead| record.find(lead));
        let agent = lead.or_else(|| record.find_agent().filter(|_| !record.served));
        let device = agent.filter(Process::reads_keys)?.terminal_path()?;
        let mut rows = Rows {
            device,
            terminal: super::of(env, record).ok(),
            lines: lines.iter().map(|line| format!(" {} ", text::one_line(line, 300))).collect(),
            covered: vec![None; lines.len()],
        };
        let (end, ended) = mpsc::channel();
        let keep = move || {
            let mut pause = FIRST_PAUSE;
            rows.cover();
            while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                rows.cover();
                pause = LONGEST_PAUSE.min(pause * 2);
            }
            rows.uncover();
        };
        Some(Self { end, keeper: Some(thread::Builder::new().spawn(keep).ok()?) })
    }
}

impl Drop for Banner {
    fn drop(&mut self) {
        let _ = self.end.send(());
        let _ = self.keeper.take().map(JoinHandle::join);
    }
}

/// The top rows of a terminal.
struct Rows {
    device: PathBuf,
    terminal: Option<Box<dyn Terminal>>,
    lines: Vec<String>,
    /// What would draw the agent's own content of each.
    covered: Vec<Option<String>>,
}

impl Rows {
    fn cover(&mut self) {
        if !self.are_covered() {
            self.draw(self.lines.iter().map(|line| format!("\x1b[1;7m{line}")));
        }
    }

    fn uncover(&self) {
        self.draw(self.covered.iter().map(|row| row.clone().unwrap_or_default()));
    }

    /// Whether the screen is seen to show every line. Notes the rows that the agent has drawn anew.
    fn are_covered(&mut self) -> bool {
        let Some(view) = self.terminal.as_ref().and_then(|terminal| terminal.look().ok()) else {
            return false;
        };
        let mut is_whole = true;
        let rows = self.lines.iter().zip(&mut self.covered).zip(view.first_rows(self.lines.len()));
        for ((line, covered), (drawing, inverted)) in rows {
            is_whole &= covered.is_some()
                && inverted >= line.trim_end().chars().count().min(view.columns.into());
            if inverted == 0 || covered.is_none() {
                *covered = Some(drawing);
            }
        }
        is_whole
    }

    /// The cursor and its style are saved and restored, and no line wraps.
    fn draw(&self, rows: impl Iterator<Item = String>) {
        let mut drawing = String::from("\x1b7\x1b[?7l");
        for (row, number) in rows.zip(1..) {
            let _ = write!(drawing, "\x1b[{number};1H\x1b[m\x1b[2K{row}");
        }
        tty::write(&self.device, &(drawing + "\x1b[?7h\x1b8"));
    }
}
