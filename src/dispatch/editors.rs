//! A dialog that the relay of an editor's protocol has seen. It fires no event: the agent's own
//! hook has done that.

use std::path::{Path, PathBuf};

use super::{Dispatcher, Trigger};
use crate::config::Env;
use crate::event::{Accepts, Time, Tool};
use crate::hooks::run::Runner;
use crate::session::MessageInfo;
use crate::store::{OpenRecord, Store};

/// Opens a request for which this process waits. Returns the id of its call.
pub fn open_request(env: &Env, store: &Store, record: &str, tool: Tool) -> Option<String> {
    let open = OpenRecord::take(Some(store), store.get(record)?);
    let start = PathBuf::from(&open.record.cwd);
    let cwd = tool.workdir.as_deref().map_or(&*start, Path::new).to_owned();
    let (runner, info) = (Runner::new(env, &cwd, &start), MessageInfo::silent(Accepts::NOTHING));
    let mut dispatcher = Dispatcher::new(open, runner, Trigger::Daemon, info, &cwd);
    let id =
        dispatcher.open.record.session.hold(&tool, None, std::process::id(), None, Time::now());
    dispatcher.keep_call(&id, &tool.into());
    dispatcher.finish();
    Some(id)
}
