//! For each event, Droid takes the hooks in `hooks.json` if that has any, else those in
//! `settings.json`. So Tenter's go where the user's are, and hide none of them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;

use super::DIALECT;
use crate::adapter::dialect::Dialect;
use crate::connect::edits::read_json;
use crate::connect::formats::json::Syntax;
use crate::connect::hooks::{CommandHooks, Layout};
use crate::connect::{Entry, Site};
use crate::problem::Problem;

/// The two files, each with its layout.
fn files(site: &Site, project: Option<&Path>) -> Result<[(PathBuf, Layout); 2]> {
    let usual = DIALECT.file(site.env, project)?;
    // Its earlier place counts until there is a file in the usual one.
    let earlier = Some(usual.with_file_name("hooks/hooks.json"))
        .filter(|file| file.exists() && !usual.exists());
    let settings = usual.with_file_name("settings.json");
    Ok([(earlier.unwrap_or(usual), Layout::BareGroups), (settings, Layout::Groups)])
}

pub fn entries(dialect: &Dialect, site: &Site) -> Result<Vec<Entry>> {
    let [hooks, settings] = files(site, site.project)?;
    let users_events = |(file, layout): &(PathBuf, Layout)| {
        let content = read_json(file, Syntax::WithComments);
        let is_users = |event: &&str| {
            let mut groups = layout.events(&content)[event].as_array().into_iter().flatten();
            groups.any(|group| layout.own_handler(group, site).is_none())
        };
        dialect.events.iter().map(|event| event.name).filter(is_users).collect::<Vec<_>>()
    };
    let (in_hooks, mut in_settings) = (users_events(&hooks), users_events(&settings));
    in_settings.retain(|event| !in_hooks.contains(event));
    let entry = |(file, layout): (PathBuf, Layout)| {
        let (dialect, in_settings) = (*dialect, in_settings.clone());
        let belongs = move |event: &str| in_settings.contains(&event) == (layout == Layout::Groups);
        let is_needed = dialect.events.iter().any(|event| belongs(event.name));
        let hooks = Box::new(move |site: &Site| {
            dialect.hooks(site).into_iter().filter(|hook| belongs(hook.event)).collect()
        });
        // A file that needs none may still have some from before.
        let (exists, syntax, alarm) =
            (file.exists(), Syntax::WithComments, Box::new(|_: &Site| None));
        let edit = CommandHooks { syntax, layout, hooks, approved_by_position: false, alarm };
        let entry = Entry::new(file, edit);
        if is_needed { Some(entry) } else { exists.then(|| entry.optional()) }
    };
    Ok([hooks, settings].into_iter().filter_map(entry).collect())
}

pub fn obstacles(site: &Site, cwd: &Path) -> Vec<Problem> {
    let files = [None, Some(cwd)].into_iter().flat_map(|project| files(site, project)).flatten();
    let is_off = |(file, layout): &(PathBuf, Layout)| {
        layout.events(&read_json(file, Syntax::WithComments))["hooksDisabled"] == true
    };
    let off = files.filter(is_off).map(|(file, _)| site.env.pretty(&file)).dedup();
    off.map(|file| Problem::new(format!("`hooksDisabled` is set in {file}"), "remove it")).collect()
}
