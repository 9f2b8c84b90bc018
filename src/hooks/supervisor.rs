//! Async scripts. The agent waits for one process to start, which then runs them all.
//!
//! A batch is a file of orders. Each is a line of JSON, then a payload, then a NUL byte.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;

use serde::{Deserialize, Serialize};

use super::call::Call;
use super::log::Log;
use super::options::Options;
use super::run::{self, Job};
use super::scratch::Scratch;
use super::{Occasion, Script, fit};
use crate::config::Env;
use crate::event::Run;
use crate::spawn;

/// The hidden command that runs a batch from stdin.
pub const COMMAND: &str = "supervise";

#[derive(Serialize, Deserialize)]
struct Order {
    call: Call,
    /// Each with its stdin, where that is not the payload.
    scripts: Vec<(Script, Option<String>)>,
}

#[derive(Default)]
pub(super) struct Batch(Option<Scratch>);

impl Batch {
    pub fn add(&mut self, env: &Env, project: &Path, scripts: &[Script], occasion: &Occasion) -> Vec<Run> {
        let (mut runs, mut due) = (Vec::new(), Vec::new());
        for script in scripts {
            match fit::fit(env, script, &Options::of(script), occasion) {
                Ok(fit) => due.extend(
                    fit.inputs
                        .into_iter()
                        .map(|input| (script.clone(), input.map(|input| input.message.to_string()))),
                ),
                Err(why) => runs.push(Run::skipped(script, why)),
            }
        }
        if due.is_empty() {
            return runs;
        }
        let order = Order { call: Call::new(env, occasion, project), scripts: due };
        let result = self
            .write(&order, occasion, project)
            .map_or_else(|error| format!("cannot start: {error}"), |()| "started".to_owned());
        order.scripts.iter().map(|(script, _)| Run::noted(script, result.clone())).chain(runs).collect()
    }

    fn write(&mut self, order: &Order, occasion: &Occasion, project: &Path) -> io::Result<()> {
        let file = match &mut self.0 {
            Some(file) => file,
            empty => empty.insert(Scratch::new()?),
        };
        let mut out = BufWriter::new(file);
        serde_json::to_writer(&mut out, order)?;
        out.write_all(b"\n")?;
        occasion.write(project, true, &mut out)?;
        out.write_all(b"\0")?;
        out.flush()
    }

    pub fn detach(self) -> io::Result<()> {
        let Some(orders) = self.0 else { return Ok(()) };
        let mut command = spawn::own_command()?;
        // `setsid` here would need a `fork`, for which the agent would wait. A group of its own keeps
        // the agent's signals from the supervisor, which then gives up the terminal by itself.
        command.arg(COMMAND).stdin(orders.open()?).stdout(Stdio::null()).stderr(Stdio::null());
        command.current_dir("/").process_group(0).spawn().map(spawn::reap_later)
    }

    pub fn run_here(self, env: &Env) -> io::Result<Vec<Run>> {
        self.0.map_or_else(|| Ok(Vec::new()), |orders| supervise(env, orders.open()?))
    }
}

/// The detached process. Its scripts can neither read the agent's terminal nor draw on it.
pub fn serve(env: &Env) -> io::Result<()> {
    // SAFETY: `main` comes straight here.
    unsafe { spawn::close_inherited_files() };
    if let Ok(terminal) = std::fs::File::open("/dev/tty") {
        // SAFETY: the descriptor is open, and this request takes no argument.
        unsafe { libc::ioctl(terminal.as_raw_fd(), libc::TIOCNOTTY as _) };
    }
    supervise(env, io::stdin()).map(drop)
}

/// Runs all scripts of a batch together, and waits for them.
fn supervise(env: &Env, batch: impl Read) -> io::Result<Vec<Run>> {
    let mut batch = BufReader::new(batch);
    let mut orders = Vec::new();
    let mut line = String::new();
    while batch.read_line(&mut line)? > 0 {
        let order: Order = serde_json::from_str(&std::mem::take(&mut line))?;
        let mut bytes = Vec::new();
        batch.read_until(0, &mut bytes)?;
        let mut payload = Scratch::new()?;
        payload.write_all(bytes.strip_suffix(b"\0").ok_or(io::ErrorKind::UnexpectedEof)?)?;
        orders.push((order, payload));
    }
    Ok(std::thread::scope(|scope| {
        let jobs = orders.iter().flat_map(|(order, payload)| {
            order.scripts.iter().map(move |script| (script, &order.call, payload))
        });
        let threads: Vec<_> = jobs
            .map(|((script, input), call, payload)| {
                scope.spawn(move || {
                    let job = Job { script, options: &Options::of(script), claude_input: input.as_deref() };
                    run::run(env, &job, call, payload, &Log::open(env, script, call.session.as_deref()), None)
                })
            })
            .collect();
        threads.into_iter().filter_map(|thread| thread.join().ok()).collect()
    }))
}
