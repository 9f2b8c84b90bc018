//! Programs that take a script of their own, which may name files or start commands.

use itertools::Itertools;

use crate::event::Effect;
use crate::facts::line::Word;
use crate::facts::options::Arguments;
use crate::facts::programs::{Kind, Operand};
use crate::facts::usage::{Naming, Usage};

/// `None` if it is in a file, or known only at run time.
pub(super) fn script_of(arguments: &Arguments) -> Option<String> {
    let operand =
        arguments.operands.first().filter(|_| arguments.operand_kind(0) == Operand::Pattern);
    let parts = arguments.values(Kind::Pattern).chain(operand).map(Word::texts);
    let parts: Vec<_> = parts.collect::<Option<_>>()?;
    (!arguments.has_any(&[Kind::PatternFile])).then(|| parts.iter().flatten().join("\n"))
}

pub fn awk(arguments: &Arguments, usage: &mut Usage) {
    usage.only_reads &= script_of(arguments).is_some_and(|script| {
        // Before any `print`, a `>` only compares.
        let redirects = script.split_once("print").is_some_and(|(_, it)| it.contains(['>', '|']));
        !redirects && !script.contains("\\\n")
    });
    // `NAME=VALUE` sets a variable.
    usage.files.retain(|(_, it)| !matches!(it, Naming::File(word) if word.text.contains('=')));
    if arguments.value("-i --include").is_some_and(|library| library.text.starts_with("inplace")) {
        usage.files.iter_mut().for_each(|(effect, _)| *effect = Effect::Write);
    }
}

/// `%n` sets a variable. Zsh evaluates what it prints as a number, which can also run a command.
pub fn printf(arguments: &Arguments, usage: &mut Usage) {
    let Some((format, values)) = arguments.operands.split_first() else { return };
    let is_number = |value: &Word| !value.unknown && value.text.parse::<f64>().is_ok();
    let letters = if values.iter().all(is_number) { "sbqcdiufxX" } else { "sbqc" };
    let is_plain = |format: &String| {
        let format = format.replace("%%", "");
        let starts = format.split('%').skip(1);
        let mut kinds = starts.map(|it| it.trim_start_matches(|c| "-+ #.0123456789".contains(c)));
        // Zsh takes `\x25` for a `%`.
        kinds.all(|kind| kind.starts_with(|c| letters.contains(c)))
            && !["\\x", "\\u", "\\U", "\\45", "\\045"].iter().any(|it| format.contains(it))
    };
    usage.only_reads &= format.texts().is_some_and(|formats| formats.iter().all(is_plain));
}

pub fn sed(arguments: &Arguments, usage: &mut Usage) {
    let is_understood = script_of(arguments).and_then(|script| read_sed(&script, usage)).is_some();
    usage.only_reads &= is_understood;
}

/// `None` if the script runs a command, or has something that is not understood.
fn read_sed(mut rest: &str, usage: &mut Usage) -> Option<()> {
    loop {
        // Line numbers, and what stands between addresses and commands.
        rest =
            rest.trim_start_matches(|c: char| c.is_ascii_digit() || " \t\n;,$+~!{}IM".contains(c));
        let Some(command) = rest.chars().next() else { return Some(()) };
        rest = &rest[command.len_utf8()..];
        match command {
            '/' => rest = after_part(rest, '/')?,
            's' | 'y' => {
                let delimiter = rest
                    .chars()
                    .next()
                    .filter(|c| c.is_ascii_punctuation() && !"\\[]".contains(*c))?;
                // A flag `w` or `e` is then read as the command that it is like.
                rest = after_part(after_part(&rest[1..], delimiter)?, delimiter)?
                    .trim_start_matches(['g', 'p', 'i', 'm']);
            }
            'w' | 'W' | 'r' | 'R' => {
                let (file, after) = rest.split_once('\n').unwrap_or((rest, ""));
                usage.add(
                    if command.eq_ignore_ascii_case(&'w') { Effect::Write } else { Effect::Read },
                    &Word::literal(file.trim()),
                );
                (usage.only_reads, rest) = (false, after);
            }
            'p' | 'P' | 'd' | 'D' | 'q' | 'Q' | 'n' | 'N' | 'h' | 'H' | 'g' | 'G' | 'x' | 'l'
            | '=' => {}
            _ => return None,
        }
    }
}

/// What follows the next `delimiter`. Versions of `sed` differ about one inside brackets.
fn after_part(text: &str, delimiter: char) -> Option<&str> {
    let (mut characters, mut open, mut last) = (text.char_indices(), 0_usize, ' ');
    while let Some((at, c)) = characters.next() {
        match c {
            '\\' if open == 0 => _ = characters.next(),
            '[' => open += 1,
            ']' if !matches!(last, '[' | '^') => open = open.saturating_sub(1),
            _ if c == delimiter => return (open == 0).then(|| &text[at + 1..]),
            _ => {}
        }
        last = c;
    }
    None
}
