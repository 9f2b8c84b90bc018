//! Which `runs` patterns approve a line.

use std::path::Path;

use itertools::Itertools;

use super::programs::Program;
use super::{CommandPattern, Invocation, ParsedLine, is_stream};
use crate::text::{Names, lists};

/// A pattern cannot limit a command's other words, so one for these would approve any harm.
const TOO_WIDE: Names = "rm rmdir unlink shred truncate dd mv cp ln tee install chmod chown chgrp kill pkill killall \
    sudo doas su eval source . exec ssh scp rsync curl wget nc sed awk find xargs tar psql mysql sqlite3";
/// These are approved only with a subcommand or a script.
const NEED_A_WORD: Names = "git gh cargo go npm pnpm yarn bun npx bunx deno uv uvx pip poetry bundle make just mvn gradle \
    dotnet docker podman kubectl helm terraform aws gcloud az brew apt apt-get systemctl tenter \
    sh bash zsh python node ruby perl php";
/// Subcommands that say too little without the next word.
const GROUPS: Names = "run exec x dlx tool pip compose pr issue repo release api stash remote s3";

impl ParsedLine {
    /// Whether every command is one of the bare programs, with nothing around it that could do more.
    pub fn is_covered_by(&self, patterns: &[CommandPattern]) -> bool {
        let mut runner: Option<&CommandPattern> = None;
        let is_bare = |Invocation { words, .. }: &Invocation| {
            let is_run_by_the_last = runner.take().is_some_and(|pattern| pattern.ends_in(words));
            runner = patterns.iter().find(|pattern| pattern.covers(words));
            runner.is_some() || is_run_by_the_last
        };
        !self.dynamic
            && self.writes.iter().all(|path| is_stream(Path::new(path)))
            && self.invocations.iter().all(is_bare)
    }

    /// Patterns that approve this line and its like, where narrow enough ones exist.
    pub fn approving_patterns(&self) -> Option<Vec<String>> {
        let mut texts: Vec<String> = Vec::new();
        for Invocation { words, .. } in &self.invocations {
            let is_run_by_the_last = texts
                .last()
                .is_some_and(|last| last.split(' ').skip(1).any(|word| word == words[0]));
            if !is_run_by_the_last {
                texts.push(pattern_for(words)?);
            }
        }
        let patterns: Vec<_> =
            texts.iter().map(|text| CommandPattern::parse(text).ok()).collect::<Option<_>>()?;
        let is_approved =
            !texts.is_empty() && self.unsure.is_none() && self.is_covered_by(&patterns);
        is_approved.then(|| texts.into_iter().unique().collect())
    }
}

fn pattern_for(words: &[String]) -> Option<String> {
    let is_name = |word: &&String| {
        word.starts_with(|c: char| c.is_ascii_alphabetic())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_:.".contains(c))
    };
    let names: Vec<&String> = words.iter().take_while(is_name).take(3).collect();
    let family = names.first()?.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let length = match names.get(1) {
        _ if lists(TOO_WIDE, family) || lists(TOO_WIDE, names[0]) => return None,
        Some(word)
            if lists(NEED_A_WORD, family)
                && lists(GROUPS, word)
                && family != "cargo"
                && family != "make" =>
        {
            3
        }
        _ if lists(NEED_A_WORD, family) => 2,
        Some(word) if !Program::named(family).is_listed() && !word.contains('.') => 2,
        _ => 1,
    };
    Some(names.get(..length)?.iter().join(" "))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_suggestion_is_narrow_and_approves_its_line_or_is_not_made() {
        for (line, patterns) in [
            ("cargo test --lib shell", "cargo test"),
            ("cd web && npm run build 2>&1 | tail -n 5", "cd,npm run build,tail"),
            ("uv run pytest -q", "uv run pytest"),
            ("python3 manage.py migrate", "python3 manage.py"),
            ("pytest -q tests/a.py", "pytest"),
            ("mkdir build", "mkdir"),
            ("rm -rf build", ""),
            ("sudo make install", ""),
            ("python3 -c 'print(1)'", ""),
            ("git -C web commit", ""),
            ("./deploy.sh", ""),
            ("cargo test >log", ""),
            ("CI=1 npm test", ""),
        ] {
            let parsed = super::super::read(line, "/p".as_ref(), None, None).unwrap();
            assert_eq!(
                parsed.approving_patterns().unwrap_or_default().join(","),
                patterns,
                "{line}"
            );
        }
    }
}
