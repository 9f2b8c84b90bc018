//! `tenter callback` in an agent's sandbox, where it can store nothing. The hook of that call runs
//! outside, and carries it out: by the words of the call, and only for its own session.

use std::process::{Command, Stdio};
use std::time::Duration;

use super::Dispatcher;
use crate::config::{Env, SELF_NAME};
use crate::event::Report;
use crate::facts::line::{self, Start};
use crate::os::child;
use crate::text;

const RECEIPT: &str = "Tenter's hook does this after the command, and then confirms it. Receipt";
const TIMEOUT: Duration = Duration::from_secs(8);
const NOT_DONE: &str = "Tenter: a `tenter callback` in that command has had no effect. In a \
    sandbox, write it directly in the command line, without variables, and do not redirect its \
    output.";

/// What the command prints in the sandbox. It shows that it ran, and with these `args`.
pub fn receipt(args: &[String]) -> String {
    format!("{RECEIPT} {}.", text::digest(args.join("\0").as_bytes(), 8))
}

impl Dispatcher<'_> {
    /// The model is told the outcome.
    pub(super) fn carry_out_callbacks(&mut self, env: &Env, reports: &[Report]) {
        for report in reports {
            if let Report::ToolDone { tool, output, .. } = report
                && let Some(command) = tool.command.as_deref().filter(|_| !tool.is_told_again)
            {
                self.carry_out(env, command, output);
            }
        }
    }

    fn carry_out(&mut self, env: &Env, command: &str, output: &str) {
        let mut receipts = memchr::memmem::find_iter(output.as_bytes(), RECEIPT).count();
        if receipts == 0 && !command.contains("callback set") {
            return;
        }
        let start = Start { cwd: self.cwd.clone(), ..Start::default() };
        let commands = line::read(command, start).map(|line| line.commands).unwrap_or_default();
        let mut told = Vec::new();
        let mut is_set_unseen = false;
        for args in commands.iter().filter_map(|words| callback_args(words)) {
            if receipts > 0 && output.contains(&receipt(args)) {
                receipts -= 1;
                told.push(self.run_outside(env, &args[1..]));
            } else {
                is_set_unseen |= args.get(1).is_some_and(|word| word == "set");
            }
        }
        if receipts > 0 || (is_set_unseen && self.open.record.callbacks.is_empty()) {
            told.push(NOT_DONE.to_owned());
        }
        for words in told {
            self.open.record.session.post_context(self.info.subagent, &words);
        }
    }

    fn run_outside(&mut self, env: &Env, args: &[String]) -> String {
        let mut command = Command::new(env.binary().unwrap_or_default());
        command.args(["callback", "--session", &self.open.record.id]).args(args);
        self.open.release();
        let printed = child::output(command.stdin(Stdio::null()), TIMEOUT);
        self.open.lock();
        printed.map_or(NOT_DONE.to_owned(), |it| format!("Tenter: {}{}", it.stdout, it.stderr))
    }
}

/// Those of a `tenter callback` that names no session.
fn callback_args(words: &[String]) -> Option<&[String]> {
    let (program, args) = words.split_first()?;
    let is_ours = program.rsplit('/').next() == Some(SELF_NAME) && args.first()? == "callback";
    (is_ours && !args.iter().any(|word| word.starts_with("--session"))).then_some(args)
}
