use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;

use super::DIALECT;
use crate::adapter::dialect::{Dialect, HookEvent};
use crate::connect::edits::Edit;
use crate::connect::formats::{Edited, Flaw, Leftovers, toml};
use crate::connect::{Entry, Launch, Site};
use crate::problem::Problem;

/// Codex appends its message to these arguments.
const NOTIFY_ARGS: [&str; 3] = ["hook", "codex", "--message"];

pub fn entries(dialect: &Dialect, site: &Site) -> Result<Vec<Entry>> {
    let mut entries = dialect.plain_entries(site)?;
    if site.project.is_none() {
        entries
            .push(Entry::new(dialect.config_dir(site.env)?.join("config.toml"), Notify).optional());
    }
    Ok(entries)
}

/// Codex wants the hooks of one folder in one file. Tenter's stay in `hooks.json`, where they are
/// apart from the user's settings.
pub fn remarks(site: &Site) -> Vec<Problem> {
    let Ok(ours) = DIALECT.file(site.env, site.project) else { return Vec::new() };
    let path = ours.with_file_name("config.toml");
    let config = std::fs::read_to_string(&path).unwrap_or_default();
    // `hooks.state` contains only what has been reviewed.
    let lists_any = |item: &toml_edit::Item| {
        item.is_array_of_tables() || item.as_array().is_some_and(|groups| !groups.is_empty())
    };
    let has_hooks = toml::parse(&config).is_ok_and(|config| {
        let hooks = config.get("hooks").and_then(toml_edit::Item::as_table_like);
        hooks.is_some_and(|hooks| hooks.iter().any(|(_, item)| lists_any(item)))
    });
    let cause = format!(
        "{} has hooks too, so Codex warns at each start; all of them run",
        site.env.pretty(&path)
    );
    let hint = format!("to end the warning, move yours into {}", site.env.pretty(&ours));
    has_hooks.then(|| Problem::new(cause, hint)).into_iter().collect()
}

/// The one `notify` slot, taken only where it is free. It needs no review.
struct Notify;

impl Edit for Notify {
    fn add(&self, text: &str, site: &Site, _: &mut Leftovers) -> Edited {
        let binary = site.binary.to_string_lossy();
        match (toml::list(text, "notify")?, self.binary(text, site)?) {
            (Some(_), ours) if ours.as_deref().is_none_or(|ours| ours == site.binary) => {
                Ok(text.to_owned())
            }
            _ => toml::set_list(text, "notify", &[&[binary.as_ref()], &NOTIFY_ARGS[..]].concat()),
        }
    }

    fn remove(&self, text: &str, site: &Site, _: &Leftovers) -> Edited {
        let is_ours = self.binary(text, site)?.is_some();
        if is_ours { toml::remove(text, "notify") } else { Ok(text.to_owned()) }
    }

    fn binary(&self, text: &str, _: &Site) -> Result<Option<PathBuf>, Flaw> {
        let words = toml::list(text, "notify")?.unwrap_or_default();
        Ok(words.split_first().filter(|(_, args)| *args == NOTIFY_ARGS).map(|(it, _)| it.into()))
    }
}

pub fn launch_command(site: &Site) -> String {
    site.shell_command(DIALECT.hooks_shell, &["--via", "run"])
}

/// A later `-c` replaces an earlier one of the same key, so the user's own hooks are merged in.
#[expect(clippy::unnecessary_wraps, reason = "the signature is the table's")]
pub fn launch(site: &Site, args: &[OsString]) -> Result<Option<Launch>> {
    let command = toml_edit::Value::from(launch_command(site));
    let (mut ours, mut theirs) = (Vec::new(), args.to_vec());
    for HookEvent { name: event, accepts, .. } in DIALECT.events {
        let timeout = accepts.timeout.as_secs();
        let group =
            format!(r#"{{hooks=[{{type="command",command={command},timeout={timeout}}}]}}"#);
        let key = format!("hooks.{event}=");
        let is_given = |word: &&mut OsString| {
            word.to_str().is_some_and(|text| {
                ["", "-c", "--config="].iter().any(|flag| text.starts_with(&format!("{flag}{key}")))
            })
        };
        match theirs.iter_mut().rfind(is_given) {
            Some(given) => {
                let text = given.to_string_lossy().into_owned();
                let open = text.trim_end().strip_suffix(']').unwrap_or(&text);
                let open = open.trim_end().trim_end_matches(',');
                *given =
                    format!("{open}{}{group}]", if open.ends_with('[') { "" } else { "," }).into();
            }
            None => ours.extend(["-c".into(), format!("{key}[{group}]").into()]),
        }
    }
    ours.extend(theirs);
    let bypassed = args.iter().any(|word| word == "--dangerously-bypass-hook-trust");
    let note = "Codex runs these hooks only once you have trusted them in its \"Hooks need \
        review\" dialog";
    Ok(Some(Launch { args: ours, note: (!bypassed).then(|| note.to_owned()), ..Launch::default() }))
}
