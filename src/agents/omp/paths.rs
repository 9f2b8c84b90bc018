//! The files that Oh-My-Pi takes a path to mean.
//!
//! It tries several readings of one text, by what exists. The likely one goes into the call's
//! paths, and the others are looked up: one path too many is safer for a gate than one too few.

use std::collections::HashSet;

use crate::adapter::Message;
use crate::adapter::limits::{self, Room};
use crate::adapter::paths::{self, lookalikes};
use crate::event::{Lookup, Tool, ToolKind};
use crate::json::{self, Object};
use crate::text::{self, Names, lists};

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];
/// URLs that lead to the web, or to what Oh-My-Pi itself keeps for a session.
const NO_FILES: Names = "http https issue pr mcp xd omp agent artifact attachment history local \
    memory rule security";

/// The extensions of archives and databases.
const ARCHIVES: Names = "zip jar war ear apk asar tar tgz gz zst tzst db db3 sqlite sqlite3";

/// What Oh-My-Pi makes of any path before it joins that to its folder.
pub fn clean(path: &str) -> String {
    let is_a_path = |rest: &&str| ["/", "~", "./", "../"].iter().any(|it| rest.starts_with(it));
    let path = path.strip_prefix(':').filter(is_a_path).unwrap_or(path);
    let path = path.strip_prefix('@').filter(|rest| rest.starts_with(['/', '~'])).unwrap_or(path);
    let path = paths::with_plain_spaces(path);
    let path = paths::of_file_url(&path).unwrap_or(path);
    match path.strip_prefix('~') {
        // `~notes` is a file in the home folder, and no user's name.
        Some(rest) => format!("~/{rest}"),
        None if path.chars().all(|c| c == '/') => ".".to_owned(),
        None => path,
    }
}

/// A model may copy the header of what it has read: `[path#1A2B]`.
pub fn without_header(path: &str) -> &str {
    let inner = path.trim_end().strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    inner.map_or(path, without_tag)
}

pub fn without_tag(text: &str) -> &str {
    let is_tag = |tag: &str| tag.len() == 4 && tag.bytes().all(|byte| byte.is_ascii_hexdigit());
    text.rsplit_once('#').filter(|(_, tag)| is_tag(tag)).map_or(text, |(path, _)| path)
}

pub fn unquoted(text: &str) -> &str {
    let text = text.trim();
    let inner = |quote: char| text.strip_prefix(quote)?.strip_suffix(quote);
    inner('"').or(inner('\'')).unwrap_or(text)
}

fn split(list: &str, separates: fn(char) -> bool) -> impl Iterator<Item = &str> {
    text::split_outside_braces(list, separates).map(unquoted).filter(|part| !part.is_empty())
}

/// The entries of a list such as `src; .env`, each with whether it is the likely reading. The whole
/// may be one file's name, and commas and spaces separate too where the parts exist.
fn entries(text: &str) -> Vec<(&str, bool)> {
    let mut all: Vec<_> = split(text, |c| c == ';').map(|entry| (entry, true)).collect();
    let mut known: HashSet<_> = all.iter().map(|(entry, _)| *entry).collect();
    let others =
        split(text, |c| c == ',').chain(split(text, |c| c == ',' || c == ';' || c.is_whitespace()));
    for other in others.chain([text, unquoted(text)]) {
        if !other.is_empty() && known.insert(other) {
            all.push((other, false));
        }
    }
    all
}

/// The file in `a.rs:10-20`, `a.zip:inner/b`, `a.db:table?limit=5` or `a.png?q=what`.
fn without_selector<'a>(path: &'a str, marks: &[char]) -> &'a str {
    let is_end = |(file, rest): &(&str, &str)| {
        !file.is_empty()
            && (!rest.contains('/')
                || file.rsplit('/').next().is_some_and(|name| name.contains('.')))
    };
    let mut cuts = path.match_indices(marks).map(|(at, _)| path.split_at(at));
    cuts.find(is_end).map_or(path, |(file, _)| file)
}

