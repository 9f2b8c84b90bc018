//! Takes the user to a session's tmux pane.

use std::io::IsTerminal;
use std::process::Command;

use super::port::{run, tmux_pane};
use crate::config::Env;
use crate::event::State;
use crate::problem::Problem;
use crate::sensors::tmux::Tmux;
use crate::store::{Record, Shelf};
use crate::text;

/// Who has waited longest: of the open dialogs and unseen stops, else of all that wait.
/// The pane that the user is in comes last, so that the next jump leads on.
pub fn longest_waiting<'a>(env: &Env, records: &'a [Record]) -> Option<&'a Record> {
    let here = env.tmux_socket().zip(env.which("tmux")).and_then(|(socket, program)| {
        let pane = run(&Tmux::new(&program, &socket), &["display-message", "-p", "#{pane_id}"]).ok()?;
        Some((socket, pane.trim_end().to_owned()))
    });
    let waits = |record: &&Record| {
        let is_unseen_loss = record.status() == State::Lost && record.state.standing.unseen;
        let has_stopped = record.status().is_dialog() || record.status().is_idle() || is_unseen_loss;
        has_stopped && record.has_status() && !record.muted
    };
    let ranked = records.iter().filter(waits).filter_map(|record| {
        let ((tmux, pane), standing) = (tmux_pane(env, record)?, &record.state.standing);
        let is_here = here.as_ref() == Some(&(tmux.socket, pane));
        Some(((is_here, !(standing.unseen || standing.state.is_dialog()), standing.since), record))
    });
    ranked.min_by_key(|(rank, _)| *rank).map(|(_, record)| record)
}

/// Shows the pane and marks its stop as seen. Where no client is attached to its server, returns the
/// command that attaches this terminal.
pub fn jump(env: &Env, shelf: &Shelf, record: &Record) -> Result<Option<Command>, Problem> {
    let id = &record.id;
    let (tmux, pane) = tmux_pane(env, record).ok_or_else(|| {
        let mend = "switch to its terminal yourself; start agents in tmux to jump to them";
        Problem::new(format!("session {id} is in no tmux pane of this machine"), mend)
    })?;
    let failed = |error| {
        Problem::new(format!("cannot jump to session {id}: {error}"), "`tenter status` lists the sessions")
    };
    run(&tmux, &["select-window", "-t", &pane, ";", "select-pane", "-t", &pane]).map_err(failed)?;
    let mut attach = None;
    if !tmux.clients().is_empty() {
        run(&tmux, &["switch-client", "-t", &pane]).map_err(failed)?;
    } else if env.tmux_socket().as_ref() != Some(&tmux.socket) {
        if !std::io::stdin().is_terminal() {
            let socket = text::shell_word(&tmux.socket.to_string_lossy());
            let cause = format!("no terminal is attached to the tmux server of session {id}");
            return Err(Problem::new(cause, format!("run `tmux -S {socket} attach -t {pane}`")));
        }
        let command = attach.insert(Command::new("tmux"));
        command.env_remove("TMUX").arg("-S").arg(&tmux.socket).args(["attach-session", "-t", &pane]);
    }
    let _ = shelf.update(id, |stored| {
        let standing = &mut stored.state.standing;
        standing.unseen &= standing.since != record.state.standing.since;
    });
    Ok(attach)
}
