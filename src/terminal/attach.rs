//! Shows a relayed agent in this terminal too, and passes on the keys.

use std::io::{self, Read, Write};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use ratatui::crossterm::terminal;

use super::View;
use super::relay::RelaySocket;
use crate::os::tty;
use crate::text;

/// Ctrl-], as in telnet.
const LEAVE: u8 = 0x1d;
const INTERVAL: Duration = Duration::from_millis(30);
const INTERVAL_AFTER_KEY: Duration = Duration::from_millis(4);
const OPEN: &str = "\x1b[?1049h";
const CLOSE: &str = "\x1b[m\x1b[?1;9;1000;1002;1003;1005;1006;2004l\x1b>\x1b[?25h\x1b[?1049l";

/// Until the user leaves or the agent ends. `name` is shown in the last line.
pub fn attach(relay: &RelaySocket, name: &str) -> io::Result<()> {
    let is_ended = tty::catch_interrupts_and_hang_ups()?;
    relay.visit(None, Vec::new())?;
    let (_screen, keyboard) = (Screen::open(relay)?, keyboard());
    let (mut keys, mut shown, mut window) = (Vec::new(), None::<View>, (0, 0));
    while !is_ended.load(Ordering::Relaxed) {
        let (columns, rows) = terminal::size()?;
        let leaves = keys.iter().position(|key| *key == LEAVE).inspect(|at| keys.truncate(*at));
        let pause = if keys.is_empty() { INTERVAL } else { INTERVAL_AFTER_KEY };
        let room = (rows.saturating_sub(1), columns);
        let Ok(view) = relay.visit(Some(room), std::mem::take(&mut keys)) else { break };
        if leaves.is_some() {
            break;
        }
        let is_resized = std::mem::replace(&mut window, room) != room;
        let is_alike = |old: &&View| (old.rows, old.columns) == (view.rows, view.columns);
        match shown.as_ref().filter(is_alike).filter(|_| !is_resized) {
            Some(old) if *old == view => {}
            Some(old) => draw(&view.emulate().cells().state_diff(old.emulate().cells()))?,
            None => draw(&view.drawing)?,
        }
        if shown.as_ref() != Some(&view) || is_resized {
            let label =
                text::fit(&text::one_line(&format!("Ctrl-] leaves {name}"), 200), columns.into());
            draw(&format!("\x1b7\x1b[{rows}H\x1b[m\x1b[K\x1b[7m{label}\x1b[m\x1b8"))?;
        }
        shown = Some(view);
        match keyboard.recv_timeout(pause) {
            Ok(typed) => keys = typed,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    Ok(())
}

fn draw(drawing: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(drawing.as_bytes()).and_then(|()| stdout.flush())
}

fn keyboard() -> Receiver<Vec<u8>> {
    let (sender, keys) = mpsc::channel();
    std::thread::spawn(move || {
        let mut buffer = [0; 8192];
        while let Ok(length @ 1..) = io::stdin().read(&mut buffer) {
            // What is typed after that key is for the shell.
            if sender.send(buffer[..length].to_vec()).is_err() || buffer[..length].contains(&LEAVE)
            {
                break;
            }
        }
    });
    keys
}

/// Dropping it gives this terminal its modes back, and the agent its size.
struct Screen<'a>(&'a RelaySocket);

impl<'a> Screen<'a> {
    fn open(relay: &'a RelaySocket) -> io::Result<Self> {
        terminal::enable_raw_mode()?;
        let screen = Self(relay);
        draw(OPEN).map(|()| screen)
    }
}

impl Drop for Screen<'_> {
    fn drop(&mut self) {
        let _ = (self.0.visit(None, Vec::new()), draw(CLOSE), terminal::disable_raw_mode());
    }
}
