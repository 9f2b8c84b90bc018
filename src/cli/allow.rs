use anyhow::Result;

use super::hosts;
use super::out::{self, DIM, GOOD, PLAIN, paint};
use crate::config::Env;
use crate::event::call_text;
use crate::service::actions;
use crate::service::allow::{self, Allowed};
use crate::service::caller::require_user;
use crate::store::Store;

/// Let a blocked call through, once
///
/// The same call in the same folder and session then passes the gate that blocked it, and no other, if it
/// comes within ten minutes. The agent is told to try again. A gate with `mode=final` cannot be passed.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter allow")]
pub struct Args {
    /// A blocked call's id, or a session for its last one [default: the latest on this machine]
    #[arg(value_name = "ID|SESSION")]
    name: Option<String>,
    #[command(flatten)]
    hosts: hosts::Args,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    require_user(env, "to allow a call")?;
    let store = Store::open(env)?;
    if let Some(name) = &args.name
        && let Some(session) =
            args.hosts.find(env, name, allow::find(&store, Some(name)).is_ok() || store.find(name).is_ok())?
    {
        out::raw(actions::run_on_its_host(&session, &["allow", "--local", "--", name], "")?.as_bytes());
        return Ok(());
    }
    let Allowed { call, session, is_prompted } = allow::allow(env, args.name.as_deref())?;
    say!("{} in session {session}:", paint(GOOD, "Allowed once"));
    call.tool.iter().for_each(|tool| out::indented("  ", PLAIN, &call_text(tool)));
    out::indented("  ", DIM, &format!("past {}", call.reason));
    say!(
        "The agent {}.",
        if is_prompted { "has been told to try again" } else { "is told so at its next step or prompt" }
    );
    Ok(())
}
