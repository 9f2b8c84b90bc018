//! Gives the scratch home the user's hook settings, and nothing else of theirs.
//!
//! Only the keys that a plan names are copied, and within those only the texts that are known to
//! be no secret. The user's own hooks keep their places, but run nothing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::plan::Plan;
use super::stage::Stage;
use crate::adapter::Agent;
use crate::config::{Env, Repository, SELF_NAME};
use crate::connect::Site;
use crate::connect::edits::{OwnFile, read_json, read_text};
use crate::connect::formats::json::Syntax;
use crate::connect::formats::yaml;
use crate::os::files::{self, has_extension};
use crate::service::setup::connections;
use crate::text::{Names, lists};

const HARMLESS_TEXTS: Names = "event matcher trusted_hash";

struct Copier<'a> {
    site: &'a Site<'a>,
    /// Whether the user has connected this site. A project's files could name any program.
    is_the_users: bool,
    /// Each of the user's folders, with the one that stands in for it.
    moves: &'a [(PathBuf, PathBuf)],
}

pub fn copy(env: &Env, agent: &Agent, plan: &Plan, stage: &Stage) -> Result<()> {
    let (binary, cwd) = (env.binary()?, env.cwd()?);
    let project = Repository::root_of(&cwd);
    let [own, local] = agent.sites(env, &binary, &project);
    // A file that the agent cannot read must not be mended by the copy.
    own.connected_to()?;
    let moves =
        [(folder_of(&own, plan)?, stage.folder.clone()), (project.clone(), stage.project.clone())];
    let is_connected_here = connections::all_sites(env).contains(&Some(project.clone()));
    let mut sites = vec![(Copier { site: &own, is_the_users: true, moves: &moves }, &plan.keeps)];
    if env.home().is_ok_and(|home| home != project) {
        sites.push((
            Copier { site: &local, is_the_users: is_connected_here, moves: &moves },
            &plan.project_keeps,
        ));
    }
    let mut settings = BTreeMap::<PathBuf, Value>::new();
    for ((copier, keeps), (from, to)) in sites.into_iter().zip(&moves) {
        copier.copy_plugin(from, to)?;
        for (name, keys) in keeps {
            let near = copier.site.project.map(|_| &cwd);
            for file in
                [from].into_iter().chain(near).map(|it| it.join(name)).filter(|it| it.is_file())
            {
                merge(settings.entry(to.join(name)).or_default(), copier.kept(read(&file), keys));
            }
        }
    }
    for (name, added) in &plan.adds {
        let filled =
            stage.fill(&added.to_string(), |text| json!(text).to_string().trim_matches('"').into());
        merge(settings.entry(stage.folder.join(name)).or_default(), filled.parse()?);
    }
    settings.iter().try_for_each(|(path, content)| write(path, content))
}

/// The agent's own folder, as the place of Tenter's entry tells it.
fn folder_of(site: &Site, plan: &Plan) -> Result<PathBuf> {
    let entries = site.setup.entries(site)?;
    let folder = |name: &str| {
        let path = &entries.iter().find(|entry| entry.path.ends_with(name))?.path;
        path.ancestors().nth(Path::new(name).iter().count()).map(Path::to_owned)
    };
    plan.entry.split_whitespace().find_map(folder).context("its folder was not found")
}

/// A file without an extension is a list of lines.
fn read(file: &Path) -> Value {
    match file.extension().and_then(|it| it.to_str()) {
        Some("toml") => toml_edit::de::from_str(&read_text(file)).unwrap_or_default(),
        Some("yaml" | "yml") => yaml::read(&read_text(file)).unwrap_or_default(),
        Some(_) => read_json(file, Syntax::WithComments),
        None => read_text(file).lines().collect(),
    }
}

/// JSON is YAML too.
fn write(path: &Path, content: &Value) -> Result<()> {
    let text = match content {
        Value::Null => return Ok(()),
        Value::Array(lines) => {
            lines.iter().filter_map(Value::as_str).flat_map(|it| [it, "\n"]).collect()
        }
        _ if has_extension(path, "toml") => toml_edit::ser::to_string_pretty(content)?,
        _ => serde_json::to_string_pretty(content)?,
    };
    files::write_private(path, text.as_bytes())
}

fn merge(base: &mut Value, more: Value) {
    match (base, more) {
        (_, Value::Null) => {}
        (Value::Object(base), Value::Object(more)) => {
            more.into_iter()
                .for_each(|(key, value)| merge(base.entry(key).or_insert(Value::Null), value));
        }
        (base, more) => *base = more,
    }
}

impl Copier<'_> {
    fn copy_plugin(&self, from: &Path, to: &Path) -> Result<()> {
        for entry in self.site.setup.entries(self.site)?.iter().filter(|_| self.is_the_users) {
            let text = read_text(&entry.path);
            if let (Ok(name), true) = (entry.path.strip_prefix(from), text.contains(OwnFile::MARK))
            {
                files::write_private(&to.join(name), text.as_bytes())?;
            }
        }
        Ok(())
    }

    /// `keys` are paths such as `features.hooks`, or `*` for all.
    fn kept(&self, content: Value, keys: &str) -> Value {
        if keys == "*" {
            return self.cleaned(content);
        }
        let mut kept = Value::Null;
        for key in keys.split_whitespace() {
            let value = match key.split('.').fold(&content, |value, key| &value[key]) {
                Value::Null => continue,
                switch @ Value::String(_) => switch.clone(),
                other => self.cleaned(other.clone()),
            };
            merge(&mut kept, key.rsplit('.').fold(value, |value, key| json!({key: value})));
        }
        kept
    }

    fn cleaned(&self, value: Value) -> Value {
        let field = |(key, value): (String, Value)| {
            let is_harmless = value.is_string() && lists(HARMLESS_TEXTS, &key);
            (self.moved(key), if is_harmless { value } else { self.cleaned(value) })
        };
        match value {
            Value::String(_) => json!(""),
            Value::Object(fields) => fields.into_iter().map(field).collect(),
            Value::Array(items) => items.into_iter().filter_map(|item| self.item(item)).collect(),
            other => other,
        }
    }

    /// A name in a list stays if it is Tenter's, and a hook keeps its command if that is.
    fn item(&self, item: Value) -> Option<Value> {
        let is_ours = |command: &str| self.is_the_users && self.site.binary_in(command).is_some();
        match item {
            Value::String(name) => {
                let last = name.rsplit(['/', '\\']).next()?;
                last.contains(SELF_NAME).then(|| json!(self.moved(name.clone())))
            }
            Value::Object(mut hook) if !hook.contains_key("hooks") => {
                if !hook.get("command").and_then(Value::as_str).is_some_and(is_ours) {
                    let kind = hook.contains_key("type").then(|| ("type".into(), json!("command")));
                    hook.retain(|key, _| lists("event matcher timeout", key));
                    hook.extend(kind.into_iter().chain([("command".into(), json!("exit 0"))]));
                }
                Some(hook.into())
            }
            other => Some(self.cleaned(other)),
        }
    }

    /// Some settings name a hook by its file.
    fn moved(&self, name: String) -> String {
        let below = |(from, to): &(PathBuf, PathBuf)| {
            let rest =
                [from, &files::resolve(from)].map(|it| Path::new(&name).strip_prefix(it).ok());
            let moved: PathBuf = to.iter().chain(rest.into_iter().flatten().next()?).collect();
            Some(moved.to_string_lossy().into_owned())
        };
        self.moves.iter().find_map(below).unwrap_or(name)
    }
}
