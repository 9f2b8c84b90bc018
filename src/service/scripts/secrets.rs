//! The secrets of the session that a script runs for.

use std::path::PathBuf;

use crate::config::Env;
use crate::event::Tool;
use crate::facts::secrets::{Hidden, Secrets, is_secret_file};
use crate::hooks::run::shorten;
use crate::json::Object;
use crate::store::{Record, Store};

/// With its secret files as they are now.
pub fn of_script(env: &Env) -> Secrets {
    let (agent, session) = (env.var("TENTER_AGENT"), env.var("TENTER_SESSION_ID"));
    let id = agent.zip(session).map(|(agent, session)| Record::id_of(&agent, &session));
    let stored = id.filter(|_| env.var_os("TENTER_REHEARSAL").is_none());
    let fresh = || Record { cwd: env.var("TENTER_CWD").unwrap_or_default(), ..Record::default() };
    let mut record = stored.and_then(|id| Store::open(env).ok()?.get(&id)).unwrap_or_else(fresh);
    let project = PathBuf::from(env.var("TENTER_PROJECT").unwrap_or_default());
    record.find_secret_files(env, &project, &project);
    record.secrets()
}

/// A script's payload as it may be kept or sent: without `native` and secrets, and with long
/// strings cut.
pub fn brief(env: &Env, payload: &str) -> Hidden<String> {
    let (mut secrets, payload) = (of_script(env), Object::salvage(payload).0);
    if let Some(tool) = payload.get::<Tool>("tool") {
        secrets.learn_from(&tool);
        if tool.reads.all().chain(tool.writes.all()).any(|path| is_secret_file(path.as_ref())) {
            secrets.learn_from_content(&payload.text("output"));
        }
    }
    secrets.hide_in_json(&shorten::cut(&payload.without("native")))
}
