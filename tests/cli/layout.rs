//! The source keeps to `docs/architecture.md`.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use regex_lite::Regex;

use crate::support::sandbox::repository;

fn files(pattern: &str) -> Vec<(PathBuf, String)> {
    let found = glob::glob(repository(pattern).to_str().unwrap()).unwrap().map(Result::unwrap);
    let files: Vec<_> =
        found.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect();
    assert!(!files.is_empty(), "nothing matches {pattern}");
    files
}

fn folders_in(path: &str) -> BTreeSet<String> {
    let entries = fs::read_dir(repository(path)).unwrap().map(Result::unwrap);
    let folders = entries.filter(|entry| entry.path().is_dir());
    folders.map(|entry| entry.file_name().into_string().unwrap()).collect()
}

/// The first part of each `crate::` path in the files.
fn modules_used_by(pattern: &str) -> BTreeSet<String> {
    let path = Regex::new(r"\bcrate::(\w+|\{[^;]*)").unwrap();
    let source: String = files(pattern).into_iter().map(|(_, text)| text).collect();
    let paths = path.captures_iter(&source).map(|found| found.get(1).unwrap().as_str());
    paths.flat_map(|names| names.split([' ', ',', ':', '{', '}'])).map(str::to_owned).collect()
}

fn table(heading: &str) -> Vec<Vec<String>> {
    let page = fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let rows = page.lines().skip_while(|line| !line.starts_with(heading)).skip(2);
    let cells = |row: &str| row.split('|').skip(1).map(|cell| cell.trim().to_owned()).collect();
    let rows: Vec<_> = rows.take_while(|line| line.starts_with('|')).map(cells).collect();
    assert!(!rows.is_empty(), "no table starts with {heading}");
    rows
}

fn quoted(cell: &str) -> impl Iterator<Item = String> {
    cell.split('`').skip(1).step_by(2).map(|name| name.trim_end_matches('/').to_owned())
}

#[test]
fn each_folder_uses_just_the_folders_that_its_row_names() {
    let (folders, mut above) = (folders_in("src"), BTreeSet::new());
    for row in table("| in `src/`") {
        let folder = quoted(&row[0]).next().unwrap();
        let mut used = &modules_used_by(&format!("src/{folder}/**/*.rs")) & &folders;
        used.remove(&folder);
        assert_eq!(used, quoted(&row[2]).collect(), "what {folder} uses");
        assert!(used.is_subset(&above), "{folder} uses a folder that comes after it");
        above.insert(folder);
    }
    assert_eq!(above, folders);
    assert!(modules_used_by("src/*.rs").is_disjoint(&folders), "a helper uses a folder");
}

#[test]
fn only_os_calls_the_system() {
    let system = Regex::new(r"\b(rustix|libc|signal_hook|std::os)::").unwrap();
    for (path, text) in files("src/**/*.rs") {
        assert!(
            path.starts_with(repository("src/os")) || !system.is_match(&text),
            "{}",
            path.display()
        );
    }
}

#[test]
fn agents_holds_a_folder_for_each_agent_and_nothing_else() {
    assert_eq!(
        folders_in("src/agents"),
        tenter::agents::names().into_iter().map(str::to_owned).collect()
    );
    assert_eq!(files("src/agents/*.*").len(), 1);
}

#[test]
fn the_types_that_the_page_names_are_where_it_says() {
    for row in table("| type ") {
        let (name, folder) = (quoted(&row[0]).next().unwrap(), quoted(&row[1]).next().unwrap());
        let definition = Regex::new(&format!(r"pub (struct|enum) {name}\b")).unwrap();
        let found = files("src/**/*.rs").into_iter().filter(|(_, text)| definition.is_match(text));
        let places: Vec<_> = found.map(|(path, _)| path).collect();
        assert!(
            places.len() == 1 && places[0].starts_with(repository("src").join(folder)),
            "{name}: {places:?}"
        );
    }
}

/// The source without the items and blocks that are for Linux alone, as rustfmt indents them.
fn portable_part(source: &str) -> String {
    let mut skipped_depth = None;
    let is_portable = |line: &&str| {
        let depth = line.len() - line.trim_start().len();
        if line.contains(r#"(target_os = "linux")"#) && !line.contains("not(") {
            skipped_depth.get_or_insert(depth);
        }
        let is_skipped = skipped_depth.is_some();
        let may_end = line[depth..].starts_with('}') || line.ends_with([';', ',']);
        skipped_depth.take_if(|skipped| *skipped == depth && may_end);
        !is_skipped
    };
    let lines = source.lines().take_while(|line| *line != r#"#![cfg(target_os = "linux")]"#);
    lines.filter(is_portable).collect::<Vec<_>>().join("\n")
}

#[test]
fn only_tests_for_linux_use_what_a_mac_lacks() {
    let lacking = Regex::new(concat!(
        r"/proc/|/dev/full|/bin/true|stat -c|du -sb| -printf|-perm /|touch -d|source <\(",
        r#"|[ "](strace|unshare|nsenter|setpriv|faketime|flock|setsid|nproc|stdbuf)[ "]"#,
        // These may also stand in a line that is only shown to a gate.
        r"|\.(shell|turn)\([^)]*\b(sed -i|timeout|sha256sum) ",
    ))
    .unwrap();
    let mut found = Vec::new();
    for (path, text) in [files("tests/cli/**/*.rs"), files("tests/support/*.rs")].concat() {
        // The lab is for the real agents.
        if !path.ends_with(file!()) && !path.ends_with("lab.rs") {
            let name = |word: regex_lite::Match| format!("{}: {}", path.display(), word.as_str());
            found.extend(lacking.find_iter(&portable_part(&text)).map(name));
        }
    }
    assert!(found.is_empty(), "use Rust or POSIX, or mark the test as for Linux: {found:#?}");
}

#[test]
fn no_test_on_an_agent_is_left_out_of_its_harness() {
    assert_eq!(
        Vec::from(crate::support::Agent::ALL.map(crate::support::Agent::name)),
        tenter::agents::ALL
            .iter()
            .filter(|agent| agent.tested.is_some())
            .map(|agent| agent.name)
            .collect::<Vec<_>>()
    );
    for (path, text) in files("tests/agents/**/*.rs") {
        assert!(
            !text.contains("#[test]"),
            "{}: use `on_agents!` or `peculiar_to!`",
            path.display()
        );
    }
}
