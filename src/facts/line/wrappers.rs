//! The programs that run other wrappers, and where in their arguments those are.

use itertools::Itertools;

use super::word::{Word, unescape};
use crate::text::{Names, lists};

/// What a command runs besides itself.
pub enum Runs<'a> {
    Command {
        argv: &'a [Word],
        folder: Option<Word>,
    },
    /// Python's `-m`, as in `python -m pip install`.
    Module(&'a [Word]),
    /// Words that are joined and read as code.
    Code(Language, Vec<Word>),
    /// A script for another machine or a container. Without one, it comes from stdin.
    Elsewhere(Option<String>),
    /// Code in the file that a word names, which may be `<(…)`.
    File(&'a Word),
    Stdin(Language),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Shell,
    Other,
}

struct Wrapper {
    /// Each a program, with the subcommand that runs another.
    names: &'static [&'static str],
    /// The short options that take a value, and the long ones.
    short: &'static str,
    long: Names,
    /// How many operands stand before the command, unless `--` ends them.
    operands: usize,
}

const fn wrapper(
    names: &'static [&'static str],
    short: &'static str,
    long: Names,
    operands: usize,
) -> Wrapper {
    Wrapper { names, short, long, operands }
}

/// Only what follows `--` is the command.
const UP_TO_DASHES: usize = usize::MAX;

#[rustfmt::skip]
const WRAPPERS: &[Wrapper] = &[
    wrapper(&["sudo", "doas"], "CDghpRrTtUu", "user group host prompt chdir role", 0),
    wrapper(&["env"], "aCPSu", "argv0 chdir split-string unset", 0),
    wrapper(&["timeout", "gtimeout"], "ks", "kill-after signal", 1),
    wrapper(&["xargs"], "adEIJLnPs", "arg-file delimiter max-args max-chars max-procs", 0),
    wrapper(&["parallel"], "ajnNIS", "jobs arg-file", 0),
    wrapper(&["nice"], "n", "adjustment", 0),
    wrapper(&["ionice"], "cn", "class classdata", 0),
    wrapper(&["stdbuf"], "eio", "error input output", 0),
    wrapper(&["time"], "fo", "format output", 0),
    wrapper(&["exec"], "a", "", 0),
    wrapper(&["flock"], "Ew", "conflict-exit-code timeout wait", 1),
    wrapper(&["watch"], "n", "interval", 0),
    wrapper(&["caffeinate"], "tw", "", 0),
    wrapper(&["strace", "ltrace"], "eopsPE", "", 0),
    wrapper(&["xvfb-run"], "nsfe", "", 0),
    wrapper(&["taskset", "chrt", "direnv exec"], "", "", 1),
    wrapper(&["command", "builtin", "nohup", "setsid", "busybox", "unbuffer", "noglob", "corepack", "chronic"], "", "", 0),
    // Runners, which give a program an environment.
    wrapper(&["npx", "bunx", "pnpx", "npm exec", "npm x", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "bun x"], "pcwCF",
        "package call workspace prefix dir filter cwd", 0),
    wrapper(&["uv run", "uvx", "pipx run"], "pw", "python with from spec project directory env-file extra group package", 0),
    wrapper(&["poetry run", "pipenv run", "pdm run", "hatch run", "rye run", "pixi run", "bundle exec", "asdf exec"], "Ce", "", 0),
    wrapper(&["conda run", "mamba run", "micromamba run"], "np", "name prefix cwd", 0),
    wrapper(&["rustup run"], "", "", 1),
    wrapper(&["dotenv run", "dotenvx run", "dotenv", "env-cmd"], "efv", "file env-file", 0),
    wrapper(&["aws-vault exec", "mise exec", "mise x", "op run", "doppler run", "infisical run", "chamber exec"], "", "", UP_TO_DASHES),
];

