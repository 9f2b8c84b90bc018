use std::borrow::Borrow;
use std::fmt;
use std::path::{Path, PathBuf};

use borsh::{BorshDeserialize, BorshSerialize};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::os::files;
use crate::text;

/// A path inside the project, with `/` between its parts. It need not be UTF-8. A folder sorts
/// before all that is in it.
#[derive(Debug, Default, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", from = "String")]
#[derive(BorshSerialize, BorshDeserialize)]
pub struct Name(pub Vec<u8>);

/// The folders that `name` is in, from the innermost.
pub fn folders_of(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    memchr::memrchr_iter(b'/', name).map(|slash| &name[..slash])
}

/// The same for all spellings that some disk takes for one name: in any case, and in any Unicode
/// form.
pub fn folded(name: &[u8]) -> Vec<u8> {
    match str::from_utf8(name) {
        Ok(text) if !text.is_ascii() => text.to_lowercase().nfc().collect::<String>().into_bytes(),
        _ => name.to_ascii_lowercase(),
    }
}

impl Name {
    /// `None` for a path outside `root`.
    pub fn of(root: &Path, path: &Path) -> Option<Self> {
        let parts = path.strip_prefix(root).ok()?.iter();
        Some(parts.fold(Self::default(), |folder, part| folder.join(part.as_encoded_bytes())))
    }

    /// The folders that it is in, from the innermost to the project's own.
    pub fn folders(&self) -> impl Iterator<Item = &[u8]> {
        folders_of(&self.0).chain((!self.0.is_empty()).then_some(&[][..]))
    }

    pub fn last_part(&self) -> &[u8] {
        self.0.rsplit(|byte| *byte == b'/').next().unwrap_or_default()
    }

    /// What is left of it below `folder`, if it is in that or is that.
    pub fn within(&self, folder: &Self) -> Option<&[u8]> {
        let rest = self.0.strip_prefix(&folder.0[..])?;
        if rest.is_empty() || folder.0.is_empty() { Some(rest) } else { rest.strip_prefix(b"/") }
    }

    pub fn join(&self, inner: &[u8]) -> Self {
        Self(if self.0.is_empty() { inner.to_vec() } else { [&self.0, &b"/"[..], inner].concat() })
    }

    /// For one that is absolute.
    pub fn as_path(&self) -> &Path {
        files::path_of(&self.0)
    }

    pub fn below(&self, root: &Path) -> PathBuf {
        if self.0.is_empty() { root.to_owned() } else { root.join(files::path_of(&self.0)) }
    }

    /// In quotes, for `git fast-import`.
    pub fn quoted(&self) -> Vec<u8> {
        let escape = |byte: &u8| match byte {
            b'"' | b'\\' | ..b' ' => format!("\\{byte:03o}").into_bytes(),
            _ => vec![*byte],
        };
        std::iter::once(b'"').chain(self.0.iter().flat_map(escape)).chain([b'"']).collect()
    }
}

impl Borrow<[u8]> for Name {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = if self.0.is_empty() { ".".into() } else { String::from_utf8_lossy(&self.0) };
        f.write_str(&text::printable(&name).replace('\n', "␊"))
    }
}

impl From<Name> for String {
    fn from(name: Name) -> Self {
        const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');
        percent_encode(&name.0, ESCAPED).to_string()
    }
}

impl From<String> for Name {
    fn from(text: String) -> Self {
        Self(percent_decode_str(&text).collect())
    }
}
