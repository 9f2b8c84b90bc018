//! What goes with a call that waits for the user in a hook: the daemon for its alert, a banner in
//! its terminal, and a stand-by in case the hook is killed.

use std::io::{self, Read};
use std::process::Child;
use std::time::Duration;

use crate::adapter::Agent;
use crate::config::Env;
use crate::daemon;
use crate::event::{Accepts, Time};
use crate::os::{process, spawn, tty, wait};
use crate::service::steering::{actions, callbacks};
use crate::store::{Record, Store, journal};
use crate::terminal::banner::Banner;

/// The hidden command of the stand-by. Its arguments are the ids of the session and of the call.
pub const COMMAND: &str = "stand-by";
/// An agent that has killed its own hook stops reading from it within this time.
const LETS_GO_WITHIN: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// Lasts as long as the wait.
pub struct Holding {
    stand_by: Option<Child>,
    _banner: Option<Banner>,
}

/// `held` is the id of the call, if the agent has no dialog for it.
pub fn begin(env: &Env, agent: &Agent, record: &Record, held: Option<&str>) -> Holding {
    let start = |id| spawn::companion(spawn::own_command(None)?.args([COMMAND, &record.id, id]));
    let stand_by = held.filter(|_| agent.protocol.fails_open()).and_then(|id| start(id).ok());
    daemon::ensure(env);
    // Under a shared server, a session's first call can come before its pane is known.
    let placed =
        held.filter(|_| record.served).and_then(|_| callbacks::target(env, Some(&record.id)).ok());
    let record = placed.as_ref().unwrap_or(record);
    let request = record.session.requests().find(|request| Some(&*request.call_id) == held);
    let banner = request.and_then(|request| {
        let (id, text) = (request.id(), request.shown().text);
        let how =
            format!("Tenter waits for you: `tenter answer {id} yes` or `no`, or `tenter board`");
        Banner::show(env, record, &[how, text])
    });
    Holding { stand_by, _banner: banner }
}

impl Drop for Holding {
    fn drop(&mut self) {
        if let Some(stand_by) = &mut self.stand_by {
            let _ = stand_by.kill().and_then(|()| stand_by.wait());
        }
    }
}

/// An agent runs the call of a hook that was killed, but only once the hook's output has ended. So
/// this process keeps that open, and has the turn interrupted.
pub fn stand_by(env: &Env, session: &str, call_id: &str) {
    let _ = io::stdin().read(&mut [0]);
    let agent_lets_go = |within| {
        wait::until(within, POLL_INTERVAL, || tty::reader_has_left().then_some(())).is_some()
    };
    let Ok(store) = Store::open(env) else { return };
    let _ = store.update(session, |record| record.session.close_request(call_id, Time::now()));
    if agent_lets_go(LETS_GO_WITHIN) {
        return;
    }
    let fault = "the hook of a waiting call was killed, so Tenter interrupted the turn";
    journal::note_fault(&store, session, fault);
    let Some(record) = store.get(session) else { return };
    let words =
        "Tenter's hook was killed while this call waited for you. Interrupt the turn.".to_owned();
    let is_pressed = actions::press_interrupt(env, &record).is_ok();
    if is_pressed && agent_lets_go(LETS_GO_WITHIN * 5) {
        return;
    }
    let banner = Banner::show(env, &record, &[words]);
    // Where someone can see it, there is time until shortly before the agent's limit for the hook.
    let waited = Time::now().since(record.touched);
    let patience = Accepts::TIMEOUT.saturating_sub(waited + Duration::from_mins(1));
    if (banner.is_some() || record.served) && agent_lets_go(patience) {
        return;
    }
    if let Some(agent) = record.find_agent().filter(|_| !record.served) {
        process::interrupt(agent.id);
    }
    agent_lets_go(Accepts::TIMEOUT);
}
