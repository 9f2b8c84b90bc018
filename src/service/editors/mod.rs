//! `tenter run` between an editor and its agent. Both speak JSON-RPC, a message a line, and each
//! line passes as it came.

mod acp;
mod app_server;
mod desk;
mod forms;
mod gate;
pub mod messages;
mod turns;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use crate::adapter::Agent;
use crate::config::Env;
use crate::os::spawn;
use crate::store::Store;
use desk::Desk;
use messages::Side;

/// How soon an answer from elsewhere reaches the agent.
const LOOK_EVERY: Duration = Duration::from_millis(50);
/// A process that the agent has left behind may keep its output open.
const DRAINED_WITHIN: Duration = Duration::from_secs(2);
const BUFFER_BYTES: usize = 64 << 10;

/// A line of Tenter's own, and the side that gets it. Without one, it only wakes the desk.
type Post = Option<(Side, Vec<u8>)>;

struct Relay {
    /// Nothing is written while this is locked, or a full pipe would stop both directions.
    desk: Mutex<Desk>,
    /// Closed when the editor's output ends.
    to_agent: Mutex<Option<io::PipeWriter>>,
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs the agent to its end.
pub fn relay(
    env: &Env,
    store: Store,
    agent: &'static Agent,
    mut command: Command,
) -> io::Result<ExitStatus> {
    let ((input, to_agent), (from_agent, output)) = (io::pipe()?, io::pipe()?);
    let ((posts, mail), (drained, is_drained)) = (mpsc::channel(), mpsc::channel::<()>());
    let desk = Desk::new(env.clone(), store, agent, posts);
    let relay = Arc::new(Relay { desk: desk.into(), to_agent: Some(to_agent).into() });
    let [upward, downward, keeper] = [(); 3].map(|()| relay.clone());
    thread::spawn(move || {
        upward.carry(Side::Editor, io::stdin());
        lock(&upward.to_agent).take();
    });
    thread::spawn(move || {
        downward.carry(Side::Agent, from_agent);
        drop(drained);
    });
    thread::spawn(move || keeper.keep(&mail));
    let status = spawn::wait_for(command.stdin(input).stdout(output));
    drop(command);
    let _ = is_drained.recv_timeout(DRAINED_WITHIN);
    lock(&relay.desk).close();
    status
}

impl Relay {
    fn carry(&self, from: Side, source: impl Read) {
        let (mut source, mut line) = (BufReader::with_capacity(BUFFER_BYTES, source), Vec::new());
        while source.read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
            let passes =
                messages::read(from, &line).is_none_or(|news| lock(&self.desk).hear(news, &line));
            if passes && self.write(from.other(), &line).is_err() {
                return;
            }
            line.clear();
        }
    }

    fn write(&self, to: Side, line: &[u8]) -> io::Result<()> {
        match to {
            Side::Agent => lock(&self.to_agent).as_mut().map_or(Ok(()), |it| it.write_all(line)),
            Side::Editor => {
                let mut editor = io::stdout().lock();
                editor.write_all(line).and_then(|()| editor.flush())
            }
        }
    }

    fn keep(&self, mail: &Receiver<Post>) {
        loop {
            let is_busy = lock(&self.desk).look();
            let post = if is_busy { mail.recv_timeout(LOOK_EVERY).ok() } else { mail.recv().ok() };
            if let Some((to, line)) = post.flatten() {
                let _ = self.write(to, &line);
            }
        }
    }
}
