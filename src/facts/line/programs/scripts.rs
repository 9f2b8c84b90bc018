//! Programs that take a script of their own, which may name files or start commands.

use itertools::Itertools;

use super::Usage;
use super::arguments::Arguments;
use crate::facts::line::Effect;
use crate::facts::line::word::Word;

fn script_of(arguments: &Arguments) -> String {
    let operand = arguments.lettered().filter(|(letter, _)| *letter == 'p').map(|(_, word)| word);
    arguments.values('p').chain(operand).map(|word| &word.text).join("\n")
}

/// Without `-e` the first operand is the script's file.
pub fn interpreter(arguments: &Arguments, usage: &mut Usage) {
    arguments
        .lettered()
        .filter(|(letter, _)| *letter == 'p')
        .for_each(|(_, file)| usage.take('m', file));
}

pub fn awk(arguments: &Arguments, usage: &mut Usage) {
    let script = script_of(arguments);
    // Before any `print`, a `>` only compares.
    let redirects = script.split_once("print").is_some_and(|(_, rest)| rest.contains(['>', '|']));
    let reaches_out =
        ["system", "getline", "@", "ARGV", "\\\n"].iter().any(|word| script.contains(word));
    let has_other_options = arguments.options.iter().any(|(name, ..)| name != "-F" && name != "-v");
    usage.only_reads &= !(redirects || reaches_out || has_other_options);
    // `NAME=VALUE` sets a variable.
    usage.files.retain(
        |(_, naming)| !matches!(naming, super::Naming::File(word) if word.text.contains('=')),
    );
    if arguments.value("-i --include").is_some_and(|library| library.text.starts_with("inplace")) {
        usage.files.iter_mut().for_each(|(effect, _)| *effect = Effect::Write);
    }
}

pub fn sed(arguments: &Arguments, usage: &mut Usage) {
    let is_understood = read_sed(&script_of(arguments), usage).is_some();
    usage.only_reads &= is_understood && !arguments.has_letter("P");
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
