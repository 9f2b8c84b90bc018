//! Finds the line at which a script or a helper would fail, or quietly do nothing, without running
//! it.

use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use itertools::Itertools;

use super::interpreter::shebang;
use crate::config::Env;
use crate::facts::line;
use crate::os::child::{self, Printed};
use crate::os::files;
use crate::os::process::POSIX_SHELLS;
use crate::problem::Problem;
use crate::text;

const TIMEOUT: Duration = Duration::from_mins(1);
const MAX_BYTES: u64 = 4 << 20;
const COMPILE: &str = "import sys
try: compile(sys.stdin.buffer.read(), 'script', 'exec')
except SyntaxError as error: sys.exit(f'script: {error.lineno}: {error.msg}')";

/// A script is cleaned before it runs. A helper is read by the script itself, as it is.
pub fn problems(env: &Env, path: &Path, is_helper: bool) -> Vec<Problem> {
    // What cannot be read is named where it is opened, and a huge file is data.
    let Some(bytes) =
        files::read_regular(path, MAX_BYTES).ok().filter(|bytes| (bytes.len() as u64) < MAX_BYTES)
    else {
        return Vec::new();
    };
    let source = text::decode_script(&bytes);
    let named = shebang(&source).and_then(|words| words.first()?.rsplit('/').next());
    let language =
        named.unwrap_or(match path.extension().and_then(|extension| extension.to_str()) {
            // It may be for a script of either shell.
            Some("sh" | "bash") if is_helper => "bash",
            Some("sh") => "sh",
            Some("py") => "python3",
            Some("js" | "mjs") => "node",
            _ => "",
        });
    let clean = source.replace("\r\n", "\n");
    if language.starts_with("python") {
        return check(env, language, &["-I", "-c", COMPILE], &clean).into_iter().collect();
    }
    if language == "node" {
        let as_kind = |kind| check(env, "node", &["--check", "--input-type", kind], &clean);
        return as_kind("commonjs").and_then(|_| as_kind("module")).into_iter().collect();
    }
    if !text::lists(POSIX_SHELLS, language) {
        return Vec::new();
    }
    let mut problems = Vec::new();
    if is_helper && clean.as_bytes() != bytes {
        let mut lines = source.lines().zip(source.split('\n'));
        let line = lines.position(|(bare, whole)| bare != whole).unwrap_or(0) + 1;
        if source != clean || text::bom_length(&bytes) > 0 {
            let cause = format!(
                "line {line}: it has CRLF line ends or a byte order mark, which a shell reads as \
                 part of a word"
            );
            problems.push(Problem::new(
                cause,
                "save it as UTF-8 with LF line ends and no byte order mark",
            ));
        }
    }
    for found in line::pitfalls(&clean, matches!(language, "sh" | "dash" | "ash")) {
        problems.push(Problem::new(format!("line {}: {}", found.line, found.cause), found.hint));
    }
    // Patterns that a script switches on for itself would not parse before it runs.
    let arguments: &[&str] = if language == "bash" { &["-O", "extglob", "-n"] } else { &["-n"] };
    problems.extend(check(env, language, arguments, &clean));
    problems
}

/// The program is the system's own and the text comes on stdin, so nothing of the project's runs.
fn check(env: &Env, program: &str, arguments: &[&str], source: &str) -> Option<Problem> {
    let mut input = tempfile::tempfile().ok()?;
    input.write_all(source.as_bytes()).and_then(|()| std::io::Seek::rewind(&mut input)).ok()?;
    let mut command = Command::new(if cfg!(windows) {
        super::windows_programs::find(env, program)
    } else {
        env.which(program)
    }?);
    let Printed { stderr: said, succeeded, .. } =
        child::output(command.args(arguments).stdin(input), TIMEOUT)?;
    // Each starts with the input's name and the line's number. One that does not is about the
    // program itself.
    let first = said.lines().next().filter(|_| !succeeded)?;
    let number = |part: &&str| part.trim().trim_start_matches("line ").parse::<usize>().is_ok();
    let mut parts = first.split(':').skip_while(|part| !number(part));
    let line = parts.next()?.trim().trim_start_matches("line ");
    let rest = parts.join(":");
    let cause = said.lines().find(|line| line.starts_with("SyntaxError")).unwrap_or(&rest);
    let cause = format!("line {line}: {program} cannot read it: {}", text::one_line(cause, 200));
    Some(Problem::new(cause, "correct that line"))
}
