//! The `runs` patterns that would approve a line and its like.

use itertools::Itertools;

use super::CommandPattern;
use crate::event::Invocation;
use crate::facts::line::ParsedLine;
use crate::facts::programs::{Operand, Program, Programs};

/// `None` unless narrow enough ones exist.
pub fn approving_patterns(line: &ParsedLine, programs: &Programs) -> Option<Vec<String>> {
    let mut texts: Vec<String> = Vec::new();
    for Invocation { words, .. } in &line.invocations {
        let mut run = texts.last().into_iter().flat_map(|last| last.split(' ').skip(1));
        if !run.any(|word| word == words[0]) {
            texts.push(pattern_for(words, programs)?);
        }
    }
    let patterns: Vec<_> =
        texts.iter().map(|it| CommandPattern::parse(it).ok()).collect::<Option<_>>()?;
    let is_approved = !texts.is_empty()
        && line.unsure.is_none()
        && line.is_plain()
        && !CommandPattern::covered(&patterns, &line.invocations).contains(&false);
    is_approved.then(|| texts.into_iter().unique().collect())
}

/// A pattern cannot limit a command's other words, so one for such a program would approve any
/// harm.
fn is_too_wide(program: &Program) -> bool {
    use Operand::{Copies, Deletes, Links, Moves, Overwrites, Shell};
    program.too_wide
        || [Overwrites, Deletes, Copies, Moves, Links, Shell]
            .iter()
            .any(|it| program.operands.contains(it))
}

fn pattern_for(words: &[String], programs: &Programs) -> Option<String> {
    let is_name = |word: &&String| {
        word.starts_with(|c: char| c.is_ascii_alphabetic())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_:.".contains(c))
    };
    let names: Vec<&String> = words.iter().take_while(is_name).take(4).collect();
    let (mut program, mut length) = (programs.named(names.first()?), 1);
    let mut key = program.as_ref().map_or("", |program| program.name()).to_owned();
    if program.is_none() && names.get(1).is_some_and(|word| !word.contains('.')) {
        length = 2;
    }
    while let Some(known) = program.take() {
        let runs_it = known.language.is_some() || known.operands.contains(&Operand::Command);
        (!is_too_wide(&known)).then_some(())?;
        if known.has_commands || known.needs_word || runs_it {
            program = programs.find(&format!("{key} {}", names.get(length)?));
            key = format!("{key} {}", program.as_ref().map_or("", |program| program.name()));
            length += 1;
        }
    }
    Some(names[..length].iter().join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::line;

    #[test]
    fn a_suggestion_is_narrow_and_approves_its_line_or_is_not_made() {
        for (text, patterns) in [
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
            let parsed = line::read(text, line::Start::default()).unwrap();
            let suggested = approving_patterns(&parsed, &Programs::default());
            assert_eq!(suggested.unwrap_or_default().join(","), patterns, "{text}");
        }
    }
}
