//! The last line of a copy from elsewhere, which names its origin.

use std::path::Path;

use crate::hooks::tree::interpreter::shebang;
use crate::hooks::tree::windows_programs::is_batch_file;
use crate::text;

const MARK: &str = " Copied by `tenter recipe add` from ";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mark {
    pub origin: String,
    pub commit: Option<String>,
    /// Names the files as they were fetched.
    pub content: String,
}

impl Mark {
    /// A file whose comments are not known, such as data, gets no mark.
    pub fn append_to(&self, path: &Path, content: &[u8]) -> Vec<u8> {
        let (source, Self { origin, commit, content: digest }) = (text::decode(content), self);
        let program = shebang(&source).and_then(|words| words.first()?.rsplit('/').next());
        let comment = match program.or(path.extension().and_then(|extension| extension.to_str())) {
            _ if str::from_utf8(content).is_err() => None,
            Some("node" | "deno" | "bun" | "js" | "mjs" | "ts") => Some("//"),
            // A label, since a `rem` would be the last command, and so set the exit code.
            _ if is_batch_file(path) => Some("::"),
            Some("lua") => Some("--"),
            Some("sh" | "bash" | "py" | "ps1" | "rb" | "pl") => Some("#"),
            _ => program.map(|_| "#"),
        };
        let mut content = content.to_vec();
        if let Some(comment) = comment {
            let commit =
                commit.as_ref().map(|commit| format!("commit {commit}, ")).unwrap_or_default();
            content.extend((!content.ends_with(b"\n")).then_some(b'\n'));
            content.extend(format!("{comment}{MARK}{origin} ({commit}content {digest})\n").bytes());
        }
        content
    }

    /// A copy's mark, and the copy without it.
    pub fn split(copy: &[u8]) -> Option<(Self, Vec<u8>)> {
        let copy = str::from_utf8(copy).ok()?;
        let line = copy
            .split_inclusive('\n')
            .rfind(|line| line.trim_start_matches(['#', '/', '-', ':']).starts_with(MARK))?;
        let (origin, versions) =
            line.split_once(MARK)?.1.trim_end().strip_suffix(')')?.rsplit_once(" (")?;
        let version = |name| {
            versions
                .split(", ")
                .find_map(|part| part.strip_prefix(name))
                .map(|id| text::safe_name(id).into_owned())
        };
        let mark = Self {
            origin: origin.to_owned(),
            commit: version("commit "),
            content: version("content ")?,
        };
        Some((mark, copy.replace(line, "").into_bytes()))
    }
}
