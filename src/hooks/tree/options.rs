//! The options in a script's first lines, such as `# tenter: timeout=600 lock=tests`.

use std::time::Duration;

use crate::config::parse_duration;
use crate::event::{self, Mode};
use crate::facts::filter::{self, Filters, Pattern};
use crate::hooks::claude::{ClaudeEvent, Matcher};
use crate::problem::Problem;
use crate::text::{self, Names};

const LINES: usize = 10;
const KNOWN: Names = "timeout match runs code-from reads writes deletes loses adds removes \
    only-reads has-secret except except-runs payload lock mode needs format matcher onFailure";
const GATE_TIMEOUT: Duration = Duration::from_secs(30);
const ASYNC_TIMEOUT: Duration = Duration::from_mins(10);
/// Longer limits would overflow the clock's arithmetic, and mean "none" anyway.
const LONGEST: Duration = Duration::from_hours(24 * 365);

#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub enum Format {
    #[default]
    Tenter,
    /// With the event that it is for, where that is not its folder's usual one.
    Claude(Option<ClaudeEvent>),
}

#[derive(Debug, Default, Clone)]
#[expect(clippy::struct_excessive_bools, reason = "each is an option of its own")]
pub struct Options {
    timeout: Option<Duration>,
    pub patterns: Vec<Pattern>,
    pub filters: Filters,
    /// `payload=stdin`.
    pub hides_payload: bool,
    pub matchers: Vec<Matcher>,
    pub lock: Option<String>,
    pub format: Format,
    /// `onFailure=block`.
    pub fails_closed: bool,
    /// `mode=warn`.
    pub on_trial: bool,
    /// `mode=final`.
    pub is_final: bool,
    /// `needs=trust`.
    pub needs_trust: bool,
    /// Those that were read, as `name=value`.
    pub written: Vec<String>,
    /// What could not be read. Such an option is passed over.
    pub mistakes: Vec<Problem>,
}

impl Options {
    pub fn parse(source: &str) -> Self {
        let mut options = Self::default();
        let mut last = LINES;
        for (line, number) in source.lines().zip(1..) {
            let Some(words) = option_words(line) else { continue };
            if number > last {
                if KNOWN.split(' ').any(|name| words.starts_with(name)) {
                    let cause = format!("the options on line {number} are not read");
                    options.mistakes.push(Problem::new(
                        cause,
                        format!("move them into the first {LINES} lines"),
                    ));
                }
                continue;
            }
            // A long list may go on, line after line.
            last = last.max(number + 1);
            for (name, value) in pairs(words) {
                match options.set(&name, &value) {
                    Ok(()) => options.written.push(if value.is_empty() {
                        name
                    } else {
                        format!("{name}={value}")
                    }),
                    Err(problem) => options.mistakes.push(problem.about(format!("line {number}"))),
                }
            }
        }
        options
    }

    pub fn time_limit(&self, mode: Mode) -> Duration {
        self.timeout.unwrap_or(if mode == Mode::Sync { GATE_TIMEOUT } else { ASYNC_TIMEOUT })
    }

