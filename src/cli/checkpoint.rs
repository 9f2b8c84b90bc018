use anyhow::Result;

use crate::config::Env;
use crate::hooks::run::PAYLOAD_VARIABLE;
use crate::json::Object;
use crate::problem::Problem;
use crate::service::turns::record;

/// Inside a gate: snapshot the project at a prompt or at the end of a turn
///
/// The scripts of the recipe `checkpoint` call it.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter checkpoint")]
pub struct Args {}

pub fn run(env: &Env) -> Result<()> {
    env.var_os(PAYLOAD_VARIABLE).ok_or_else(|| {
        Problem::usage(
            "`tenter checkpoint` works only inside a hook script",
            "run `tenter recipe add checkpoint`",
        )
    })?;
    if env.var_os("TENTER_REHEARSAL").is_some() {
        return Ok(());
    }
    record::at_event(env, &Object::salvage(&super::get::payload(env)?).0)
}
