//! Turns a script file into a command line.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Layout;
use super::launcher::Language;
use super::options::Format;
use super::script::Script;
use super::windows_programs;
use crate::config::Env;
use crate::os::scratch::Scratch;
use crate::os::{files, paths, spawn};
use crate::problem::Problem;
use crate::text;

/// These read CRLF and a UTF-8 BOM by themselves.
const TOLERANT: [&str; 6] = ["python", "pwsh", "node", "bun", "deno", "ruby"];

/// A script that is ready to start.
#[derive(Debug)]
pub struct Program<'a> {
    /// Empty for a file that is executed directly.
    interpreter: Vec<OsString>,
    /// It is started through a launcher, which takes `$4` from a variable.
    pub sets_fourth: bool,
    language: Option<Language>,
    path: &'a Path,
    needs_cleaning: bool,
    /// The code of a project's shell script, if the shell would read it bit by bit while an agent
    /// adds to it.
    code: Option<Vec<u8>>,
    is_launched: bool,
}

impl<'a> Program<'a> {
    /// Fails with the reason why the script cannot start.
    pub fn inspect(env: &Env, script: &'a Script) -> Result<Self, Problem> {
        let path = &script.path;
        let unreadable = |error: &String| {
            let hint = "make it a readable file, or remove it";
            Problem::new(format!("it cannot be read: {error}"), hint)
        };
        let head = script.head().map_err(unreadable)?;
        let source = text::decode_script(head);
        let by_extension: &[&str] = match script.extension().as_str() {
            "sh" => &["/bin/sh"],
            "py" => &["python3"],
            "bat" | "cmd" if cfg!(windows) => &["cmd", "/d", "/v:off", "/c"],
            "ps1" if cfg!(windows) => {
                &["pwsh", "-NoProfile", "-ExecutionPolicy", "Bypass", "-File"]
            }
            "ps1" => &["pwsh", "-NoProfile", "-File"],
            "js" | "mjs" => &["node"],
            _ => &[],
        };
        if by_extension.is_empty()
            && path.metadata().is_ok_and(|meta| files::mode(&meta) & 0o111 == 0)
        {
            let hint = format!("run `chmod +x {}`", text::shell_word(&text::path_line(path, 400)));
            return Err(Problem::new("it is not executable", hint));
        }
        // On Windows these two cannot be started in any other way.
        let is_fixed = cfg!(windows) && (script.is_batch_file() || script.extension() == "ps1");
        let words = shebang(&source).filter(|_| !is_fixed).unwrap_or_else(|| by_extension.to_vec());
        let mut interpreter: Vec<OsString> = words.iter().map(OsString::from).collect();
        if let Some(name) = interpreter.first_mut() {
            *name = find(env, words[0], &script.workdir)?.into();
        }
        let uses = |family: &str| {
            words
                .iter()
                .any(|word| word.rsplit('/').next().is_some_and(|name| name.starts_with(family)))
        };
        let needs_cleaning = match text::bom_length(head) {
            _ if words.is_empty() || uses("pwsh") => false,
            bom if script.is_batch_file() => bom > 0,
            // UTF-16.
            2 => true,
            // Node takes a BOM or a shebang, but not one behind the other.
            3 if source.starts_with("#!") && !uses("python") => true,
            bom => !TOLERANT.into_iter().any(uses) && (bom > 0 || source.contains("\r\n")),
        };
        let (language, options) = (Language::of(&words), script.options());
        let has_fourth = options.format == Format::Tenter && !options.hides_payload;
        let can_launch =
            cfg!(unix) && language.is_some_and(|language| language.can_launch(&source));
        let is_exposed =
            can_launch && language == Some(Language::Shell) && script.layout != Layout::User;
        // Bash reads all of a file that it sources, and tells that file's name, as zsh does.
        let needs_copy =
            is_exposed && !uses("bash") && !uses("zsh") && !source.contains("BASH_SOURCE");
        Ok(Self {
            interpreter,
            sets_fourth: can_launch && has_fourth,
            is_launched: (can_launch && has_fourth) || is_exposed,
            code: needs_copy
                .then(|| script.content())
                .transpose()
                .map_err(|error| unreadable(&error.to_string()))?,
            language,
            path,
            needs_cleaning,
        })
    }

