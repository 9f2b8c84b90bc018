//! Sets `$4` from inside a script's interpreter, since every user of the machine can read
//! arguments.

use std::path::Path;
use std::process::Command;

use crate::os::process::POSIX_SHELLS;
use crate::os::{files, paths};
use crate::text;

/// Carries the payload to the launcher, which takes it out of the environment.
pub const VARIABLE: &str = "TENTER_FOURTH";

/// It runs the script as `__main__`. Nothing is imported before the script's folder has taken the
/// place of the working folder, which is the project's.
const PYTHON: &str = "\
import sys
sys.path[:] = sys.argv[1:2][sys.flags.isolated:] + list(filter(None, sys.path))
del sys.argv[:2]
import os
sys.argv.append(os.environ.pop('TENTER_FOURTH'))
if os.environ.get('PYTHONSAFEPATH') == 'tenter': del os.environ['PYTHONSAFEPATH']
__file__ = sys.argv[0]
with open(__file__, 'rb') as _: _ = compile(_.read(), __file__, 'exec')
exec(_)";

const NODE: &str = "\
process.argv.push(process.env.TENTER_FOURTH);
delete process.env.TENTER_FOURTH;
process.execArgv.length -= 2;
require('module').runMain();";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Shell,
    Python,
    Node,
}

impl Language {
    /// `words` are those of a shebang, or the interpreter for an extension.
    pub fn of(words: &[&str]) -> Option<Self> {
        let names = words.iter().flat_map(|word| word.split_whitespace());
        let mut names = names.map(|word| word.rsplit(['/', '\\']).next().unwrap_or(word));
        let name =
            names.find(|name| *name != "env" && !name.starts_with('-') && !name.contains('='))?;
        // With an option such as `-m module`, another program is the main one.
        let has_plain_options =
            names.all(|word| word.starts_with('-') && !text::lists("-m -c -e -p", word));
        match name
            .trim_end_matches(".exe")
            .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
        {
            name if text::lists(POSIX_SHELLS, name) => Some(Self::Shell),
            "python" if has_plain_options => Some(Self::Python),
            "node" | "nodejs" if has_plain_options => Some(Self::Node),
            _ => None,
        }
    }

    /// A launcher sources a shell script, and one that asks whether it is sourced would then do
    /// nothing.
    pub fn can_launch(self, source: &str) -> bool {
        self != Self::Shell
            || !["(return", "( return", "ZSH_EVAL_CONTEXT", "zsh_eval_context"]
                .iter()
                .any(|test| source.contains(test))
    }

    /// Adds the arguments that come before the script's path. `source` is the file that contains
    /// its code.
    pub fn launch(self, command: &mut Command, source: &Path, sets_fourth: bool) {
        match self {
            Self::Shell => {
                // A path that is not UTF-8 is whole only as `$0`.
                let source = source
                    .to_str()
                    .map_or(r#""$0""#.to_owned(), |_| text::shell_word(&paths::text(source)));
                let set = if sets_fourth {
                    r#"set -- "$@" "$TENTER_FOURTH"; unset TENTER_FOURTH; "#
                } else {
                    ""
                };
                command.arg("-c").arg(format!("{set}. {source}"))
            }
            Self::Python => {
                let folder = files::resolve(source).parent().unwrap_or(source).to_owned();
                command.args(["-c", PYTHON]).arg(folder).env("PYTHONSAFEPATH", "tenter")
            }
            Self::Node => command.args(["-e", NODE, "--"]),
        };
    }
}
