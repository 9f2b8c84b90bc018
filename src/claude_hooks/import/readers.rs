//! The agents without an adapter that run the hooks in Claude Code's settings, and lose them by an import.

use crate::config::Env;

/// Each with its programs, and its folder in the home folder.
const READERS: [(&str, &[&str], &str); 3] = [
    ("Cursor", &["cursor", "cursor-agent"], ".cursor"),
    ("Grok", &["grok"], ".grok"),
    ("Copilot", &["copilot"], ".copilot"),
];

pub fn names() -> [&'static str; 3] {
    READERS.map(|(name, ..)| name)
}

pub fn installed(env: &Env) -> Vec<&'static str> {
    let is_there = |programs: &[&str], folder: &str| {
        programs.iter().any(|program| env.which(program).is_some())
            || env.home().is_ok_and(|home| home.join(folder).is_dir())
    };
    READERS
        .iter()
        .filter(|(_, programs, folder)| is_there(programs, folder))
        .map(|(name, ..)| *name)
        .collect()
}