    /// The command, and the copy that must live as long as it runs.
    pub fn command(&self) -> io::Result<(Command, Option<Scratch>)> {
        let Some((program, arguments)) = self.interpreter.split_first() else {
            return Ok((Command::new(self.path), None));
        };
        let mut command = Command::new(program);
        let is_shell = self.language == Some(Language::Shell);
        let copy = (self.needs_cleaning || self.code.is_some())
            .then(|| self.copy(is_shell))
            .transpose()?;
        let source = copy.as_ref().map_or(self.path, Scratch::path);
        match self.language.filter(|_| self.is_launched || (is_shell && copy.is_some())) {
            Some(language) => {
                // After one of these, the launcher would be taken for a file's name.
                command.args(arguments.iter().filter(|word| *word != "-" && *word != "--"));
                language.launch(&mut command, source, self.sets_fourth);
            }
            None => _ = command.args(arguments),
        }
        // A shell keeps `$0`, by which scripts find their helpers.
        self.add_script(&mut command, if is_shell { self.path } else { source });
        Ok((command, copy))
    }

    fn copy(&self, is_shell: bool) -> io::Result<Scratch> {
        let mut copy = if is_shell { Scratch::new()? } else { Scratch::named_like(self.path)? };
        let line_end = if runs_in_cmd(self.path) { "\r\n" } else { "\n" };
        let mut code = self.code.clone().map_or_else(|| std::fs::read(self.path), Ok)?;
        if self.needs_cleaning {
            code = text::decode_script(&code).replace("\r\n", line_end).into_bytes();
        }
        copy.write_all(&code)?;
        Ok(copy)
    }

    fn add_script(&self, command: &mut Command, path: &Path) {
        if runs_in_cmd(self.path) {
            // `cmd` expands a line once, so a `%` in the path stays. With `call` or a leading quote
            // it would not.
            command.env("TENTER_SCRIPT", path.to_string_lossy().replace('/', "\\"));
            spawn::add_verbatim(command, r#"@"%TENTER_SCRIPT%""#);
        } else if cfg!(windows) {
            spawn::add_quoted(command, &paths::text(path));
        } else {
            command.arg(path);
        }
    }
}

fn runs_in_cmd(path: &Path) -> bool {
    cfg!(windows) && windows_programs::is_batch_file(path)
}

/// The interpreter that a script in `workdir` has named.
fn find(env: &Env, named: &str, workdir: &Path) -> Result<PathBuf, Problem> {
    let path = Path::new(named);
    let found = match path.components().count() {
        count if cfg!(windows) && (count == 1 || named.starts_with('/')) => {
            windows_programs::find(env, named)
        }
        1 => env.which(path),
        _ => env.which(workdir.join(path)),
    };
    if let Some(batch) = found.as_deref().filter(|found| runs_in_cmd(found)) {
        let cause = format!(
            "its interpreter {} is a batch file, which would run parts of the call",
            batch.display()
        );
        return Err(Problem::new(cause, "name the `.exe` behind it in the first line"));
    }
    let is_gits = cfg!(windows) && ["sh", "bash"].iter().any(|shell| path.ends_with(shell));
    let hint = if is_gits {
        "install Git for Windows, which has it"
    } else {
        "install it, or change the first line"
    };
    found.ok_or_else(|| {
        let cause = format!("its interpreter {} is not installed", text::one_line(named, 200));
        Problem::new(cause, hint)
    })
}

pub fn shebang(source: &str) -> Option<Vec<&str>> {
    let line = source.lines().next()?.strip_prefix("#!")?.trim();
    let (program, rest) =
        line.split_once([' ', '\t']).map_or((line, ""), |(first, rest)| (first, rest.trim()));
    let is_env = program.ends_with("/env");
    let plain = rest.strip_prefix("-S").filter(|_| is_env).unwrap_or(rest).trim();
    let words: Vec<&str> = plain.split_whitespace().collect();
    Some(match words.first() {
        _ if program.is_empty() => return None,
        None => vec![program],
        // Doing `env`'s search here saves a process, and lets a missing interpreter be named.
        Some(first)
            if is_env
                && !first.starts_with('-')
                && !plain.contains(['=', '"', '\'', '$', '\\']) =>
        {
            words
        }
        Some(_) if is_env => vec![program, rest],
        Some(_) => std::iter::once(program).chain(words).collect(),
    })
}
