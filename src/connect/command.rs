//! The command of a shell entry, for each shell that an agent may run it with. With the binary gone
//! it does nothing, where "not found" would make some agents deny every action.

use std::path::PathBuf;

use super::alarm;
use crate::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shell {
    Posix,
    Cmd,
    PowerShell,
    /// The agent pipes its message into the command, so there is no room for the check.
    PowerShellPipe,
}

/// PowerShell takes each of these for a quote.
const QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];

impl Shell {
    /// The shell on this system, for an agent that has this one on Windows.
    pub fn or_posix(self) -> Self {
        if cfg!(windows) { self } else { Self::Posix }
    }

    /// `words` need no quotes.
    pub fn command(self, binary: &str, words: &str) -> String {
        let binary = self.quote(binary);
        match self {
            Self::Posix => format!("[ -x {binary} ] || exit 0; exec {binary} {words}"),
            Self::Cmd => format!("if exist {binary} {binary} {words}"),
            Self::PowerShell => {
                format!("if (Test-Path -LiteralPath {binary}) {{ & {binary} {words} }}; exit 0")
            }
            Self::PowerShellPipe => format!("& {binary} {words}"),
        }
    }

    pub fn quote(self, path: &str) -> String {
        match self {
            Self::Posix => text::shell_word(path),
            // `cmd` expands a variable inside quotes too.
            Self::Cmd => format!("\"{}\"", path.replace('/', "\\").replace('%', "\"^%\"")),
            Self::PowerShell | Self::PowerShellPipe => {
                let twice = |c| std::iter::repeat_n(c, if QUOTES.contains(&c) { 2 } else { 1 });
                let doubled: String = path.chars().flat_map(twice).collect();
                // Some agents expand `$NAME` before the shell sees it.
                if path.contains('$') {
                    format!("('{}')", doubled.replace('$', "$'+'"))
                } else {
                    format!("'{doubled}'")
                }
            }
        }
    }

    pub(super) fn unquote(self, word: &str) -> Option<String> {
        Some(match self {
            Self::Posix => shlex::split(word)?.pop()?,
            Self::Cmd => word.replace("\"^%\"", "%").replace('"', "").replace('\\', "/"),
            Self::PowerShell | Self::PowerShellPipe => {
                let quoted = word.trim_matches(['(', ')']);
                let word = quoted.strip_prefix('\'')?.strip_suffix('\'')?.replace("$'+'", "$");
                QUOTES.iter().fold(word, |word, quote| {
                    word.replace(&format!("{quote}{quote}"), &quote.to_string())
                })
            }
        })
    }
}

/// The binary in a command that calls the hook of `agent` or is its alarm, whichever shell that is
/// for.
pub fn binary_in(command: &str, agent: &str) -> Option<PathBuf> {
    alarm::binary_in(command, agent).or_else(|| called_by(command, agent))
}

fn called_by(command: &str, agent: &str) -> Option<PathBuf> {
    if let Some(words) = shlex::split(command)
        && let ["[", "-x", binary, "]", "||", "exit", "0;", "exec", _, "hook", named, ..] =
            words.iter().map(String::as_str).collect::<Vec<_>>()[..]
    {
        return (named == agent).then(|| binary.into());
    }
    let (before, after) = command.rsplit_once(" hook ")?;
    let words = format!("hook {}", after.trim_end_matches(" }; exit 0"));
    after.split(' ').next().filter(|named| *named == agent)?;
    let is_written_so = |shell: Shell, start: usize| {
        let binary = shell.unquote(&before[start + 1..])?;
        (shell.command(&binary, &words) == command).then(|| binary.into())
    };
    let mut shells = [Shell::Cmd, Shell::PowerShell, Shell::PowerShellPipe].into_iter();
    shells.find_map(|shell| {
        before.match_indices(' ').find_map(|(start, _)| is_written_so(shell, start))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PATH: &str = "C:(/([a-c $%&'’()^+;{}é]| hook ){1,8}){1,3}/tenter[.]exe";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None,
            ..ProptestConfig::default() })]

        #[test]
        fn the_binary_is_read_back_from_each_shells_command(path in PATH) {
            for shell in [Shell::Posix, Shell::Cmd, Shell::PowerShell, Shell::PowerShellPipe] {
                let (quoted, told) = (shell.quote(&path), alarm::words("grok"));
                let calls = ["hook grok", "hook grok --via local"];
                let calls = calls.map(|words| shell.command(&path, words));
                let alarms = [alarm::When::AtStart, alarm::When::EachTurn];
                let alarms = alarms.map(|when| alarm::command(shell, &quoted, when, &told));
                for command in [calls, alarms].concat() {
                    let found = binary_in(&command, "grok");
                    prop_assert_eq!(found, Some(PathBuf::from(&path)), "{}", command);
                    prop_assert_eq!(binary_in(&command, "claude"), None);
                    prop_assert_eq!(binary_in(&format!("mine; {command}"), "grok"), None);
                }
            }
        }
    }
}
