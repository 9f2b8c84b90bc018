//! Async scripts. The agent waits for one process to start, which then runs them all.
//!
//! A batch is a file of orders. Each is a line of JSON, then a payload, then a NUL byte.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::{Deserialize, Serialize};

use super::arguments::Arguments;
use super::filter::{self, Inputs};
use super::job::Job;
use super::log::Log;
use super::{Payload, Runner};
use crate::config::Env;
use crate::event::{Run, RunResult};
use crate::facts::secrets::Secrets;
use crate::hooks::tree::script::Script;
use crate::os::scratch::Scratch;
use crate::os::{self, spawn, tty};

/// The hidden command that runs a batch from stdin.
pub const COMMAND: &str = "supervise";

/// Is told the agent, the session and what went wrong.
pub type Complain<'a> = &'a (dyn Fn(Option<&str>, Option<&str>, &str) + Sync);
/// Is told how each script of `alert` ended.
pub type Delivered<'a> = &'a (dyn Fn(&Run, &Secrets) + Sync);

#[derive(Serialize, Deserialize)]
struct Order {
    arguments: Arguments,
    scripts: Vec<Due>,
}

/// A script, its stdin where that is not the payload, and what its filters matched.
type Due = (Script, Option<String>, Vec<(String, String)>);

impl Runner<'_> {
    pub(super) fn queue(&mut self, scripts: &[Script], payload: &Payload) -> Vec<Run> {
        let (mut runs, mut due) = (Vec::new(), Vec::new());
        for script in scripts {
            match filter::inputs(self, script, payload) {
                Ok(Inputs { each, variables, .. }) => {
                    let stdins = each.into_iter().map(|input| input.map(|it| it.message));
                    due.extend(stdins.map(|stdin| (script.clone(), stdin, variables.clone())));
                }
                Err(result) => runs.push(Run::of(script, result)),
            }
        }
        if due.is_empty() {
            return runs;
        }
        let order = Order { arguments: Arguments::new(self.env, payload), scripts: due };
        let result = self
            .add_order(&order, payload)
            .map_or_else(|error| RunResult::NotStarted(error.to_string()), |()| RunResult::Started);
        order
            .scripts
            .iter()
            .map(|(script, ..)| Run::of(script, result.clone()))
            .chain(runs)
            .collect()
    }

    fn add_order(&mut self, order: &Order, payload: &Payload) -> io::Result<()> {
        let file = match &mut self.batch {
            Some(file) => file,
            empty => empty.insert(Scratch::new()?),
        };
        let mut out = BufWriter::new(file);
        serde_json::to_writer(&mut out, order)?;
        out.write_all(b"\n")?;
        payload.write(true, &mut out)?;
        out.write_all(b"\0")?;
        out.flush()
    }

    /// Starts the queued scripts, detached. Nobody waits for them.
    pub fn start_queued(self) -> io::Result<()> {
        let Some(orders) = self.batch else { return Ok(()) };
        spawn::in_background(spawn::own_command(None)?.arg(COMMAND).stdin(orders.open()?))
    }

    /// Runs the queued scripts here, and waits for them.
    pub fn run_queued(self) -> io::Result<Vec<Run>> {
        let Some(orders) = self.batch else { return Ok(Vec::new()) };
        supervise(self.env, orders.open()?, &|_, _, _| {}, &|_, _| {})
    }
}

/// The detached process. Its scripts can neither read the agent's terminal nor draw on it.
pub fn serve(env: &Env, complain: Complain, delivered: Delivered) -> io::Result<()> {
    // SAFETY: `main` comes straight here.
    unsafe { spawn::close_inherited_files() };
    tty::give_up();
    let runs = supervise(env, io::stdin(), complain, delivered);
    runs.map(drop).inspect_err(|error| {
        complain(None, None, &format!("cannot start the async scripts: {error}"));
    })
}

/// How many scripts can run at once before the process has no file left to open.
fn room() -> usize {
    const FILES_PER_SCRIPT: u64 = 12;

    usize::try_from(os::max_open_files().saturating_sub(24) / FILES_PER_SCRIPT)
        .unwrap_or(usize::MAX)
        .max(1)
}

/// Runs all scripts of a batch together, or as many at a time as there is room for, and waits for
/// them.
fn supervise(
    env: &Env,
    batch: impl Read,
    complain: Complain,
    delivered: Delivered,
) -> io::Result<Vec<Run>> {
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
    let jobs = orders.iter().flat_map(|(order, payload)| {
        order.scripts.iter().map(move |script| (script, &order.arguments, payload))
    });
    let jobs: Vec<_> = jobs.map(|job| (job, OnceLock::new())).collect();
    let next = AtomicUsize::new(0);
    let work = || {
        while let Some((((script, input, variables), arguments, payload), result)) =
            jobs.get(next.fetch_add(1, Ordering::Relaxed))
        {
            let log = &Log::open(env, script, arguments);
            let run = Job {
                script,
                arguments,
                payload,
                log,
                claude_input: input.as_deref(),
                variables,
                gate: None,
            }
            .run(env, None);
            if matches!(run.result, RunResult::NotStarted(_)) {
                let fault = format!("the async script {} {}", run.script, run.result);
                complain(arguments.agent(), arguments.session.as_deref(), &fault);
            }
            if arguments.event == "alert" {
                delivered(&run, &arguments.secrets);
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