/// Gathers the files of one call.
pub struct Files<'a> {
    pub message: &'a Message<'a>,
    pub tool: &'a mut Tool,
    room: Room,
    skills: Option<Object<'a>>,
}

impl<'a> Files<'a> {
    pub fn new(message: &'a Message<'a>, tool: &'a mut Tool) -> Self {
        Self { message, tool, room: Room::default(), skills: None }
    }

    /// Whether the call may have one more reading. If not, it is refused.
    fn takes(&mut self, text: &str) -> bool {
        let has_room = self.room.takes(text);
        if !has_room && self.tool.excess.is_none() {
            limits::refuse_paths(self.tool);
        }
        has_room
    }

    fn absolute(&self, path: &str) -> String {
        self.message.absolute(&clean(path))
    }

    pub fn add(&mut self, path: &str) {
        if !path.is_empty() && self.takes(path) {
            let path = self.absolute(path);
            self.tool.paths.push(path);
        }
    }

    pub fn add_deleted(&mut self, path: &str) {
        let path = self.absolute(without_header(unquoted(path)));
        self.tool.add_deleted(path);
    }

    pub fn add_if_it_exists(&mut self, path: &str) {
        self.tool.lookups.push(Lookup::Existing(self.absolute(path)));
    }

    /// In place of a `missing` file, Oh-My-Pi takes one in the project whose path has this
    /// `ending`.
    pub fn add_stand_in(&mut self, missing: &str, ending: &str) {
        let ending = ending.replace('\\', "/");
        self.tool.lookups.push(Lookup::Ending {
            folder: self.absolute("."),
            ending: format!("/{}", ending.trim_start_matches("./").trim_matches('/')),
            unless: self.absolute(missing),
        });
    }

