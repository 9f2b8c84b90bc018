//! The skill with which a user's agent drafts a hook.

use std::cell::OnceCell;
use std::path::Path;

use anyhow::Result;

use crate::config::Env;
use crate::connect::edits::OwnFile;
use crate::connect::{Entry, Setup, Site};

const FILE: &str = "skills/tenter-hooks/SKILL.md";

struct Skill;

impl Setup for Skill {
    /// Claude Code has a folder of its own, and most others share one.
    fn entries(&self, site: &Site) -> Result<Vec<Entry>> {
        let claudes = site.env.folder("CLAUDE_CONFIG_DIR", ".claude")?;
        let folders = Some(claudes).filter(|folder| folder.exists()).into_iter();
        let entry = |folder: std::path::PathBuf| {
            Entry::new(folder.join(FILE), OwnFile { template: include_str!("skill.md") })
        };
        Ok(folders.chain([site.env.home()?.join(".agents")]).map(entry).collect())
    }
}

pub fn site<'a>(env: &'a Env, binary: &'a Path) -> Site<'a> {
    let (program, title, installed) = ("", "The skill for drafting hooks", OnceCell::new());
    Site { env, name: "skill", program, title, setup: &Skill, binary, project: None, installed }
}
