use crate::config::{Env, Settings};
use crate::problem::Problem;
use crate::service::sessions::{self, SessionInfo};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Also take this machine's sessions, over ssh; repeatable [default: `hosts` in the config]
    #[arg(long = "host", value_name = "NAME")]
    pub named: Vec<String>,
    /// Leave out the `hosts` of the config
    #[arg(long, conflicts_with = "named")]
    local: bool,
}

impl Args {
    /// The session on another machine that `name` means. None is asked if it `is_here`.
    pub fn find(
        &self,
        env: &Env,
        name: &str,
        is_here: bool,
    ) -> Result<Option<SessionInfo>, Problem> {
        if is_here { Ok(None) } else { sessions::find_remote(&self.names(env), name) }
    }

    pub fn names(&self, env: &Env) -> Vec<String> {
        if self.local || !self.named.is_empty() {
            return self.named.clone();
        }
        Settings::load(env).unwrap_or_default().hosts
    }
}
