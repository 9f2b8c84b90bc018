//! The hook that tells the user when the binary is gone. It stands beside the others, so that those
//! keep their text, and with it the approval that some agents give to a text.

use std::path::PathBuf;

use super::command::Shell;
use crate::text;

/// The start of the name of an empty folder, in the temporary one, that stands for a session which
/// was told.
pub const TOLD: &str = "tenter-gone-";

/// When the agent runs the hook.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum When {
    /// Also after a compaction, under some.
    AtStart,
    /// For an agent that shows nothing at the start.
    EachTurn,
}

/// It contains no character that a shell or JSON would take for its own, and so no path.
pub fn words(agent: &str) -> String {
    format!(
        "Tenter is gone from where its hooks call it, so they run no gates. \
         Install it and run tenter connect {agent}, or remove those hooks."
    )
}

/// Prints `answer`, which is the agent's JSON for [`words`], once in a session if `binary` is gone.
/// That path is already quoted for the shell.
pub fn command(shell: Shell, binary: &str, when: When, answer: &str) -> String {
    match shell {
        Shell::Posix => {
            let was_told = match when {
                When::AtStart => r#"grep -q '"source": *"compact"'"#.to_owned(),
                When::EachTurn => {
                    let session = r#"grep -Eio '"session_?id": *"[^"]*' | cksum | tr -d ' '"#;
                    format!(
                        "LC_ALL=C mkdir \"${{TMPDIR:-/tmp}}/{TOLD}$({session})\" 2>&1 | grep -q \
                         exists"
                    )
                }
            };
            format!("[ -x {binary} ] || {was_told} || echo {}", text::shell_word(answer))
        }
        // It cannot read the session's id, so it tells each time.
        Shell::Cmd => format!("if not exist {binary} echo {answer}"),
        Shell::PowerShell | Shell::PowerShellPipe => {
            // Some agents expand a `$`, and a double quote does not outlast every way to start
            // PowerShell.
            let message = "[Console]::In.ReadToEnd()";
            let is_news = match when {
                When::AtStart => format!(r"{message} -notmatch 'source\W+compact'"),
                When::EachTurn => {
                    let session = format!(
                        r"[regex]::Match({message}, '(?i)session_?id\W+([\w-]+)').Groups[1]"
                    );
                    let folder = format!("[IO.Path]::GetTempPath() + '{TOLD}' + {session}");
                    format!("New-Item -ItemType Directory ({folder}) -ErrorAction Ignore")
                }
            };
            let answer = format!("'{}' -replace '~', [char]34", answer.replace('"', "~"));
            format!(
                "if (-not (Test-Path -LiteralPath {binary}) -and ({is_news})) {{ {answer} }}; \
                 exit 0"
            )
        }
    }
}

/// The binary that `command` looks for, if that is the alarm of `agent`. Only its words mark it in
/// the files that are connected, so they must never change.
pub fn binary_in(command: &str, agent: &str) -> Option<PathBuf> {
    command.find(&words(agent))?;
    let forms = [
        (Shell::Posix, "[ -x ", " ] || "),
        (Shell::Cmd, "if not exist ", " echo "),
        (Shell::PowerShell, "if (-not (Test-Path -LiteralPath ", ") -and ("),
    ];
    let binary = |(shell, before, after): (Shell, &str, &str)| {
        shell.unquote(command.strip_prefix(before)?.rsplit_once(after)?.0)
    };
    forms.into_iter().find_map(binary).map(PathBuf::from)
}