/// These run their command on another machine, or in a container.
#[rustfmt::skip]
const ELSEWHERE: &[Wrapper] = &[
    wrapper(&["ssh"], "BbcDEeFIiJLlmOopQRSWw", "", 1),
    wrapper(&["docker exec", "podman exec", "docker compose exec", "docker-compose exec"], "euwfHp", "env user workdir env-file file context", 1),
    wrapper(&["kubectl exec", "oc exec"], "nc", "namespace context container", UP_TO_DASHES),
];

/// A program's name without its folder, or the `@version` of a package.
pub fn base_name(program: &str) -> &str {
    let name = program.rsplit(std::path::is_separator).next().unwrap_or(program);
    let name = name.strip_suffix(".cmd").filter(|_| cfg!(windows)).unwrap_or(name);
    name.split_once('@').map_or(name, |(name, _)| name).trim_end_matches(".exe")
}

pub fn name(argv: &[Word]) -> &str {
    argv.first().map_or("", |word| base_name(&word.text))
}

pub fn runs(argv: &[Word]) -> Vec<Runs<'_>> {
    let arguments = argv.get(1..).unwrap_or_default();
    let found = match name(argv) {
        "find" => return find_actions(arguments),
        "sh" | "bash" | "dash" | "zsh" | "ksh" | "ash" | "mksh" | "csh" | "tcsh" => {
            shell(arguments)
        }
        "eval" => Some(Runs::Code(Language::Shell, arguments.to_vec())),
        "trap" if arguments.len() > 1 => operands(arguments).next().map(shell_code),
        "source" | "." => arguments.first().map(|file| script_file(file, Language::Shell)),
        "su" | "runuser" => command_option(arguments).or(Some(Runs::Stdin(Language::Shell))),
        "perl" | "ruby" | "node" | "php" | "fish" | "pwsh" => Some(interpreter(arguments)),
        python if python.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') == "python" => {
            Some(interpreter(arguments))
        }
        other => match find_wrapper(WRAPPERS, other, arguments) {
            Some((wrapper, rest)) => wrapped(other, wrapper, rest),
            None => find_wrapper(ELSEWHERE, other, arguments)
                .and_then(|(wrapper, rest)| elsewhere(other, wrapper, rest)),
        },
    };
    found.into_iter().collect()
}

/// With the words after its subcommand.
fn find_wrapper<'a>(
    table: &'static [Wrapper],
    program: &str,
    arguments: &'a [Word],
) -> Option<(&'static Wrapper, &'a [Word])> {
    let named = table
        .iter()
        .flat_map(|wrapper| wrapper.names.iter().map(move |name| (wrapper, name.split(' '))));
    named.into_iter().find_map(|(wrapper, mut words)| {
        words.next().filter(|first| *first == program)?;
        let after = |rest: &'a [Word], subcommand| {
            let (first, rest) = split_options(wrapper, rest)?.1.split_first()?;
            (first.text == subcommand).then_some(rest)
        };
        Some((wrapper, words.try_fold(arguments, after)?))
    })
}

/// The wrapper's options, and the command that follows them and its operands.
fn command_of<'a>(wrapper: &Wrapper, arguments: &'a [Word]) -> Option<(Flags, &'a [Word])> {
    if wrapper.operands == UP_TO_DASHES {
        return Some((
            Flags::new(),
            &arguments[arguments.iter().position(|word| word.text == "--")? + 1..],
        ));
    }
    let (options, rest) = split_options(wrapper, arguments)?;
    let command = rest.get(wrapper.operands..)?;
    Some((options, &command[usize::from(command.first().is_some_and(|word| word.text == "--"))..]))
}

fn elsewhere<'a>(program: &str, wrapper: &Wrapper, arguments: &[Word]) -> Option<Runs<'a>> {
    let words: Vec<String> =
        command_of(wrapper, arguments)?.1.iter().map(|word| word.text.clone()).collect();
    let script = if program == "ssh" { words.join(" ") } else { crate::text::shell_line(&words) };
    Some(Runs::Elsewhere(Some(script).filter(|script| !script.is_empty())))
}

