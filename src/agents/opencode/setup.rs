use std::ffi::OsString;
use std::sync::LazyLock;

use anyhow::Result;
use serde_json::json;

use crate::adapter::plugin;
use crate::connect::edits::OwnFile;
use crate::connect::formats::Leftovers;
use crate::connect::formats::json::{self, Syntax};
use crate::connect::{Entry, Launch, Site};
use crate::problem::Problem;

/// What OpenCode's forks change. Their folders bear their own names.
pub struct Brand {
    pub plugin: LazyLock<String>,
    pub config_dir: &'static str,
    /// The variable with config that is added to that of the files.
    pub inline_config: &'static str,
    /// The variable that switches plugins off, and the one that does so for a project's.
    pub switches: [&'static str; 2],
}

pub static OPENCODE: Brand = Brand {
    plugin: LazyLock::new(|| plugin::bundle(&[plugin::CARRIER], include_str!("plugin.js"))),
    config_dir: "OPENCODE_CONFIG_DIR",
    inline_config: "OPENCODE_CONFIG_CONTENT",
    switches: ["OPENCODE_PURE", "OPENCODE_DISABLE_PROJECT_CONFIG"],
};

impl Brand {
    fn plugin_file(&'static self) -> OwnFile {
        OwnFile { template: &self.plugin }
    }

    pub fn entries(&'static self, site: &Site) -> Result<Vec<Entry>> {
        let folder = match (site.project, site.env.var_os(self.config_dir)) {
            (Some(project), _) => project.join(format!(".{}", site.name)),
            (None, Some(folder)) => std::path::absolute(folder)?,
            (None, None) => site.env.config_home()?.join(site.name),
        };
        Ok(vec![Entry::new(folder.join("plugin/tenter.js"), self.plugin_file())])
    }

    pub fn launch(&'static self, site: &Site, args: &[OsString]) -> Result<Option<Launch>> {
        let (Site { name, title, .. }, variable) = (site, self.inline_config);
        let file = site.launch_file("tenter.js", &self.plugin_file().render(site))?;
        let (theirs, file) =
            (site.env.var(variable).unwrap_or_default(), json!(file.to_string_lossy()));
        let config =
            json::append(&theirs, Syntax::WithComments, &["plugin"], &file, &mut Leftovers::new())
                .map_err(|flaw| {
                    Problem::new(
                        format!("{variable} does not parse: {flaw}"),
                        "correct or unset it",
                    )
                })?;
        let note = args.iter().find_map(|word| match word.to_str()? {
            "--pure" => Some(format!("with --pure {title} loads no plugin, so no hook runs")),
            "attach" | "--attach" => Some(format!(
                "hooks run in the server that you attach to; start that with `tenter run {name} \
                 serve`"
            )),
            _ => None,
        });
        Ok(Some(Launch { args: args.to_vec(), variables: vec![(variable, config.into())], note }))
    }

    pub fn obstacles(&self, site: &Site) -> Vec<Problem> {
        site.switched_off_by(&self.switches[..=usize::from(site.project.is_some())])
    }
}
