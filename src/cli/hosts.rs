//! The flags for other machines, and the one way by which a command reaches a session there.

use std::io::{self, IsTerminal};
use std::process::{ExitCode, Stdio};
use std::time::Duration;

use anyhow::Result;
use clap::{ArgMatches, FromArgMatches};

use super::out;
use crate::config::{Env, Link, Settings};
use crate::os::{spawn, tty, wait};
use crate::problem::Problem;
use crate::service::hosts::remote::{self, Ran};
use crate::service::hosts::{login, names};
use crate::text::{self, Names};

/// The commands that act on a session wherever it is.
const ON_A_SESSION: Names =
    "allow answer callback diff interrupt jump off on resume send undo wait why";

#[derive(Default, clap::Args)]
#[group(skip)]
pub struct Args {
    /// Include this host's sessions; may be repeated [default: `hosts` in the config]
    #[arg(long = "host", value_name = "NAME")]
    pub named: Vec<String>,
    /// Leave out the `hosts` of the config
    #[arg(long, conflicts_with = "named")]
    local: bool,
}

impl Args {
    pub fn links(&self, env: &Env) -> Result<Vec<Link>, Problem> {
        let known = Settings::load(env).unwrap_or_default().hosts;
        if !self.local && self.named.is_empty() {
            return Ok(known);
        }
        let hint = "give a name that `ssh` takes, such as me@box; put options in ~/.ssh/config";
        let link = |name: &String| match known.iter().find(|link| link.name == *name) {
            Some(link) => Ok(link.clone()),
            None => Link::by_ssh(name).map_err(|cause| Problem::usage(cause, hint)),
        };
        self.named.iter().map(link).collect()
    }
}

pub fn name_those_down(down: &[(String, Problem)]) -> ExitCode {
    down.iter().map(|(_, problem)| problem).for_each(out::error);
    super::exit_code(down.is_empty())
}

/// This command line, for the machine of the session that it names.
pub struct Errand {
    link: Link,
    command: String,
    words: Vec<String>,
}

impl Errand {
    /// `None` for a command that is to run here.
    pub fn of(env: &Env, matches: &ArgMatches) -> Result<Option<Self>> {
        let takes_one = |(command, _): &(&str, _)| text::lists(ON_A_SESSION, command);
        let Some((command, given)) = matches.subcommand().filter(takes_one) else {
            return Ok(None);
        };
        if login::is_called_from_afar(env) {
            matches!(command, "send" | "wait").then(end_with_the_caller);
            return Ok(None);
        }
        let has_flags = given.ids().any(|id| id == "local");
        let hosts = if has_flags { Args::from_arg_matches(given)? } else { Args::default() };
        let name = given.get_one::<String>("session").filter(|_| !hosts.local);
        let Some(name) = name else { return Ok(None) };
        let Some((link, there)) = names::locate(env, &hosts.links(env)?, name)? else {
            return Ok(None);
        };
        let words = std::env::args_os().skip(2).map(|word| word.to_string_lossy().into_owned());
        let (mut kept, mut words) = (Vec::new(), words.peekable());
        while let Some(word) = words.next_if(|word| word != "--") {
            match word.split_once('=').unwrap_or((&word, "")) {
                ("--host", "") => drop(words.next()),
                ("--host", _) => {}
                ("--session", name) if !name.is_empty() => {
                    kept.extend(["--session".to_owned(), name.to_owned()]);
                }
                _ => kept.push(word),
            }
        }
        let from = kept.iter().position(|word| word == "--session").unwrap_or(0);
        kept.extend(words);
        if let Some(word) = kept[from..].iter_mut().find(|word| *word == name) {
            *word = there;
        }
        Ok(Some(Self { link, command: command.to_owned(), words: kept }))
    }

    /// With `more` flags. Its stderr is shown as it comes.
    pub fn ask(&self, more: &[&str]) -> Result<Ran> {
        let words = self.words(more);
        let stdin = if words.contains(&"-") { Stdio::inherit() } else { Stdio::null() };
        remote::run(&self.link, &words, stdin, |line| out::aside(text::printable(line.trim_end())))
    }

    fn words<'a>(&'a self, more: &[&'a str]) -> Vec<&'a str> {
        let given = self.words.iter().map(String::as_str);
        [&*self.command].into_iter().chain(more.iter().copied()).chain(given).collect()
    }

    pub fn run(&self) -> Result<ExitCode> {
        let is_a_ui = matches!(&*self.command, "jump" | "resume");
        if is_a_ui && io::stdin().is_terminal() && io::stdout().is_terminal() {
            return Err(spawn::exec(&mut login::with_terminal(&self.link, &self.words(&[]))));
        }
        Ok(self.show(&self.ask(&[])?))
    }

    /// Byte for byte, but a terminal gets only text.
    pub fn show(&self, Ran { stdout, code }: &Ran) -> ExitCode {
        match io::stdout().is_terminal() {
            true if self.command == "diff" => out::diff(&String::from_utf8_lossy(stdout)),
            true => out::raw(text::printable(&text::decode(stdout)).as_bytes()),
            false => out::raw(stdout),
        }
        ExitCode::from(u8::try_from(*code).unwrap_or(1))
    }
}

/// Else a prompt that the user has taken back with Ctrl-C would still be typed.
fn end_with_the_caller() {
    std::thread::spawn(|| {
        let has_left = || tty::reader_has_left().then_some(());
        wait::until(Duration::MAX, Duration::from_millis(100), has_left);
        std::process::exit(1)
    });
}
