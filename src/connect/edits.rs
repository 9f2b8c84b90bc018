//! The kinds of entry that Tenter puts into an agent's files.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Site;
use super::binary::{self, RELEASE};
use super::formats::json::{self, Syntax};
use super::formats::{Edited, Flaw, Leftovers, line};
use super::hooks::Hook;
use crate::os::files;
use crate::text;

/// A change to one file's text. A file that does not exist has an empty text.
pub trait Edit {
    /// Changes nothing if the entry is there and up to date.
    fn add(&self, text: &str, site: &Site, leftovers: &mut Leftovers) -> Edited;

    fn remove(&self, text: &str, site: &Site, leftovers: &Leftovers) -> Edited;

    /// The binary that the entry calls, if the entry is there.
    fn binary(&self, text: &str, site: &Site) -> Result<Option<PathBuf>, Flaw>;

    /// What an upgrade makes of an entry that is there. `leftovers` are given the one time that an
    /// entry from before 0.2.0 may get something added.
    fn renew(&self, text: &str, _site: &Site, _leftovers: Option<&mut Leftovers>) -> Edited {
        Ok(text.to_owned())
    }

    /// Takes out the events that the agent's version would warn of, and puts them back for one that
    /// knows them.
    fn fit(&self, text: &str, _: &Site, _: &mut Leftovers) -> Edited {
        Ok(text.to_owned())
    }

    /// What the user should know about a change by `renew`.
    fn renewal_warning(&self, _site: &Site) -> Option<String> {
        None
    }

    /// What the user should know about removing the entry from `text`.
    fn removal_warning(&self, _text: &str, _site: &Site) -> Option<String> {
        None
    }

    /// The file need not be UTF-8, as a shell's need not.
    fn takes_any_bytes(&self) -> bool {
        false
    }

    /// The hooks that `add` would add.
    fn missing_hooks(&self, _text: &str, _site: &Site) -> Vec<Hook> {
        Vec::new()
    }
}

/// A settings file's content for a check. One that cannot be read says nothing.
pub fn read_json(path: &Path, syntax: Syntax) -> Value {
    json::read(&read_text(path), syntax).unwrap_or_default()
}

pub fn read_text(path: &Path) -> String {
    text::decode(&files::read_regular(path, 16 << 20).unwrap_or_default()).into_owned()
}

/// A whole file of Tenter's own, such as a plugin.
pub struct OwnFile {
    /// Has [`Self::MARK`] in a comment, and [`Self::PLACEHOLDER`] where it names the binary.
    pub template: &'static str,
}

impl OwnFile {
    pub const MARK: &str = "Written by `tenter connect`";
    /// Becomes a JSON string, which JavaScript and Python both read.
    pub const PLACEHOLDER: &str = "\"@TENTER@\"";
    /// Where a plugin names the Tenter that wrote it.
    const RELEASE: &str = "\"@RELEASE@\"";

    pub fn render(&self, site: &Site) -> String {
        let dated = self.template.replace(Self::RELEASE, &json!(RELEASE).to_string());
        dated.replace(Self::PLACEHOLDER, &json!(site.binary.to_string_lossy()).to_string())
    }

    /// The string that `text` has where the template has `placeholder`.
    fn filled_in(&self, text: &str, placeholder: &str) -> Option<String> {
        let (lead, _) = self.template.lines().find_map(|line| line.split_once(placeholder))?;
        let rest = text.lines().find_map(|line| line.strip_prefix(lead))?;
        serde_json::Deserializer::from_str(rest).into_iter().next()?.ok()
    }
}

impl Edit for OwnFile {
    fn add(&self, text: &str, site: &Site, _: &mut Leftovers) -> Edited {
        if text.is_empty() || text.contains(Self::MARK) {
            return Ok(self.render(site));
        }
        Err(Flaw { line: 1, cause: "a file that is not Tenter's has this name".to_owned() })
    }

    fn remove(&self, text: &str, _: &Site, _: &Leftovers) -> Edited {
        Ok(if text.contains(Self::MARK) { String::new() } else { text.to_owned() })
    }

    fn binary(&self, text: &str, site: &Site) -> Result<Option<PathBuf>, Flaw> {
        let named = self.filled_in(text, Self::PLACEHOLDER).map(PathBuf::from);
        Ok(text.contains(Self::MARK).then(|| named.unwrap_or_else(|| site.binary.to_owned())))
    }

    fn renew(&self, text: &str, site: &Site, _: Option<&mut Leftovers>) -> Edited {
        let is_outdated = self.template.contains(Self::RELEASE)
            && binary::is_earlier(self.filled_in(text, Self::RELEASE).as_deref());
        Ok(if is_outdated { self.render(site) } else { text.to_owned() })
    }
}

/// A line in git's list of files to ignore.
pub(super) struct Ignore(pub String);

impl Edit for Ignore {
    fn add(&self, text: &str, _: &Site, leftovers: &mut Leftovers) -> Edited {
        Ok(line::add(text, &self.0, leftovers))
    }

    fn remove(&self, text: &str, _: &Site, leftovers: &Leftovers) -> Edited {
        Ok(line::remove(text, &self.0, leftovers))
    }

    fn binary(&self, _: &str, _: &Site) -> Result<Option<PathBuf>, Flaw> {
        Ok(None)
    }
}
