//! Which files of a tree are an event's scripts.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::options::Options;
use super::{Access, Layout, Tree, trust};
use crate::agents;
use crate::event::{Mode, Status, ToolKind};
use crate::os::{files, paths};
use crate::text;

/// An agent, a tool kind and a status can each narrow once.
pub const MAX_NARROWING: usize = 3;
/// Enough to see the shebang, the options and the kind of line ends.
const HEAD_BYTES: u64 = 64 << 10;
/// A script that starts this soon after it was found has waited for no other.
const AT_ONCE: Duration = Duration::from_millis(2);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Script {
    #[serde(with = "any_path")]
    pub path: PathBuf,
    pub mode: Mode,
    pub layout: Layout,
    /// The `hooks` folder that it runs from.
    #[serde(with = "any_path")]
    pub tree: PathBuf,
    /// The `hooks` folder that the user edits. For a pinned tree, `tree` is a copy of it.
    #[serde(with = "any_path")]
    pub source: PathBuf,
    #[serde(with = "any_path")]
    pub workdir: PathBuf,
    /// A file that it writes beside itself would be a change to be approved.
    pub pinned: bool,
    /// The ledger of its tree, if that is live and it runs from the folder itself.
    #[serde(with = "any_path")]
    ledger: PathBuf,
    #[serde(skip)]
    found: Option<Instant>,
    /// This and the next are shared by all clones.
    #[serde(skip)]
    head: Arc<OnceLock<Result<Head, String>>>,
    #[serde(skip)]
    options: Arc<OnceLock<Options>>,
}

#[derive(Debug)]
struct Head {
    bytes: Vec<u8>,
    file: fs::Metadata,
}

impl Script {
    pub fn new(tree: &Tree, root: &Path, event: &str, path: PathBuf) -> Self {
        let is_gate =
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"sync-"));
        let mode = match event {
            "all" => Mode::All,
            _ if is_gate => Mode::Sync,
            _ => Mode::Async,
        };
        let pinned = matches!(tree.access(), Access::Live | Access::Pinned | Access::Changed(_));
        let (ledger, found) = (tree.ledger_file().unwrap_or_default(), Some(Instant::now()));
        let (layout, workdir) = (tree.layout, tree.workdir.clone());
        let (source, (head, options)) = (tree.dir.clone(), Default::default());
        Self {
            path,
            mode,
            layout,
            tree: root.to_owned(),
            source,
            workdir,
            pinned,
            ledger,
            found,
            head,
            options,
        }
    }

    /// What to start. A live tree may have changed since the script was found, and then its
    /// approved copy runs.
    pub fn steady(&self) -> Cow<'_, Self> {
        let is_stale = !self.ledger.as_os_str().is_empty()
            && self.found.is_none_or(|time| time.elapsed() > AT_ONCE);
        if is_stale && let Some(tree) = trust::Ledger::stand_in(&self.ledger, self.inside()) {
            let (path, (head, options)) = (tree.join(self.inside()), Default::default());
            return Cow::Owned(Self { path, tree, head, options, ..self.clone() });
        }
        Cow::Borrowed(self)
    }

    /// The start of the file, or why it cannot be read.
    pub fn head(&self) -> Result<&[u8], &String> {
        self.read().map(|head| &head.bytes[..])
    }

    /// Tells a change to the file since it was read.
    pub fn stamp(&self) -> Option<u64> {
        Some(text::fingerprint(&files::stamp(&self.path, &self.read().ok()?.file)))
    }

    fn read(&self) -> Result<&Head, &String> {
        let read = || match files::read_part(&self.path, |_| 0, HEAD_BYTES) {
            Ok((bytes, file)) => Ok(Head { bytes, file }),
            Err(error) => Err(error.to_string()),
        };
        self.head.get_or_init(read).as_ref()
    }

    /// All of the file.
    pub fn content(&self) -> io::Result<Vec<u8>> {
        let whole = self.head().ok().filter(|head| (head.len() as u64) < HEAD_BYTES);
        whole.map_or_else(|| fs::read(&self.path), |head| Ok(head.to_vec()))
    }

    /// A script that cannot be read has none, and fails when it is started.
    pub fn options(&self) -> &Options {
        self.options.get_or_init(|| {
            self.head().map(|head| Options::parse(&text::decode_script(head))).unwrap_or_default()
        })
    }

    pub fn time_limit(&self) -> Duration {
        self.options().time_limit(self.mode)
    }

    /// Whether its text contains one of `words`. A compiled program may do anything.
    pub fn may_use(&self, words: &[&str]) -> bool {
        self.head().is_ok_and(|head| {
            let source = text::decode(head);
            head.contains(&0) || words.iter().any(|word| source.contains(word))
        })
    }

    pub fn name(&self) -> String {
        text::path_line(self.path.file_name().unwrap_or_default().as_ref(), 255)
    }

    /// Its path inside the tree, such as `tool_use/shell/sync-guard.sh`.
    pub fn inside(&self) -> &Path {
        let [path, tree] = [&self.path, &self.tree].map(|it| it.as_os_str().as_encoded_bytes());
        // Each gate is named at each call, and `strip_prefix` takes both paths apart.
        match path.strip_prefix(tree) {
            Some([b'/', rest @ ..]) if cfg!(unix) => files::path_of(rest),
            _ => self.path.strip_prefix(&self.tree).unwrap_or(&self.path),
        }
    }

    pub fn label(&self) -> String {
        text::one_line(&paths::text(self.inside()), 400)
    }

    /// Whether a user who types `name` may mean this script: by the end of its path, with or
    /// without its extension and the `_` that switches it off.
    pub fn answers_to(&self, name: &str) -> bool {
        let on = |path: &Path| {
            path.iter()
                .map(|part| part.to_string_lossy().trim_start_matches('_').to_owned())
                .collect::<PathBuf>()
        };
        let (own, asked) = (on(&self.own_path()), on(Path::new(name.trim_start_matches("./"))));
        !name.is_empty() && (own.ends_with(&asked) || own.with_extension("").ends_with(&asked))
    }

    /// The same, or by a gate's name without its `sync-`.
    pub fn goes_by(&self, name: &str) -> bool {
        self.answers_to(name) || self.answers_to(&format!("sync-{name}"))
    }

    /// Its path in the folder that the user edits.
    pub fn own_path(&self) -> PathBuf {
        self.source.join(self.inside())
    }

    pub fn identity(&self) -> String {
        text::digest(&paths::key(&self.own_path()), 12)
    }

    pub fn extension(&self) -> String {
        self.path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
    }

    pub fn is_batch_file(&self) -> bool {
        super::windows_programs::is_batch_file(&self.path)
    }

    /// Whether it is skipped here.
    pub fn is_windows_only(&self) -> bool {
        cfg!(unix) && self.is_batch_file()
    }
}

