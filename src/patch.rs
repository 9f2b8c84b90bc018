//! The files that a patch touches.

const HEADERS: [&str; 5] = ["Add File:", "Update File:", "Delete File:", "Move to:", "Move File:"];

/// Those of a patch in the `*** Begin Patch` format, in order and as written.
/// Agents read headers loosely, so this does too: one path too many is
/// safer for a gate than one too few.
pub fn paths(patch: &str) -> impl Iterator<Item = &str> {
    let headers =
        patch.lines().filter_map(|line| line.trim().strip_prefix("***").map(str::trim_start));
    headers
        .filter_map(|line| {
            HEADERS.iter().find_map(|header| Some((*header, line.strip_prefix(header)?)))
        })
        .flat_map(|(header, rest)| rest.splitn(if header == "Move File:" { 2 } else { 1 }, "->"))
        .map(str::trim)
        .filter(|path| !path.is_empty())
}

/// Those of [`paths`] that are deleted or moved away.
pub fn deleted(patch: &str) -> Vec<&str> {
    let (mut deleted, mut last) = (Vec::new(), None);
    for (line, path) in patch.lines().filter_map(|line| Some((line, paths(line).next()?))) {
        if line.contains("Move to:") {
            deleted.extend(last);
        } else if line.contains("Delete File:") || line.contains("Move File:") {
            deleted.push(path);
        }
        last = Some(path);
    }
    deleted
}

/// The files of a unified diff, each with whether it goes. Git's `a/` and `b/` are taken off.
pub fn of_diff(diff: &str) -> Vec<(&str, bool)> {
    fn name<'a>(line: &'a str, mark: &str, folder: &str) -> Option<&'a str> {
        let name = line.strip_prefix(mark)?.split('\t').next()?.trim_end();
        Some(name.strip_prefix(folder).unwrap_or(name))
    }
    let pairs = diff.lines().zip(diff.lines().skip(1));
    let headers =
        pairs.filter_map(|(old, new)| name(old, "--- ", "a/").zip(name(new, "+++ ", "b/")));
    let changed =
        headers.map(|(old, new)| if new == "/dev/null" { (old, true) } else { (new, false) });
    let renamed = diff.lines().filter_map(|line| {
        line.strip_prefix("rename from ")
            .zip(Some(true))
            .or(line.strip_prefix("rename to ").zip(Some(false)))
    });
    changed.chain(renamed).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_every_file_but_none_in_added_text() {
        let patch = "*** Begin Patch\r\n*** Update File: a b.txt\r\n*** Move to: c.txt\r\n+*** \
            Add File: quoted\r\n  *** Delete File: d\n*** Move File: e -> f\n*** End Patch";
        assert_eq!(super::paths(patch).collect::<Vec<_>>(), ["a b.txt", "c.txt", "d", "e", "f"]);
        assert_eq!(super::deleted(patch), ["a b.txt", "d", "e"]);
    }
}
