//! Async scripts. The agent waits for one process to start, which then runs them all.
//!
//! A batch is a file of orders. Each is a line of JSON, then a payload, then a NUL byte.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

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

/// Is told the agent, the session and what went wrong.
pub type Complain<'a> = &'a (dyn Fn(Option<&str>, Option<&str>, &str) + Sync);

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
        self.0.map_or_else(|| Ok(Vec::new()), |orders| supervise(env, orders.open()?, &|_, _, _| {}))
    }
}

/// The detached process. Its scripts can neither read the agent's terminal nor draw on it.
pub fn serve(env: &Env, complain: Complain) -> io::Result<()> {
    // SAFETY: `main` comes straight here.
    unsafe { spawn::close_inherited_files() };
    if let Ok(terminal) = std::fs::File::open("/dev/tty") {
        // SAFETY: the descriptor is open, and this request takes no argument.
        unsafe { libc::ioctl(terminal.as_raw_fd(), libc::TIOCNOTTY as _) };
    }
    let runs = supervise(env, io::stdin(), complain);
    runs.map(drop)
        .inspect_err(|error| complain(None, None, &format!("cannot start the async scripts: {error}")))
}

/// How many scripts can run at once before the process has no file left to open.
fn room() -> usize {
    const FILES_PER_SCRIPT: u64 = 12;
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current.unwrap_or(u64::MAX);
    usize::try_from(limit.saturating_sub(24) / FILES_PER_SCRIPT).unwrap_or(usize::MAX).max(1)
}

/// Runs all scripts of a batch together, or as many at a time as there is room for, and waits for them.
fn supervise(env: &Env, batch: impl Read, complain: Complain) -> io::Result<Vec<Run>> {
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
    let jobs = orders
        .iter()
        .flat_map(|(order, payload)| order.scripts.iter().map(move |script| (script, &order.call, payload)));
    let jobs: Vec<_> = jobs.map(|job| (job, OnceLock::new())).collect();
    let next = AtomicUsize::new(0);
    let work = || {
        while let Some((((script, input), call, payload), result)) =
            jobs.get(next.fetch_add(1, Ordering::Relaxed))
        {
            let job = Job { script, options: &Options::of(script), claude_input: input.as_deref() };
            let run =
                run::run(env, &job, call, payload, &Log::open(env, script, call.session.as_deref()), None);
            if run.result.starts_with(run::NOT_STARTED) {
                complain(
                    call.agent(),
                    call.session.as_deref(),
                    &format!("the async script {} {}", run.script, run.result),
                );
            }
            result.get_or_init(|| run);
        }
    };
    std::thread::scope(|scope| {
        // With fewer threads than scripts, the others only start later.
        (1..jobs.len().min(room()))
            .map_while(|_| std::thread::Builder::new().spawn_scoped(scope, work).ok())
            .for_each(drop);
        work();
    });
    Ok(jobs.into_iter().filter_map(|(_, result)| result.into_inner()).collect())
}
