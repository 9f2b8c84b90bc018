//! The terminal UI: every session, a preview of one, and keys to act on it.

mod actions;
mod call;
mod diff;
mod draw;
mod footer;
mod keys;
mod list;
mod model;
mod picture;
mod preview;
mod turns;

use std::io::{self, BufWriter, Stdout};
use std::process::Command;
use std::sync::atomic::Ordering;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::{cursor, event, execute, terminal};

use crate::config::Env;
use crate::event::Time;
use crate::os::tty;
use crate::service::hosts::Hosts;
use crate::service::sessions::overview;
use crate::service::sessions::preview::Previewer;
use actions::Next;
use model::{Model, Update};
pub use picture::picture;

/// How soon a change shows while no key is pressed, and just after one, when a preview is on its
/// way.
const INTERVAL: Duration = Duration::from_millis(100);
const INTERVAL_AFTER_KEY: Duration = Duration::from_millis(10);
const CLOCK: Duration = Duration::from_secs(1);

pub fn run(env: &Env, hosts: Hosts, is_popup: bool) -> Result<()> {
    // Not a hang-up: it leaves no terminal to restore, and reading from none would never end.
    let ended = tty::catch_interrupts()?;
    let mut model = Model { overview: overview::first(env, &hosts)?, is_popup, ..Model::default() };
    let mut screen =
        Screen::open(env.var_os("NO_COLOR").is_none()).context("cannot use the terminal")?;
    screen.draw(&mut model)?;
    let (sender, updates) = mpsc::channel();
    let shown = sender.clone();
    overview::follow(env.clone(), hosts, move |overview| {
        shown.send(Update::Overview(overview)).is_ok()
    });
    let previews = preview::serve(Previewer::new(env)?, sender.clone());
    let (mut drawn, mut pressed, mut previewed) = (Instant::now(), Instant::now(), None);
    let mut was_steady = true;
    let mut at_work: Vec<std::thread::JoinHandle<()>> = Vec::new();
    while !ended.load(Ordering::Relaxed) {
        if previewed != model.wanted_preview() {
            previewed = model.wanted_preview();
            let _ = previews.send(previewed.clone());
        }
        let mut has_changed = drawn.elapsed() >= CLOCK
            || std::mem::replace(&mut was_steady, model.call.is_steady()) != was_steady;
        let is_after_key = pressed.elapsed() < INTERVAL * 2;
        if event::poll(if is_after_key { INTERVAL_AFTER_KEY } else { INTERVAL })? {
            (has_changed, pressed) = (true, Instant::now());
            let action = keys::take(&mut model, event::read()?);
            match action.map(|action| actions::perform(env, &sender, action)) {
                Some(Next::Quit) => break,
                Some(Next::Busy(thread)) => {
                    at_work.retain(|thread| !thread.is_finished());
                    at_work.push(thread);
                }
                Some(Next::Jumped) if is_popup => break,
                Some(Next::HandOver(command)) => match screen.lend(command)? {
                    true if is_popup => break,
                    true => {}
                    false => model.update(Update::Notice(Err("That failed.".to_owned()))),
                },
                _ => {}
            }
        }
        for update in updates.try_iter() {
            model.update(update);
            has_changed = true;
        }
        if has_changed {
            screen.draw(&mut model)?;
            drawn = Instant::now();
        }
    }
    drop(screen);
    for thread in at_work {
        let _ = thread.join();
    }
    // Nobody saw what became of a key that was pressed just before leaving.
    let failure = updates
        .try_iter()
        .find_map(|update| if let Update::Notice(Err(why)) = update { Some(why) } else { None });
    failure.map_or(Ok(()), |why| Err(anyhow::Error::msg(why)))
}

/// The terminal while the board has it. It is given back on drop, so also after a panic.
struct Screen {
    terminal: ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    has_colour: bool,
}

impl Screen {
    fn open(has_colour: bool) -> io::Result<Self> {
        let backend = CrosstermBackend::new(BufWriter::with_capacity(64 << 10, io::stdout()));
        let screen = Self { terminal: ratatui::Terminal::new(backend)?, has_colour };
        Self::take()?;
        Ok(screen)
    }

    fn take() -> io::Result<()> {
        terminal::enable_raw_mode()?;
        let clear = terminal::Clear(terminal::ClearType::All);
        execute!(io::stdout(), terminal::EnterAlternateScreen, clear, event::EnableBracketedPaste)
    }

    fn give_back() -> io::Result<()> {
        terminal::disable_raw_mode()?;
        let leave = terminal::LeaveAlternateScreen;
        execute!(io::stdout(), event::DisableBracketedPaste, leave, cursor::Show)
    }

    fn draw(&mut self, model: &mut Model) -> io::Result<()> {
        let drawn = self.terminal.draw(|frame| {
            draw::board(frame, model, Time::now());
            for cell in frame.buffer_mut().content.iter_mut().filter(|_| !self.has_colour) {
                (cell.fg, cell.bg) = Default::default();
            }
        });
        drawn.map(drop)
    }

    /// Lets another program have the terminal until it ends. Returns whether it succeeded.
    fn lend(&mut self, mut command: Command) -> io::Result<bool> {
        Self::give_back()?;
        let succeeded = command.status().is_ok_and(|status| status.success());
        Self::take()?;
        // Forgets the last frame, so that the next is drawn whole.
        self.terminal.swap_buffers();
        Ok(succeeded)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = Self::give_back();
    }
}
