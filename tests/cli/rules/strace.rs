//! The table of programs, held to what the programs really do.
#![cfg(target_os = "linux")]

use std::collections::{BTreeMap, BTreeSet};

use regex_lite::Regex;

use super::{files_of, project, tool_of};
use crate::support::Sandbox;

#[rustfmt::skip]
const COMMANDS: &[&str] = &[
    "cat a b", "tac a", "head -n 1 a", "tail -n +2 a b", "wc -l a", "nl -ba a", "cut -d o -f 2 \
     a", "paste -d , a b",
    "comm a b", "cmp a b", "diff -U 1 a b", "od -t x1 a", "base64 -w 0 a", "sha256sum a", "fold \
     -w 2 a", "rev a",
    "sort -k 1 a", "sort -o n a", "sort --out=n a", "uniq a", "uniq -c a n", "tr a b <a >n", "jq \
     -R . a", "jq -n --arg a b .",
    "jq -n --rawfile x a .", "grep a b", "grep -e a -e b c.py", "grep -A 1 -f a b", "grep -r \
     --include='*.py' one",
    "grep -c a --exclude=b c.py", "sed -n 1p a", "sed -e s/a/b/ -e p b", "sed -i s/o/x/ a \
     b", "sed -n 'w n' a", "sed '1r b' a",
    "awk -F o '{print $1}' x=1 a", "perl -pi -e s/o/x/ a", "perl -ne print a", "ls -l a d", "stat \
     a", "test -f a", "du a",
    "find . -name a", "find d -name '*.py' -delete", "find . -name '*.py' -exec cat {} +", "find \
     . -name '*.py' | xargs cat",
    "rm a", "rm -f -- *.py", "unlink a", "touch -r a n", "mkdir -m 700 n", "truncate -s 1 \
     a", "echo a | tee -a b n", "chmod 600 a",
    "cp a n", "cp a b d", "cp -t d a", "cp *.py d/", "mv a n", "mv a d", "ln -s a n", "install -m \
     644 a n", "dd if=a of=n",
    "tar czf n a b", "tar -C d -cf n f", "gzip a", "gzip -k a", "gzip -c a", "shred -u a", "cd d \
     && cat f >../n",
    "printf -- '--- a/a\\n+++ b/a\\n@@ -1,2 +1,2 @@\\n-one\\n+1\\n two\\n' | git apply",
];

/// They open a file to copy, pack or count it, and show nothing of it.
const COPIERS: [&str; 10] = [
    "cp ",
    "install ",
    "gzip a",
    "gzip -k",
    "sed -i",
    "perl -pi",
    "printf ",
    "wc ",
    "sha256sum ",
    "grep -c",
];

fn state(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let listing = sandbox.shell(r"find . -mindepth 1 -name '.[gt]*' -prune -o -type d -printf '%P dir\n' -o -printf '%P %i %m %s %C@\n'");
    listing
        .lines()
        .map(|line| line.split_once(' ').unwrap())
        .map(|(path, facts)| (path.to_owned(), facts.to_owned()))
        .collect()
}

#[test]
fn the_named_files_are_those_that_are_really_read_written_and_deleted() {
    let opened = Regex::new(r"O_RDONLY[^)]*\) = \d+<([^>]*)>").unwrap();
    let mut wrong = Vec::new();
    for command in COMMANDS {
        let sandbox = project();
        let told = files_of(&sandbox, &tool_of(&sandbox, command)).map(BTreeSet::from_iter);
        let before = state(&sandbox);
        let strace =
            ["-ff", "-y", "-qq", "-e", "trace=open,openat", "-o", "../trace", "sh", "-c", command];
        let output = sandbox.command("strace").args(strace).run();
        assert!(output.code == 0 || command.starts_with("grep"), "{command}: {output}");
        let (after, trace) = (state(&sandbox), sandbox.shell("cat ../trace.*"));

        let inside = |found: regex_lite::Captures| {
            Some(found[1].strip_prefix(&format!("{}/", sandbox.project.display()))?.to_owned())
        };
        let is_shown = |path: &String| {
            before.get(path).is_some_and(|facts| facts != "dir")
                && !COPIERS.iter().any(|start| command.starts_with(start))
        };
        let reads: BTreeSet<String> =
            opened.captures_iter(&trace).filter_map(inside).filter(is_shown).collect();
        let writes = before
            .keys()
            .chain(after.keys())
            .filter(|path| before.get(*path) != after.get(*path))
            .cloned()
            .collect();
        let deletes = before.keys().filter(|path| !after.contains_key(*path)).cloned().collect();
        let real = [reads, writes, deletes];
        wrong
            .extend((told != real).then(|| format!("{command}\n  told {told:?}\n  real {real:?}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
