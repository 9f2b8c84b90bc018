//! The `--host` option of `status`, `watch` and `board`.

use crate::config::{Env, Settings};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Also show this machine's sessions, over ssh; repeatable [default: `hosts` in the config]
    #[arg(long = "host", value_name = "NAME")]
    pub named: Vec<String>,
    /// Leave out the `hosts` of the config
    #[arg(long, conflicts_with = "named")]
    local: bool,
}

impl Args {
    pub fn names(&self, env: &Env) -> Vec<String> {
        if self.local || !self.named.is_empty() {
            return self.named.clone();
        }
        Settings::load(env).unwrap_or_default().hosts
    }
}