/// Whether no argument of the program can make it run a command, or show or change a file.
pub fn takes_only_text(name: &str) -> bool {
    const NAMES: [&str; 17] = [
        "echo", "printf", "true", "false", ":", "test", "[", "sleep", "exit", "return", "export",
        "local", "unset", "read", "seq", "basename", "dirname",
    ];
    NAMES.contains(&name)
}

/// Why this command, or those after it, may get other words than the line shows.
pub fn hides_words(argv: &[Word]) -> Option<&'static str> {
    match name(argv) {
        "xargs" | "parallel" => Some("takes its arguments from its input"),
        "find" if !find_actions(argv).is_empty() => {
            Some("runs a command on the files that it finds")
        }
        "git" if argv.iter().any(|word| word.text.starts_with("alias.")) => {
            Some("is given an alias")
        }
        "alias" | "shopt" | "setopt" if argv.len() > 1 => {
            Some("changes how the words after it are read")
        }
        _ => None,
    }
}

/// What `echo` or `printf` prints, near enough to read it as a script.
pub fn printed(argv: &[Word]) -> Option<String> {
    let is_option = |text: &&str| lists("-- -n -e -E -ne -en -nE -En", text);
    let mut words = argv.iter().skip(1).map(|word| word.text.as_str()).skip_while(is_option);
    match name(argv) {
        "echo" => Some(unescape(&words.join(" "))),
        "printf" => {
            let format = unescape(words.next()?).replace("%b", "%s");
            let mut values = words.peekable();
            let mut text = String::new();
            loop {
                for (index, fixed) in format.split("%s").enumerate() {
                    text.extend(values.next_if(|_| index > 0));
                    text.push_str(fixed);
                }
                if values.peek().is_none()
                    || !format.contains("%s")
                    || text.len() > super::limits::MAX_WORD_BYTES
                {
                    return Some(text);
                }
            }
        }
        _ => None,
    }
}

pub fn operands(arguments: &[Word]) -> impl Iterator<Item = &Word> {
    arguments.iter().filter(|word| !word.text.starts_with('-'))
}

fn shell_code<'a>(code: &Word) -> Runs<'a> {
    Runs::Code(Language::Shell, vec![code.clone()])
}

fn script_file(file: &Word, language: Language) -> Runs<'_> {
    match file.text.as_str() {
        "-" | "/dev/stdin" | "/dev/fd/0" => Runs::Stdin(language),
        _ => Runs::File(file),
    }
}

fn shell(mut arguments: &[Word]) -> Option<Runs<'_>> {
    let mut flags = String::new();
    while let [option, rest @ ..] = arguments
        && option.text.starts_with(['-', '+'])
    {
        let option = option.text.as_str();
        let is_long = option.starts_with("--");
        if !is_long {
            flags.push_str(option);
        }
        let takes_value = if is_long {
            matches!(option, "--rcfile" | "--init-file")
        } else {
            option.ends_with(['o', 'O'])
        };
        arguments = rest.get(usize::from(takes_value)..)?;
    }
    match arguments.first() {
        code if flags.contains('c') => code.map(shell_code),
        Some(file) if !flags.contains('s') => Some(script_file(file, Language::Shell)),
        _ => Some(Runs::Stdin(Language::Shell)),
    }
}

fn interpreter(arguments: &[Word]) -> Runs<'_> {
    let first = arguments.iter().position(|word| word.text == "-" || !word.text.starts_with('-'));
    match first {
        Some(at) if at > 0 && arguments[at - 1].text == "-m" => Runs::Module(&arguments[at..]),
        Some(at) if at > 0 && matches!(arguments[at - 1].text.as_str(), "-c" | "-e") => {
            Runs::Code(Language::Other, vec![arguments[at].clone()])
        }
        Some(at) => script_file(&arguments[at], Language::Other),
        None if arguments.iter().any(|word| word.text.starts_with("-m")) => {
            Runs::Code(Language::Other, Vec::new())
        }
        None => Runs::Stdin(Language::Other),
    }
}

