//! The source keeps to the table in `docs/architecture.md`.

use std::collections::BTreeSet;
use std::fs;

use regex_lite::Regex;

use crate::support::sandbox::repository;

/// The modules that the files in `src/FOLDER` name.
fn modules_used_by(folder: &str) -> BTreeSet<String> {
    let path = Regex::new(r"\bcrate::(\w+|\{[^;]*)").unwrap();
    let files = glob::glob(repository(&format!("src/{folder}/**/*.rs")).to_str().unwrap()).unwrap();
    let source: String = files.map(|file| fs::read_to_string(file.unwrap()).unwrap()).collect();
    let paths = path.captures_iter(&source).map(|found| found.get(1).unwrap().as_str());
    paths.flat_map(|names| names.split([' ', ',', ':', '{', '}'])).map(str::to_owned).collect()
}

#[test]
fn each_folder_is_listed_and_uses_only_what_it_may() {
    let entries = fs::read_dir(repository("src")).unwrap().map(Result::unwrap);
    let folders: BTreeSet<String> = entries
        .filter(|entry| entry.path().is_dir())
        .map(|entry| entry.file_name().into_string().unwrap())
        .collect();
    let page = fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let rows = page.lines().skip_while(|line| !line.starts_with("| in `src/`")).skip(2);
    let mut above = BTreeSet::new();
    for row in rows.take_while(|line| line.starts_with('|')) {
        let cells: Vec<&str> = row.split('|').map(str::trim).collect();
        let (folder, allowed) = (cells[1].trim_matches(['`', '/']), cells[3]);
        for used in modules_used_by(folder).intersection(&folders).filter(|used| *used != folder) {
            let may = allowed == "all above" || allowed.contains(&format!("`{used}`"));
            assert!(may && above.contains(used), "{folder} uses {used}");
        }
        above.insert(folder.to_owned());
    }
    assert_eq!(above, folders);
}
