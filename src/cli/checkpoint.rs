use std::path::PathBuf;

use anyhow::Result;

use super::out::{self, PLAIN, paint};
use crate::config::Env;
use crate::hooks::run::PAYLOAD_VARIABLE;
use crate::json::Object;
use crate::os::paths;
use crate::problem::Problem;
use crate::service::turns::by_hand::{self, Taken};
use crate::store::Record;

/// Take a checkpoint by hand, to come back to with `tenter undo`
///
/// One is taken at each prompt anyway, so inside a hook script this takes none.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter checkpoint && ./migrate.sh")]
pub struct Args {
    /// Take none, but write the project's files into this new folder as they were before the last turn.
    /// It prints the place of the working folder in that copy
    #[arg(long, value_name = "FOLDER")]
    write_to: Option<PathBuf>,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    let is_in_a_script = env.var_os(PAYLOAD_VARIABLE).is_some();
    match &args.write_to {
        Some(folder) => {
            let id = is_in_a_script.then(|| session_of_the_event(env)).transpose()?;
            out::raw(
                format!("{}\n", paths::text(&by_hand::write_out(env, id.as_deref(), folder)?))
                    .as_bytes(),
            );
            Ok(())
        }
        None if is_in_a_script => Ok(()),
        None => {
            let Taken { root, id, notices } = by_hand::take(env)?;
            for notice in &notices {
                out::warning(notice.trim_start_matches("Tenter: "));
            }
            say!(
                "Took a checkpoint of {}. `tenter undo {id}` goes back to it.",
                paint(PLAIN, env.pretty(&root))
            );
            Ok(())
        }
    }
}

fn session_of_the_event(env: &Env) -> Result<String> {
    let text = super::get::payload(env)?;
    let payload = Object::salvage(&text).0;
    let id = payload
        .string("agent")
        .zip(payload.string("session"))
        .map(|(agent, session)| Record::id_of(&agent, &session));
    Ok(id.ok_or_else(|| Problem::new("this event has no session, and so no checkpoint", ""))?)
}