/// The script after `-c`, as `su` and `flock` take it.
fn command_option<'a>(arguments: &[Word]) -> Option<Runs<'a>> {
    let at = arguments
        .iter()
        .position(|word| matches!(word.text.as_str(), "-c" | "-lc" | "--command"))?;
    arguments.get(at + 1).map(shell_code)
}

fn find_actions(arguments: &[Word]) -> Vec<Runs<'_>> {
    arguments
        .split(|word| matches!(word.text.as_str(), ";" | "+"))
        .filter_map(|part| {
            let is_action =
                |word: &Word| matches!(word.text.as_str(), "-exec" | "-execdir" | "-ok" | "-okdir");
            let at = part.iter().position(is_action)?;
            Some(Runs::Command { argv: &part[at + 1..], folder: None })
        })
        .collect()
}

fn wrapped<'a>(program: &str, wrapper: &Wrapper, arguments: &'a [Word]) -> Option<Runs<'a>> {
    let (options, mut argv) = command_of(wrapper, arguments)?;
    let option = |names: &[&str]| options.iter().find(|(name, _)| names.contains(&name.as_str()));
    let value = |names: &[&str]| option(names).and_then(|(_, value)| value.clone());

    while let [assignment, rest @ ..] = argv
        && matches!(program, "env" | "sudo")
        && assignment.text.contains('=')
    {
        argv = rest;
    }
    let folder = match program {
        "env" => value(&["C", "chdir"]),
        "sudo" => value(&["D", "chdir"]),
        "uv" | "conda" => value(&["directory", "cwd"]),
        _ => None,
    };
    match (program, value(&["S", "split-string"])) {
        ("command", _) if option(&["v", "V"]).is_some() => None,
        ("npx" | "npm", _) if option(&["c", "call"]).is_some() => {
            value(&["c", "call"]).as_ref().map(shell_code)
        }
        ("parallel", _) => Some(Runs::Code(
            Language::Shell,
            argv.iter().filter(|word| word.text != ":::").cloned().collect(),
        )),
        ("env", Some(start)) => Some(Runs::Code(Language::Shell, [&[start], argv].concat())),
        ("watch", _) if option(&["x", "exec"]).is_none() => {
            Some(Runs::Code(Language::Shell, argv.to_vec()))
        }
        ("flock", _) if argv.first()?.text.starts_with('-') => command_option(argv),
        ("sudo", _) if argv.is_empty() && option(&["s", "i", "shell", "login"]).is_some() => {
            Some(Runs::Stdin(Language::Shell))
        }
        _ => Some(Runs::Command { argv, folder }),
    }
}

type Flags = Vec<(String, Option<Word>)>;

/// Reads a wrapper's options as `getopt` would, up to the first operand.
fn split_options<'a>(wrapper: &Wrapper, mut arguments: &'a [Word]) -> Option<(Flags, &'a [Word])> {
    let mut options = Flags::new();
    while let [word, rest @ ..] = arguments
        && let Some(text) = word.text.strip_prefix('-')
    {
        arguments = rest;
        let (name, attached) = match text.strip_prefix('-') {
            Some("") => break,
            Some(long) => match long.split_once('=') {
                Some(pair) => pair,
                None if lists(wrapper.long, long) => (long, ""),
                None => {
                    options.push((long.to_owned(), None));
                    continue;
                }
            },
            None => {
                let flags = text.find(|c| wrapper.short.contains(c)).unwrap_or(text.len());
                options.extend(text[..flags].chars().map(|flag| (flag.to_string(), None)));
                let Some(pair) = text[flags..].split_at_checked(1) else { continue };
                pair
            }
        };
        let value = if attached.is_empty() && !text.ends_with('=') {
            let (value, rest) = arguments.split_first()?;
            arguments = rest;
            value.clone()
        } else {
            word.ending(attached)
        };
        options.push((name.to_owned(), Some(value)));
    }
    Some((options, arguments))
}
