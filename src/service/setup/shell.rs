//! The line in a shell's startup file by which a typed `claude` starts under the relay.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;

use super::connections::connected_agents_at;
use crate::agents;
use crate::config::Env;
use crate::connect::edits::{Edit, read_text};
use crate::connect::formats::{Edited, Flaw, Leftovers, splice, split_bom};
use crate::connect::{Entry, Receipt, Setup, Site};
use crate::os::{child, spawn};
use crate::problem::Problem;
use crate::text::shell_word;

/// The hidden command that the line calls, with `posix` or `fish`.
pub const COMMAND: &str = "shell-functions";
const NAME: &str = "shell";
const MARK: &str = "# tenter connect --shell";

/// For `connect`, and else for `disconnect`.
pub fn site<'a>(env: &'a Env, binary: &'a Path, connects: bool) -> Site<'a> {
    let setup: &dyn Setup = if connects { &OwnShell } else { &AllShells };
    let (program, title, installed) = ("", "Your shell", OnceCell::new());
    Site { env, name: NAME, program, title, setup, binary, project: None, installed }
}

struct OwnShell;
struct AllShells;

impl Setup for OwnShell {
    fn entries(&self, site: &Site) -> Result<Vec<Entry>> {
        Ok(vec![entry(startup_file(site.env)?)])
    }
}

impl Setup for AllShells {
    fn entries(&self, site: &Site) -> Result<Vec<Entry>> {
        let receipts = Receipt::all(site.env).into_iter().filter(|receipt| receipt.agent == NAME);
        let own = startup_file(site.env).ok().filter(|file| read_text(file).contains(MARK));
        let files: BTreeSet<_> = receipts.map(|receipt| receipt.file).chain(own).collect();
        Ok(files.into_iter().map(entry).collect())
    }
}

fn entry(file: PathBuf) -> Entry {
    let is_fish = file.extension().is_some_and(|extension| extension == "fish");
    Entry::new(file, StartupLine { is_fish })
}

