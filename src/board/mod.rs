//! The terminal UI: every session, a preview of one, and keys to act on it.

mod actions;
mod draw;
mod keys;
mod list;
mod model;
mod preview;
mod source;

use std::io::{self, BufWriter, Stdout};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::{cursor, event, execute, terminal};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::config::Env;
use crate::event::Time;
use crate::overview::Hosts;
use crate::store::Shelf;
use actions::{Actions, Sequel};
use model::{Model, Update};

/// How soon a change shows while no key is pressed, and just after one, when a preview is on its way.
const PACE: Duration = Duration::from_millis(100);
const PACE_AFTER_KEY: Duration = Duration::from_millis(10);
const CLOCK: Duration = Duration::from_secs(1);

pub fn run(env: &Env, hosts: Hosts, is_popup: bool) -> Result<()> {
    let shelf = Shelf::open(env)?;
    let ended = Arc::new(AtomicBool::new(false));
    // Not a hang-up: it leaves no terminal to restore, and reading from none would never end.
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, ended.clone())?;
    }
    // The first frame comes straight from the records, and waits for no daemon, tmux or host.
    let mut model = Model::new(source::first(env, &shelf, &hosts), is_popup);
    let mut screen = Screen::open(env.var_os("NO_COLOR").is_none()).context("cannot use the terminal")?;
    screen.draw(&mut model)?;
    let (sender, updates) = mpsc::channel();
    source::follow(env.clone(), hosts, sender.clone());
    let previews = preview::serve(env.clone(), shelf.clone(), sender.clone());
    let actions = Actions { env, shelf, updates: sender };
    let (mut drawn, mut pressed, mut previewed) = (Instant::now(), Instant::now(), None);
    while !ended.load(Ordering::Relaxed) {
        if previewed != model.wanted_preview() {
            previewed = model.wanted_preview();
            let _ = previews.send(previewed.clone());
        }
        let mut has_changed = drawn.elapsed() >= CLOCK;
        if event::poll(if pressed.elapsed() < PACE * 2 { PACE_AFTER_KEY } else { PACE })? {
            (has_changed, pressed) = (true, Instant::now());
            match keys::take(&mut model, event::read()?).map(|wish| actions.grant(wish)) {
                Some(Sequel::Quit) => break,
                Some(Sequel::Jumped) if is_popup => break,
                Some(Sequel::HandOver(command)) => match screen.lend(command)? {
                    true if is_popup => break,
                    true => {}
                    false => model.update(Update::Notice(Err("The jump failed.".to_owned()))),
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
    Ok(())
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
        execute!(io::stdout(), event::DisableBracketedPaste, terminal::LeaveAlternateScreen, cursor::Show)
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
