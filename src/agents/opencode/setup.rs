use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use serde_json::json;

use crate::adapter::plugin;
use crate::connect::edits::OwnFile;
use crate::connect::formats::Leftovers;
use crate::connect::formats::json::{self, Syntax};
use crate::connect::{Entry, Launch, Site};
use crate::problem::Problem;

/// Config that OpenCode adds to that of its files.
const INLINE_CONFIG: &str = "OPENCODE_CONFIG_CONTENT";

fn plugin_file() -> OwnFile {
    static SOURCE: LazyLock<String> =
        LazyLock::new(|| plugin::bundle(&[plugin::CARRIER], include_str!("plugin.js")));
    OwnFile { template: &SOURCE }
}

pub fn entries(site: &Site) -> Result<Vec<Entry>> {
    let folder = match (site.project, site.env.var_os("OPENCODE_CONFIG_DIR")) {
        (Some(project), _) => project.join(".opencode"),
        (None, Some(folder)) => std::path::absolute(folder)?,
        (None, None) => site.env.config_home()?.join("opencode"),
    };
    Ok(vec![Entry::new(folder.join("plugin/tenter.js"), plugin_file())])
}

pub fn launch(site: &Site, args: &[OsString]) -> Result<Option<Launch>> {
    let file = site.launch_file("tenter.js", &plugin_file().render(site))?;
    let theirs = site.env.var(INLINE_CONFIG).unwrap_or_default();
    let file = json!(file.to_string_lossy());
    let config = json::append(&theirs, Syntax::WithComments, &["plugin"], &file, &mut Leftovers::new())
        .map_err(|flaw| {
            Problem::new(format!("{INLINE_CONFIG} does not parse: {flaw}"), "mend or unset it")
        })?;
    let note = match args
        .iter()
        .find_map(|word| word.to_str().filter(|word| matches!(*word, "attach" | "--attach" | "--pure")))
    {
        Some("--pure") => Some("with --pure OpenCode loads no plugin, so no hook runs"),
        Some(_) => {
            Some("hooks run in the server that you attach to; start that with `tenter run opencode serve`")
        }
        None => None,
    };
    Ok(Some(Launch {
        args: args.to_vec(),
        variables: vec![(INLINE_CONFIG, config.into())],
        note: note.map(str::to_owned),
    }))
}

pub fn obstacles(site: &Site, _: &Path) -> Vec<Problem> {
    let switches =
        std::iter::once("OPENCODE_PURE").chain(site.project.map(|_| "OPENCODE_DISABLE_PROJECT_CONFIG"));
    let set = switches.filter(|name| {
        site.env.var(name).is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"))
    });
    set.map(|name| Problem::new(format!("{name} keeps OpenCode from loading the plugin"), "unset it"))
        .collect()
}
