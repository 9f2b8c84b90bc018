use std::io::IsTerminal;

use anyhow::{Result, bail};

use super::out::{self, DIM, GOOD, PLAIN, paint};
use super::{hosts, input};
use crate::config::Env;
use crate::event::call_text;
use crate::problem::Problem;
use crate::service::requests::allow::{self, Allowed};
use crate::store::Store;
use crate::text;

/// Let a blocked call through
///
/// The same call in the same folder and session then passes the gate that blocked it, and no other,
/// if it comes within ten minutes. The agent is told to try again. A gate with `mode=final` cannot
/// be passed.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter allow")]
pub struct Args {
    /// A blocked call's id, or a session for its last one [default: show the latest on this
    /// machine, and ask]
    #[arg(value_name = "ID|SESSION")]
    session: Option<String>,
    /// Switch that gate off for this session, until the session ends
    #[arg(long, conflicts_with = "revoke")]
    for_session: bool,
    /// Take back an unused pass, or --for-session. Without a name, take back all of them
    #[arg(long)]
    revoke: bool,
    #[command(flatten)]
    hosts: hosts::Args,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    let store = Store::open(env)?;
    if args.revoke {
        for (session, summary) in allow::revoke(&store, args.session.as_deref())? {
            say!("{} in session {session}: {}", paint(GOOD, "Taken back"), paint(PLAIN, summary));
        }
        return Ok(());
    }
    let name = args.session.clone().map_or_else(|| choose(env, &store, args.for_session), Ok)?;
    let Allowed { session, tool, gate, reason, is_prompted } =
        allow::allow(env, &name, args.for_session)?;
    let done = if args.for_session { format!("{gate} now rests") } else { "Allowed once".into() };
    say!("{} in session {session}:", paint(GOOD, done));
    out::indented("  ", PLAIN, &tool.as_deref().map(call_text).unwrap_or_default());
    out::indented("  ", DIM, &format!("It was blocked: {reason}"));
    if is_prompted {
        say!("The agent has been told to try again.");
    } else {
        say!("The agent will be told at its next step or prompt.");
    }
    Ok(())
}

/// The id of the call that a bare `allow` means. The latest block may not be the one that the user
/// saw.
fn choose(env: &Env, store: &Store, for_session: bool) -> Result<String> {
    let (latest, calls) = (allow::find(store, None)?.1, allow::allowable(store));
    // Where the latest cannot be allowed the user is told so, and no older one takes its place.
    let Some((record, blocked)) =
        calls.first().filter(|_| latest.can_be_allowed() && !latest.is_allowed)
    else {
        return Ok(latest.id);
    };
    let place = |cwd: &str| text::one_line(&env.pretty(cwd.as_ref()), 200);
    if std::io::stdin().is_terminal() {
        say!("Blocked in {}, session {}:", paint(PLAIN, place(&record.cwd)), record.id);
        let call = store
            .call(&record.id, &blocked.id)
            .map_or(blocked.summary.clone(), |tool| call_text(&tool));
        out::indented("  ", PLAIN, &call);
        out::indented("  ", DIM, &blocked.reason);
        let question = if for_session {
            "Switch that gate off for the rest of this session?"
        } else {
            "Allow it once?"
        };
        if !input::confirm(question)? {
            let hint = "answer `y`, or name another call or session";
            bail!(Problem::new("nothing was allowed", hint));
        }
    } else if calls.len() > 1 {
        let rows = calls.iter().map(|(record, call)| {
            vec![(PLAIN, call.id.clone()), (DIM, place(&record.cwd)), (PLAIN, call.summary.clone())]
        });
        out::table("", rows);
        let cause = format!("{} calls were blocked", calls.len());
        bail!(Problem::new(cause, "name one, as in `tenter allow ID`"));
    }
    Ok(blocked.id.clone())
}