    fn set(&mut self, name: &str, value: &str) -> Result<(), Problem> {
        let wrong = |why: &str, example: &str| {
            let cause = format!("{name}={} {why}", text::one_line(value, 60));
            let like = format!("{name}={example}");
            Problem::new(cause, format!("write it like `{}`", like.trim_end_matches('=')))
        };
        match name {
            "timeout" => {
                let limit = parse_duration(value).ok().filter(|limit| !limit.is_zero());
                let limit =
                    limit.ok_or_else(|| wrong("is not a number of seconds above 0", "60"))?;
                self.timeout = Some(limit.min(LONGEST));
            }
            "match" => self.patterns.extend(
                Pattern::parse_list(value)
                    .map_err(|why| wrong(&format!("is ignored: {why}"), "*.rs,docs/"))?,
            ),
            "matcher" => self.matchers.push(
                Matcher::parse(value)
                    .map_err(|why| wrong(&format!("is ignored: {why}"), "Edit|Write"))?,
            ),
            _ if text::lists(filter::NAMES, name) => {
                let example = match name {
                    "runs" | "code-from" | "except-runs" => "\"git push,npm\"",
                    "adds" | "removes" => "'TODO|FIXME'",
                    "only-reads" | "has-secret" => "",
                    _ => "*.pem,docs/",
                };
                self.filters
                    .add(name, value)
                    .map_err(|why| wrong(&format!("is ignored: {why}"), example))?;
            }
            "payload" if value.eq_ignore_ascii_case("stdin") => self.hides_payload = true,
            "payload" => return Err(wrong("is not known", "stdin")),
            "lock" if value.is_empty() => return Err(wrong("does not name a lock", "tests")),
            "lock" => self.lock = Some(value.to_owned()),
            "mode" if value.eq_ignore_ascii_case("warn") => self.on_trial = true,
            "mode" if value.eq_ignore_ascii_case("final") => self.is_final = true,
            "mode" => return Err(wrong("is not a mode", "warn` or `mode=final")),
            "needs" if value.eq_ignore_ascii_case("trust") => self.needs_trust = true,
            "needs" => return Err(wrong("is not known", "trust")),
            "onfailure" if value.eq_ignore_ascii_case("block") => self.fails_closed = true,
            "onfailure" => return Err(wrong("is not known", "block")),
            "format" => {
                self.format =
                    parse_format(value).ok_or_else(|| wrong("is not a format", "claude"))?;
            }
            _ => {
                let hint = match text::closest(name, KNOWN.split(' ')) {
                    _ if value.is_empty()
                        && self.written.last().is_some_and(|last| last.starts_with("runs=")) =>
                    {
                        "quote a value that has a blank".to_owned()
                    }
                    Some(meant) => format!("did you mean `{meant}`?"),
                    None => format!("the options are {}", KNOWN.replace(' ', ", ")),
                };
                return Err(Problem::new(
                    format!("unknown option `{}`", text::one_line(name, 40)),
                    hint,
                ));
            }
        }
        Ok(())
    }

    /// The mistakes in them, and the options that make no sense for a script of this event and
    /// mode.
    pub fn problems(&self, event: &str, mode: Mode) -> Vec<Problem> {
        let mut problems = self.mistakes.clone();
        let mut add = |cause: &str, hint: &str| problems.push(Problem::new(cause, hint));
        let (filters, info) = (&self.filters, event::info(event));
        let lacks = |fields: &[&str]| {
            info.is_some_and(|info| !fields.iter().any(|it| info.fields.contains(it)))
        };
        if !self.patterns.is_empty() && lacks(&["tool", "paths"]) {
            add(
                &format!("{event} has no tool or paths to `match`, so it never runs"),
                "remove the option",
            );
        }
        if filters.needs_a_tool() && lacks(&["tool"]) {
            add(
                &format!("{event} has no tool to filter, so it never runs"),
                "move it to `tool_use`, or use `match`",
            );
        }
        if !filters.loses.is_empty() && event == "tool_result" {
            add(
                "`loses` is known only before a call, so it never matches",
                "move it to `tool_use`",
            );
        }
        if filters.has_secret && lacks(&["prompt", "output"]) {
            add(
                &format!("{event} has no prompt or output for `has-secret`"),
                "move it to `user_message` or `tool_result`",
            );
        }
        if !filters.except.is_empty() && !filters.takes_files() {
            add(
                "`except` narrows a filter for files, and this script has no such filter",
                "add such a filter, or remove `except`",
            );
        }
        for why in filters.expressions().filter_map(|expression| expression.compiled().err()) {
            add(why, "put a `\\` before each special character that is meant as text");
        }
        if self.on_trial && mode != Mode::Sync {
            add(
                "only a gate can be on trial with `mode=warn`",
                "remove it, or start the name with `sync-`",
            );
        }
        if self.is_final && mode != Mode::Sync {
            add("only a gate can be final", "remove `mode=final`, or start the name with `sync-`");
        }
        match self.format {
            Format::Tenter if !self.matchers.is_empty() => {
                add("`matcher` is ignored without `format=claude`", "add that, or use `match`");
            }
            Format::Claude(named)
                if mode != Mode::All && ClaudeEvent::in_folder(event, named).is_none() =>
            {
                let hint = format!(
                    "move it to `{}`",
                    named.unwrap_or(ClaudeEvent::PreToolUse).folders()[0]
                );
                let hint =
                    if named.is_some() { &hint } else { "see the events in docs/migrating.md" };
                add(
                    "that event of Claude Code does not belong to this folder, so the script never \
                     runs",
                    hint,
                );
            }
            _ => {}
        }
        problems
    }
}

