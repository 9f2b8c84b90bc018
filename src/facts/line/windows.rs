//! Lines for PowerShell and `cmd`. Most that agents write mean the same to Bash, so they are read
//! as Bash.

use regex_lite::Regex;

use super::Argv;
use crate::event::WindowsShell;
use crate::facts::programs::base_name;
use crate::text::{Names, lists};

/// Commands of their own that touch files or run other commands, besides cmdlets.
const BUILT_IN: Names = "cmd powershell pwsh call start saps iex icm ii for foreach % del erase \
    rd ri rp ni md sc ac clc gc type copy cpi xcopy robocopy move mi ren rni mklink sls iwr irm \
    sl chdir set sal nal";
/// PowerShell reads these like drives.
const PROVIDERS: [&str; 7] =
    ["env:", "variable:", "function:", "alias:", "cert:", "hklm:", "hkcu:"];

/// With Bash's spelling of paths, and of the file that discards output.
pub fn as_bash(shell: WindowsShell, line: &str) -> String {
    let discard = if shell == WindowsShell::Cmd { r"(?i)> *nul\b" } else { r"(?i)> *\$null\b" };
    Regex::new(discard)
        .expect("it is sound")
        .replace_all(&line.replace('\\', "/"), ">/dev/null")
        .into_owned()
}

/// Whether this shell may do more with a line from [`as_bash`] than Bash's `commands`.
pub fn may_differ(shell: WindowsShell, line: &str, commands: &[Argv]) -> bool {
    let syntax = if shell == WindowsShell::Cmd { "%!^';#$`" } else { "$`@(){},‘’“”" };
    let is_its_own = |command: &Argv| {
        let program = command.first().map_or("", |program| base_name(program));
        let is_cmdlet = program.split_once('-').is_some_and(|(verb, _)| {
            verb.starts_with(char::is_uppercase)
                || lists("get set add new remove copy move out invoke start", verb)
        });
        is_cmdlet || lists(BUILT_IN, &program.to_lowercase())
    };
    let names_a_provider =
        |word: &String| PROVIDERS.iter().any(|name| word.to_lowercase().starts_with(name));
    line.contains(|c| syntax.contains(c))
        || commands.iter().any(is_its_own)
        || commands.iter().flatten().any(names_a_provider)
}

#[cfg(test)]
mod tests {
    use super::WindowsShell::{Cmd, PowerShell};

    #[test]
    fn only_a_line_with_the_shells_own_syntax_or_commands_may_differ() {
        let table = [
            (PowerShell, r"git status; cat .\src\a.rs | head -n 5 2> $null; ls", false),
            (PowerShell, "npm run test:unit && docker-compose up", false),
            (PowerShell, "Set-Content a.key x", true),
            (PowerShell, "remove-item a", true),
            (PowerShell, "DEL a", true),
            (PowerShell, "cat a,b", true),
            (PowerShell, "ls Env:", true),
            (PowerShell, "git @arguments", true),
            (Cmd, "git commit -m \"a, b (c)\" 2>NUL", false),
            (Cmd, "echo 'a & del b'", true),
            (Cmd, "g^it push", true),
            (Cmd, "%TOOL% push", true),
        ];
        for (shell, line, differs) in table {
            let line = super::as_bash(shell, line);
            let parsed =
                crate::facts::line::read(&line, crate::facts::line::Start::default()).unwrap();
            assert_eq!(super::may_differ(shell, &line, &parsed.commands), differs, "{line}");
            assert!(
                differs
                    || (parsed.unsure.is_none()
                        && parsed.writes.iter().all(|path| path == "/dev/null")),
                "{line}"
            );
        }
    }
}