fn startup_file(env: &Env) -> Result<PathBuf> {
    let (shell, home) = (PathBuf::from(env.var_os("SHELL").unwrap_or_default()), env.home()?);
    Ok(match shell.file_name().and_then(|name| name.to_str()).filter(|_| cfg!(unix)) {
        // A Mac's terminals start login shells, which read the first of these and no `.bashrc`.
        Some("bash") if cfg!(target_os = "macos") => {
            let all = [".bash_profile", ".bash_login", ".profile"].map(|name| home.join(name));
            all.iter().find(|file| file.exists()).unwrap_or(&all[0]).clone()
        }
        Some("bash") => home.join(".bashrc"),
        // Only zsh knows a `ZDOTDIR` that `.zshenv` sets and does not export.
        Some("zsh") => {
            let mut zsh = Command::new(&shell);
            zsh.args(["-c", r#"print; print -r -- "$ZDOTDIR""#]).stdin(Stdio::null());
            let printed = child::output(&mut zsh, Duration::from_secs(10)).map(|it| it.stdout);
            home.join(printed.unwrap_or_default().lines().last().unwrap_or("")).join(".zshrc")
        }
        Some("fish") => env.config_home()?.join("fish/conf.d/tenter.fish"),
        _ => anyhow::bail!(Problem::new(
            format!("SHELL is {:?}, and not bash, zsh or fish", shell.to_string_lossy()),
            "start agents with `tenter run AGENT`",
        )),
    })
}

struct StartupLine {
    is_fish: bool,
}

fn is_ours(line: &str) -> bool {
    line.trim_end().ends_with(MARK) && !line.trim_start().starts_with('#')
}

impl Edit for StartupLine {
    /// At the top, where no `return` comes before it, and the user's own functions replace ours.
    fn add(&self, text: &str, site: &Site, _: &mut Leftovers) -> Edited {
        let tenter = quoted(site.binary, self.is_fish);
        let line = if self.is_fish {
            format!("if test -x {tenter}; {tenter} {COMMAND} fish | source; end  {MARK}\n")
        } else {
            format!("if [ -x {tenter} ]; then eval \"$({tenter} {COMMAND} posix)\"; fi  {MARK}\n")
        };
        let (bom, rest) = split_bom(text);
        let lines = || rest.split_inclusive('\n');
        if lines().any(is_ours) {
            let renewed = lines().map(|old| if is_ours(old) { &line } else { old });
            return Ok([bom].into_iter().chain(renewed).collect());
        }
        // An editor looks at the first line to know the language.
        let is_heading = |first: &&str| first.starts_with('#') && first.ends_with('\n');
        let at = bom.len() + lines().next().filter(is_heading).map_or(0, str::len);
        Ok(splice(text, at..at, &line))
    }

    fn remove(&self, text: &str, _: &Site, _: &Leftovers) -> Edited {
        let (bom, rest) = split_bom(text);
        let others = rest.split_inclusive('\n').filter(|line| !is_ours(line));
        Ok([bom].into_iter().chain(others).collect())
    }

    fn takes_any_bytes(&self) -> bool {
        true
    }

    fn binary(&self, text: &str, site: &Site) -> Result<Option<PathBuf>, Flaw> {
        Ok(text.lines().any(is_ours).then(|| site.binary.to_owned()))
    }
}

fn quoted(path: &Path, is_fish: bool) -> String {
    let path = path.to_string_lossy();
    // Between fish's single quotes a backslash still escapes.
    shell_word(&if is_fish { path.replace('\\', r"\\") } else { path.into_owned() })
}

/// A function for each connected agent. It leaves one of the user's alone, and starts the agent
/// itself once Tenter is gone.
pub fn functions(env: &Env, is_fish: bool) -> Result<String> {
    let tenter = quoted(&env.binary()?, is_fish);
    let in_projects = Receipt::all(env).into_iter().filter_map(|it| agents::find(&it.agent).ok());
    let connected = connected_agents_at(env, None)?.into_iter().chain(in_projects);
    let names: BTreeSet<_> = connected.map(|agent| (agent.program, agent.name)).collect();
    let function = |(program, agent): (&str, &str)| {
        let relayed = format!("{tenter} run --typed {agent}");
        if is_fish {
            return format!(
                "if status is-interactive; and not functions -q {program}\n\
                 function {program}\n\
                 if test -x {tenter}; {relayed} $argv; else; command {program} $argv; end\n\
                 end\nend\n"
            );
        }
        // With `function` before it, an alias of that name is not expanded.
        format!(
            "case $- in *i*) typeset -f {program} >/dev/null || function {program} {{\n\
             if [ -x {tenter} ]; then {relayed} \"$@\"; else command {program} \"$@\"; fi\n\
             }} ;; esac\n"
        )
    };
    let programs = names.iter().map(|(program, _)| program).join(" ");
    let for_zsh = ZSH_JOBS.replace("@PROGRAMS@", &programs).replace("@TENTER@", &tenter);
    let for_zsh = format!("[ -z \"${{ZSH_VERSION-}}\" ] || eval {}\n", shell_word(&for_zsh));
    Ok(names.into_iter().map(function).chain((!is_fish).then_some(for_zsh)).collect())
}

/// zsh loses the name and the exit code of a function that is suspended. So for a line that starts
/// with an agent, it runs Tenter under the agent's name in place of the function.
const ZSH_JOBS: &str = r"_tenter_preexec() {
  emulate -L zsh
  local name=${3%% *} programs=(@PROGRAMS@)
  (( $programs[(Ie)$name] )) && [[ -x @TENTER@ && $functions[$name] == *' run --typed '* ]] ||
    return 0
  typeset -g _tenter_typed=$name
  disable -f $name && hash $name=@TENTER@
}
_tenter_precmd() {
  emulate -L zsh
  [[ -n $_tenter_typed ]] || return 0
  { unhash $_tenter_typed; enable -f $_tenter_typed; } 2>/dev/null
  _tenter_typed=
}
autoload -Uz add-zsh-hook
add-zsh-hook preexec _tenter_preexec
add-zsh-hook precmd _tenter_precmd";

/// If zsh has started this process under an agent's name, the command to take its place.
pub fn typed_command(mut words: impl Iterator<Item = OsString>) -> Option<Command> {
    let name = words.next()?;
    let agent = agents::ALL.iter().find(|agent| name == agent.program)?;
    let mut command = spawn::own_command(std::env::current_exe().ok()).ok()?;
    command.args(["run", "--typed", agent.name]).args(words);
    Some(command)
}