    /// Whether `text` is a URL and no path. What is known of the file behind it is added.
    pub fn take_url(&mut self, text: &str) -> bool {
        let text = text.strip_prefix('@').unwrap_or(text);
        if text.contains("conflict://") {
            self.tool.mark_paths_unsure("only Oh-My-Pi knows which file that conflict is in");
            return true;
        }
        let is_scheme =
            |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "+.-".contains(c));
        let url = text
            .split_once("://")
            .or_else(|| text.split_once(":/").filter(|(name, _)| *name == "local"));
        let Some((scheme, rest)) = url.filter(|(name, _)| is_scheme(name)) else { return false };
        match scheme.to_ascii_lowercase().as_str() {
            "file" | "" => return false,
            "skill" => self.add_skill(rest),
            known if lists(NO_FILES, known) => {}
            _ => self.tool.mark_paths_unsure(&format!(
                "Tenter cannot tell which file a `{scheme}://` URL leads to"
            )),
        }
        // A tool that does not know the scheme takes it for a folder, which `..` leaves again.
        !rest.split('/').any(|part| part == "..")
    }

    /// The plugin tells the folder of each skill.
    fn add_skill(&mut self, url: &str) {
        if !self.takes(url) {
            return;
        }
        let url = percent_encoding::percent_decode_str(url).decode_utf8_lossy();
        let (name, file) = url.split_once('/').unwrap_or((&url, ""));
        let skills =
            self.skills.get_or_insert_with(|| self.message.json.object("tool").object("skills"));
        match skills.string(name).or_else(|| skills.string(without_selector(name, &[':']))) {
            Some(folder) if file.is_empty() => self.add(&format!("{folder}/SKILL.md")),
            Some(folder) => {
                self.add(&format!("{folder}/{}", without_selector(file, &[':', '?', '#'])));
            }
            None if file.is_empty() => {}
            None => self
                .tool
                .mark_paths_unsure(&format!("the folder of the skill `{name}` is not known")),
        }
    }

    /// Any colon may be part of the file's name, and any name may be another spelling of a file's.
    fn add_other_readings(&mut self, path: &str) {
        let cuts =
            path.match_indices([':', '?']).map(|(at, _)| &path[..at]).filter(|cut| !cut.is_empty());
        for cut in cuts.chain([path]) {
            if !self.takes(cut) {
                return;
            }
            for spelling in [cut.to_owned(), cut.replace('\\', ""), cut.replace('\\', "/")] {
                let file = self.absolute(&spelling);
                self.tool.lookups.extend(lookalikes(&file));
                self.tool.lookups.push(Lookup::Existing(file));
                if !cut.contains('\\') {
                    break;
                }
            }
        }
    }

    pub fn read(&mut self, text: &str) {
        let lower = text.to_ascii_lowercase();
        if ["http:/", "https:/", "www."].iter().any(|start| lower.starts_with(start)) {
            self.tool.kind = ToolKind::Web;
            return;
        }
        if !self.takes(text) {
            return;
        }
        let whole = without_selector(text, &[':', '?']);
        for (entry, is_likely) in entries(text) {
            if self.room.is_overrun() || self.take_url(entry) {
                continue;
            }
            let path = paths::of_file_url(entry).unwrap_or_else(|| entry.to_owned());
            let file = without_selector(&path, &[':', '?']);
            if is_likely {
                self.add(file);
                self.add_stand_in(file, file);
            } else if text.contains(',') && !text.contains(';') {
                // Commas separate even if a part is missing, but not in a name that exists.
                self.add_stand_in(whole, file);
            }
            self.add_other_readings(&path);
        }
    }

    pub fn write(&mut self, text: &str) {
        let path = without_header(text);
        if self.takes(path) && !self.take_url(path) {
            // It writes into an archive or a database as `a.zip:inner`, and takes other names as
            // they are.
            let file = without_selector(path, &[':', '?']);
            let ending = file.rsplit_once('.').map(|(_, end)| end.to_ascii_lowercase());
            self.add(if ending.is_some_and(|end| lists(ARCHIVES, &end)) { file } else { path });
            if file != path {
                self.add_if_it_exists(file);
            }
        }
    }

    /// A list may also come as the JSON of one.
    fn scopes(&mut self, input: &Object, field: &str) -> Vec<String> {
        let texts = input.strings(field);
        if texts.is_none() && input.has(field) {
            self.tool.mark_paths_unsure(&format!("its `{field}` is not text"));
        }
        let listed = texts.iter().flatten().flat_map(|text| json::listed_in(text));
        limits::paths(self.tool, listed)
    }

    /// A search of files' content, or a rewrite of all that it finds.
    pub fn search(&mut self, input: &Object, field: &str) {
        for text in self.scopes(input, field) {
            for (entry, is_likely) in entries(&text) {
                if self.room.is_overrun() || self.take_url(entry) {
                    continue;
                }
                self.add_other_readings(entry);
                let path = clean(entry).replace('\\', "/");
                let (base, glob) = base_and_glob(without_selector(&path, &[':']));
                if is_likely {
                    self.add(base);
                }
                // A rewrite chooses a folder's files by their extension.
                let Some(glob) = glob.or((self.tool.kind == ToolKind::Edit).then_some("?*.*"))
                else {
                    continue;
                };
                let (folder, glob) = (self.absolute(base), format!("**/{glob}"));
                if input.get("gitignore") == Some(false) {
                    self.tool.lookups.push(Lookup::Glob(format!("{folder}/{glob}")));
                }
                self.tool.lookups.push(Lookup::Below { folder, globs: vec![glob] });
            }
        }
    }

    /// A search for names, which shows nothing of the files that it finds.
    pub fn list(&mut self, input: &Object) {
        self.tool.shows_only_names = true;
        for text in self.scopes(input, "path") {
            for entry in split(&text, |c| c == ';') {
                if !self.take_url(entry) {
                    self.add(base_and_glob(entry).0);
                }
            }
        }
    }
}

/// Splits before the first part that contains a wildcard.
fn base_and_glob(path: &str) -> (&str, Option<&str>) {
    let Some(wildcard) = path.find(WILDCARDS) else { return (path, None) };
    match path[..wildcard].rfind('/') {
        Some(slash) => (&path[..=slash], Some(&path[slash + 1..])),
        None => (".", Some(path)),
    }
}
