use std::borrow::Borrow;
use std::fmt;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use serde::{Deserialize, Serialize};

use crate::os::files;
use crate::text;

/// A path inside the project, with `/` between its parts. It need not be UTF-8. A folder sorts before all
/// that is in it.
#[derive(Debug, Default, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", from = "String")]
pub struct Name(pub Vec<u8>);

/// The folders that `name` is in, from the innermost.
pub fn folders_of(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    memchr::memrchr_iter(b'/', name).map(|slash| &name[..slash])
}

impl Name {
    pub fn join(&self, inner: &[u8]) -> Self {
        Self(if self.0.is_empty() { inner.to_vec() } else { [&self.0, &b"/"[..], inner].concat() })
    }

    pub fn below(&self, root: &Path) -> PathBuf {
        root.join(files::path_of(&self.0))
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
        f.write_str(&text::printable(&String::from_utf8_lossy(&self.0)).replace('\n', "␊"))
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
