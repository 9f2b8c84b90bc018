//! The files that a patch in the `*** Begin Patch` format touches.

const HEADERS: [&str; 5] = ["Add File:", "Update File:", "Delete File:", "Move to:", "Move File:"];

/// In order, as written. Agents read headers loosely, so this does too: one path too many is
/// safer for a gate than one too few.
pub fn paths(patch: &str) -> impl Iterator<Item = &str> {
    let headers = patch.lines().filter_map(|line| line.trim().strip_prefix("***").map(str::trim_start));
    headers
        .filter_map(|line| HEADERS.iter().find_map(|header| Some((*header, line.strip_prefix(header)?))))
        .flat_map(|(header, rest)| rest.splitn(if header == "Move File:" { 2 } else { 1 }, "->"))
        .map(str::trim)
        .filter(|path| !path.is_empty())
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_every_file_but_none_in_added_text() {
        let patch = "*** Begin Patch\r\n*** Update File: a b.txt\r\n*** Move to: c.txt\r\n+*** Add File: quoted\r\n  *** Delete File: d\n*** Move File: e -> f\n*** End Patch";
        assert_eq!(super::paths(patch).collect::<Vec<_>>(), ["a b.txt", "c.txt", "d", "e", "f"]);
    }
}