/// Sorts by file name, bytewise, whatever the sub-folder.
pub fn sort(scripts: &mut [Script]) {
    scripts.sort_by(|a, b| (a.path.file_name(), &a.path).cmp(&(b.path.file_name(), &b.path)));
}

pub fn is_off_name(name: &OsStr) -> bool {
    matches!(name.as_encoded_bytes().first(), Some(b'_' | b'.'))
}

pub fn is_no_hook(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_lowercase();
    trust::is_leftover(&name) || files::has_extension(name.as_ref(), "md")
}

/// The sub-folders that apply to an event.
pub struct Narrowing<'a> {
    pub names: [Option<&'a str>; MAX_NARROWING],
    /// The tool is not known, so any kind's gates may be the right ones.
    pub any_kind: bool,
    pub any_agent: bool,
}

impl Narrowing<'_> {
    fn admits(&self, folder: &OsStr) -> bool {
        self.names.iter().flatten().any(|name| folder == *name)
            || (self.any_agent && agents::ALL.iter().any(|agent| folder == agent.name))
            || (self.any_kind
                && ToolKind::NAMES.iter().chain(&Status::NAMES).any(|kind| folder == *kind))
    }
}

/// The scripts that are on for `event` in `root`, which is a version of `tree`, in running order.
pub fn find(
    tree: &Tree,
    root: &Path,
    event: &str,
    narrowing: &Narrowing,
) -> io::Result<Vec<Script>> {
    let mut scripts = Vec::new();
    let mut folders = vec![(root.join(event), 0)];
    while let Some((folder, depth)) = folders.pop() {
        let entries = files::if_present(fs::read_dir(&folder))?;
        if entries.is_none() && event != "all" && folder.is_symlink() {
            return Err(io::Error::other("it is a link that does not lead to a folder"));
        }
        for entry in entries.into_iter().flatten() {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            if is_off_name(&name) || is_no_hook(&name) {
                continue;
            }
            // A sub-folder that is a link to nothing fails where it is opened.
            let leads_to_a_folder =
                || entry.path().is_dir() || (narrowing.admits(&name) && !entry.path().exists());
            if !(kind.is_dir() || (kind.is_symlink() && leads_to_a_folder())) {
                scripts.push(Script::new(tree, root, event, entry.path()));
            } else if depth < MAX_NARROWING && narrowing.admits(&name) {
                folders.push((entry.path(), depth + 1));
            }
        }
    }
    sort(&mut scripts);
    Ok(scripts)
}

/// A path need not be UTF-8, which a JSON string must be.
pub(super) mod any_path {
    use std::ffi::OsString;
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Either {
        Text(PathBuf),
        Bytes(OsString),
    }

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        match path.to_str() {
            Some(text) => serializer.serialize_str(text),
            None => path.as_os_str().serialize(serializer),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        Ok(match Either::deserialize(deserializer)? {
            Either::Text(path) => path,
            Either::Bytes(bytes) => bytes.into(),
        })
    }
}
