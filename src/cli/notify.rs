use anyhow::Result;
use clap::builder::PossibleValuesParser;

use super::{input, out};
use crate::alerts::Notification;
use crate::config::Env;
use crate::event::Status;
use crate::json::{MAX_BYTES, Object};
use crate::service::sessions::notify;
use crate::text;

/// Report a pane's status from any script, or post a notification
///
/// Outside a pane, a status report does nothing and exits 0.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tenter notify --status needs-input\n  \
        tenter notify --title 'Deployed' --body 'v2 is live'")]
pub struct Args {
    /// The pane [default: `$TENTER_PANE_ID`, `$SIRIO_PANE_ID`, then the tmux pane]
    #[arg(long, value_name = "PANE", allow_hyphen_values = true)]
    session: Option<String>,
    /// The status to report
    #[arg(long, required_unless_present = "title")]
    #[arg(value_parser = PossibleValuesParser::new(Status::NAMES))]
    status: Option<String>,
    /// Bind the pane to this session of an agent
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    agent_session: Option<String>,
    /// Take that session from `session_id` in the JSON on stdin
    #[arg(long)]
    stdin_json: bool,
    /// Post a desktop notification with this title
    #[arg(long, allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["session", "status", "agent_session", "stdin_json"])]
    title: Option<String>,
    /// The notification's second line
    #[arg(long, allow_hyphen_values = true, requires = "title", conflicts_with = "status")]
    subtitle: Option<String>,
    /// The notification's text
    #[arg(long, allow_hyphen_values = true, requires = "title", conflicts_with = "status")]
    body: Option<String>,
}

pub fn run(env: &Env, args: Args) -> Result<()> {
    if let Some(title) = args.title {
        let [subtitle, body] = [args.subtitle, args.body].map(Option::unwrap_or_default);
        return Ok(notify::post(env, &Notification { title, subtitle, body })?);
    }
    let Some(pane) = notify::pane(env, args.session) else { return Ok(()) };
    let session = args.agent_session.or_else(|| args.stdin_json.then(session_on_stdin)?);
    let status = args.status.as_deref().and_then(Status::parse);
    if notify::report(env, pane, session.filter(|id| !id.is_empty()), status)? {
        crate::daemon::ensure(env);
    }
    Ok(())
}

/// The status still counts if this fails: it is the point of the call.
fn session_on_stdin() -> Option<String> {
    let bytes = input::read(MAX_BYTES).unwrap_or_default();
    let session = Object::salvage(&text::decode(&bytes)).0.string("session_id");
    if session.is_none() {
        out::warning(
            "stdin holds no JSON object with a `session_id`, so the pane is bound to no session",
        );
    }
    session
}
