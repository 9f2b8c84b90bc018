//! The words that tell the model what to do. `tests/lab/README.md` lists them.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

pub(super) const QUESTION: &str = "Which colour?";
pub(super) const CHOICES: [&str; 2] = ["Red", "Blue"];

/// What a conversation holds, whatever its wire format.
pub enum Entry {
    Text(String),
    ToolResult,
    FinalReply,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Word {
    #[default]
    Say,
    Slow,
    Fail,
    Stumble,
    Run,
    Escalate,
    Write,
    Ask,
    Subagent,
    Mcp,
    Tool,
    Narrate,
    Await,
    Repeat,
}

/// One reply of the model.
#[derive(Debug, Default, Clone)]
pub struct Step {
    pub word: Word,
    /// The file of `WRITE`, or the name of `TOOL`.
    pub target: String,
    pub argument: String,
    /// What it says, beside any call.
    pub text: String,
    pub awaits: Option<PathBuf>,
}

impl Step {
    pub fn say(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub(super) fn duration(&self) -> Duration {
        let seconds = self.argument.parse::<u16>().unwrap_or(5);
        Duration::from_secs(if self.word == Word::Slow { seconds.into() } else { 0 })
    }

    /// The HTTP status that it fails with.
    pub(super) fn failure(&self) -> Option<u16> {
        matches!(self.word, Word::Fail | Word::Stumble)
            .then(|| self.argument.parse().unwrap_or(500))
    }

    pub(super) fn calls_a_tool(&self) -> bool {
        !matches!(self.word, Word::Say | Word::Slow)
    }

    /// The arguments of `TOOL`.
    pub(super) fn input(&self) -> serde_json::Result<Value> {
        if self.argument.is_empty() { Ok(json!({})) } else { self.argument.parse() }
    }
}

/// The question of `ASK`, as most agents take it.
pub(super) fn question() -> Value {
    let options = CHOICES.map(|it| json!({"label": it, "description": format!("Pick {it}.")}));
    json!({"question": QUESTION, "header": "Colour", "options": options})
}

fn split(text: &str) -> (&str, &str) {
    text.split_once(' ').unwrap_or((text, ""))
}

/// A step's source, and the steps after it. The rest of the line after `SUBAGENT` is the
/// subagent's.
fn first_step(line: &str) -> (&str, &str) {
    let starts_one = |step: &str| step.split_whitespace().take(2).any(|word| word == "SUBAGENT");
    line.split_once(" THEN ").filter(|(first, _)| !starts_one(first)).unwrap_or((line, ""))
}

/// The step that a line has after so many `results`.
fn step_at(mut line: &str, mut results: usize) -> Option<Step> {
    while !line.is_empty() {
        let (source, later) = first_step(line);
        let (mut step, mut count, mut narrates, mut rest) =
            (Step::default(), 1, false, source.trim());
        loop {
            let (word, after) = split(rest);
            (step.word, rest) = (word.parse().ok()?, after);
            match (step.word, split(rest)) {
                (Word::Narrate, _) => narrates = true,
                (Word::Await, (flag, body)) => (step.awaits, rest) = (Some(flag.into()), body),
                (Word::Repeat, (times, body)) => (count, rest) = (times.parse().ok()?, body),
                _ => break,
            }
        }
        if results < count {
            let numbered = (count > 1).then(|| rest.replace("{n}", &(results + 1).to_string()));
            step.fill(numbered.as_deref().unwrap_or(rest));
            if narrates {
                "Let me do that.".clone_into(&mut step.text);
            }
            return Some(step);
        }
        (line, results) = (later, results - count);
    }
    None
}

impl Step {
    fn fill(&mut self, rest: &str) {
        let or = |default: &str| if rest.is_empty() { default } else { rest }.to_owned();
        let large = |text: &str, filler: &str| {
            if text.contains("{1MB}") {
                text.replacen("{1MB}", &filler.repeat(90_000), 16)
            } else {
                text.into()
            }
        };
        match self.word {
            Word::Say => self.text = or("ok").replace("\\n", "\n"),
            Word::Slow => (self.argument, self.text) = (rest.into(), "finished".into()),
            Word::Subagent => self.argument = or("SAY from the subagent"),
            Word::Mcp => self.argument = or("hello"),
            Word::Write => {
                let (path, text) = split(rest);
                (self.target, self.argument) = (path.into(), large(text, "filler text\n"));
            }
            Word::Tool => {
                let (name, input) = split(rest);
                (self.target, self.argument) = (name.into(), large(input, "filler text "));
            }
            _ => self.argument = large(rest, "filler text\n"),
        }
    }
}

/// The script in a line of a prompt, if it is one.
fn script_in(line: &str) -> Option<String> {
    // `opencode run` puts its prompt in quotes.
    let unquoted = |rest: &str| rest.strip_suffix('"').unwrap_or(rest).replace("\\\"", "\"");
    let line = line.strip_prefix('"').map_or_else(|| line.to_owned(), unquoted);
    let (word, rest) = split(line.trim_end());
    // Grok starts a line of its own with "MCP server".
    let is_groks = word == "MCP" && ["server", "Server"].iter().any(|it| rest.starts_with(it));
    (word.parse::<Word>().is_ok() && !is_groks).then_some(line)
}

/// Follows the newest script of the current turn, one step for each tool result since.
pub fn next_step(conversation: &[Entry]) -> Step {
    let mut results = 0;
    for entry in conversation.iter().rev() {
        match entry {
            Entry::FinalReply => break,
            Entry::ToolResult => results += 1,
            // Tenter's prompt after a no ends the script, even where the agent has dropped its reply.
            Entry::Text(text)
                if text.contains("The user declined ") && text.contains(" It was for `") =>
            {
                break;
            }
            // Prompts that were not answered may be merged into one message.
            Entry::Text(text) => {
                if let Some(line) = text.lines().rev().find_map(script_in) {
                    return step_at(&line, results).unwrap_or_else(|| Step::say("done"));
                }
            }
        }
    }
    Step::say("ok")
}