fn parse_format(value: &str) -> Option<Format> {
    let (name, event) =
        value.split_once(':').map_or((value, None), |(name, event)| (name, Some(event)));
    let event = event.map(str::parse).transpose().ok()?;
    name.eq_ignore_ascii_case("claude").then_some(Format::Claude(event))
}

/// The text of a line that is a comment, in the languages that scripts are written in.
pub fn comment(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let remark = line
        .trim_start_matches('@')
        .split_at_checked(4)
        .filter(|(rem, _)| rem.eq_ignore_ascii_case("rem "));
    remark
        .map(|(_, text)| text)
        .or_else(|| ["#", "//", "--", "::"].iter().find_map(|mark| line.strip_prefix(mark)))
}

/// What follows `tenter:` in a comment.
fn option_words(line: &str) -> Option<&str> {
    let comment = comment(line).or_else(|| line.trim_start().strip_prefix(';'))?;
    let (word, rest) = comment.trim_start_matches(['#', '/']).split_once(':')?;
    word.trim().eq_ignore_ascii_case("tenter").then(|| rest.trim())
}

/// Names and values, as people space, part and quote them: `timeout = 5, match="my docs/", *.md`.
fn pairs(mut rest: &str) -> Vec<(String, String)> {
    let is_gap = |c: char| c.is_whitespace() || c == ',' || c == ';';
    let mut pairs = Vec::new();
    loop {
        rest = rest.trim_start_matches(is_gap);
        if rest.is_empty() || rest.starts_with('#') {
            return pairs;
        }
        let (name, after) =
            rest.split_at(rest.find(|c| is_gap(c) || c == '=').unwrap_or(rest.len()));
        let mut value = String::new();
        rest = after;
        if let Some(after) = after.trim_start().strip_prefix('=') {
            rest = after;
            while !starts_anew(rest)
                && (value.is_empty() || value.ends_with(',') || rest.trim_start().starts_with(','))
            {
                let (word, after) = next_word(rest.trim_start());
                value.push_str(word);
                rest = after;
            }
        }
        pairs.push((name.to_lowercase(), value.trim_end_matches([',', ';']).to_owned()));
    }
}

/// Whether what follows a blank is no part of the value before it.
fn starts_anew(rest: &str) -> bool {
    let word = rest.trim_start();
    let is_option = word
        .split_once('=')
        .is_some_and(|(name, _)| name.trim_end().chars().all(|c| c.is_alphabetic() || c == '-'));
    word.is_empty() || (word.len() < rest.len() && (word.starts_with('#') || is_option))
}

/// Up to the closing quote or the next blank, and the rest.
fn next_word(text: &str) -> (&str, &str) {
    let quoted = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')]
        .into_iter()
        .find_map(|(open, close)| text.strip_prefix(open)?.split_once(close));
    quoted.unwrap_or_else(|| text.split_at(text.find(char::is_whitespace).unwrap_or(text.len())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_are_read_as_people_type_them() {
        for line in [
            "# tenter: timeout=5 match=a,b lock=x",
            "#tenter:timeout = 5,  match = a, b; lock = x # why",
            "// Tenter: TIMEOUT=\"5\", match='a' , “b” lock=x\r",
            "# tenter: timeout=5\n# tenter: match=a,b\n\t# tenter:\u{a0}lock=x",
        ] {
            let options = Options::parse(line);
            assert_eq!(options.written, ["timeout=5", "match=a,b", "lock=x"], "{line}");
            assert_eq!(options.mistakes, []);
        }
        assert_eq!(
            Options::parse("# tenter: match=\"my docs/\" matcher=a=b").written,
            ["match=my docs/", "matcher=a=b"]
        );
    }

    #[test]
    fn a_mistake_spoils_no_other_option() {
        for line in [
            "lock= timeout=5",
            "warn timeout=5",
            "= timeout=5",
            "match=\"\" timeout=5",
            "timeout=5 x",
        ] {
            let options = Options::parse(&format!("# tenter: {line}"));
            assert_eq!(
                (options.written, options.mistakes.len()),
                (vec!["timeout=5".to_owned()], 1),
                "{line}"
            );
        }
    }
}
