//! Brings an agent's entries and plugins up to date after an upgrade.

use std::path::Path;

use super::Agent;
use crate::config::{Env, Repository};
use crate::json::Object;

impl Agent {
    /// Looks at the files only when a session `starts` or its plugin is outdated. Returns what to
    /// tell the user.
    pub fn renew(&self, env: &Env, message: &Object, starts: bool, cwd: &Path) -> Vec<String> {
        let is_outdated = self.protocol.is_outdated(message);
        let Some(Ok(binary)) = (starts || is_outdated).then(std::env::current_exe) else {
            return Vec::new();
        };
        let project = Repository::root_of(cwd);
        let sites = self.sites(env, &binary, &project);
        if let Some(version) = (self.running_version)(env) {
            for site in &sites {
                site.installed.get_or_init(|| Some(version));
            }
        }
        let restart = is_outdated.then(|| {
            format!(
                "This session still runs the plugin of an earlier Tenter, under which a gate may \
                 have no effect, and an output may not be hidden. Restart {}; if you see this \
                 again, run `tenter connect {}`.",
                self.title, self.name
            )
        });
        sites.iter().flat_map(crate::connect::Site::renew).chain(restart).collect()
    }
}
