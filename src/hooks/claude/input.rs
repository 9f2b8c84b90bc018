//! What Claude Code would have written to a hook's stdin.

use serde_json::json;

use super::tools::{self, ClaudeCall};
use super::{ClaudeEvent, Matcher};
use crate::adapter::dialect::response;
use crate::draft::Draft;
use crate::event::{Event, Tool};
use crate::hooks::run::Payload;
use crate::json::{self, MAX_ITEMS};

/// What the inputs for one call may take beyond twice its own size. Each repeats some of it.
const MAX_EXTRA_BYTES: usize = 8 << 20;

/// The stdin of one run.
#[derive(Debug)]
pub struct Input {
    pub event: ClaudeEvent,
    pub message: String,
    pub is_under_claude: bool,
    /// The call has more parts than a script is run for, and this is only the first.
    pub is_cut: bool,
    subject: Option<String>,
    path: Option<String>,
}

impl Input {
    pub fn new(event: ClaudeEvent, message: &Draft, is_under_claude: bool) -> Self {
        let field = match event {
            ClaudeEvent::SessionStart => "source",
            ClaudeEvent::SessionEnd => "reason",
            ClaudeEvent::PostCompact => "trigger",
            ClaudeEvent::StopFailure => "error",
            ClaudeEvent::SubagentStop => "agent_type",
            _ => "tool_name",
        };
        let subject = message.get(field).and_then(|subject| subject.as_string());
        let path = message.get("tool_input").and_then(|input| input.get("file_path")?.as_string());
        Self { event, message: message.finish(), is_under_claude, is_cut: false, subject, path }
    }

    /// What a matcher is compared with.
    pub fn subject(&self) -> Option<&str> {
        self.subject.as_deref()
    }

    pub fn fits(&self, matchers: &[Matcher]) -> bool {
        let Some(subject) = self.subject().filter(|_| !matchers.is_empty() && !self.is_cut) else {
            return true;
        };
        // Older settings know a tool by its former names.
        let names = match subject {
            "Agent" => &["Agent", "Task"][..],
            "TaskStop" => &["TaskStop", "KillShell", "KillBash"],
            _ => &[subject],
        };
        matchers.iter().any(|matcher| names.iter().any(|name| matcher.matches(name)))
    }

    pub fn path(&self) -> Option<&str> {
        self.path.as_deref().filter(|_| !self.is_cut)
    }
}

impl Payload<'_> {
    fn is_under_claude(&self) -> bool {
        self.agent == Some("claude")
    }

    /// One input for each time that Claude Code would have run a hook for the `named` event.
    pub fn claude_inputs(&self, named: Option<ClaudeEvent>) -> Vec<Input> {
        let event = self.event;
        let Some(wanted) = ClaudeEvent::in_folder(event.name(), named) else { return Vec::new() };
        let input = |message: &Draft| Input::new(wanted, message, self.is_under_claude());
        if let Some(given) = self.given {
            return vec![input(&Draft::json(&given.text))];
        }
        let Some(tool) = event.tool() else {
            let message = Self::fields(event, wanted).map(|fields| self.message(wanted, fields));
            return message.iter().map(input).collect();
        };
        let result = match event {
            // A result counts as a success unless it is known to be none.
            Event::ToolResult { ok, output, .. } => Some((*ok != Some(false), output.as_str())),
            _ => None,
        };
        if result.is_some_and(|(ok, _)| ok != (wanted == ClaudeEvent::PostToolUse)) {
            return Vec::new();
        }
        let calls = if self.is_under_claude() {
            vec![tools::as_given(tool)]
        } else {
            tools::translate(tool, self.cwd)
        };
        let message = |call| {
            let message = self
                .message(wanted, tool_fields(tool, call, result.filter(|_| self.own().is_none())));
            // Claude's own message does not show a rewrite.
            message.with("tool_input", call.input.clone())
        };
        let own_size = tool.raw_input().map_or(0, |input| input.get().len())
            + result.map_or(0, |(_, text)| text.len());
        let size = || calls.iter().map(|call| message(call).size()).sum::<usize>();
        if calls.len() > MAX_ITEMS || (calls.len() > 1 && size() > 2 * own_size + MAX_EXTRA_BYTES) {
            return vec![Input { is_cut: true, ..input(&message(&calls[0])) }];
        }
        calls.iter().map(|call| input(&message(call))).collect()
    }

    fn fields(event: &Event, wanted: ClaudeEvent) -> Option<Fields<'_>> {
        let is_again = |attempt: u32| ("stop_hook_active", Draft::of(&(attempt > 1)));
        Some(match event {
            Event::SessionStart { source } => vec![text("source", source)],
            Event::Compact { .. } if wanted == ClaudeEvent::SessionStart => {
                vec![text("source", "compact")]
            }
            Event::Compact { trigger } => vec![text("trigger", trigger)],
            Event::SessionEnd { reason } => {
                let known =
                    matches!(reason.as_str(), "clear" | "resume" | "logout" | "prompt_input_exit");
                vec![text("reason", if known { reason } else { "other" })]
            }
            Event::UserMessage { prompt } => vec![text("prompt", prompt)],
            Event::AgentComplete { message, attempt, .. } => {
                vec![is_again(*attempt), text(LAST_WORDS, message)]
            }
            Event::SubagentComplete { message, attempt } => {
                vec![
                    is_again(*attempt),
                    text("agent_type", "general-purpose"),
                    text(LAST_WORDS, message),
                ]
            }
            Event::ApiError { error } => vec![text("error", "unknown"), text(LAST_WORDS, error)],
            Event::AgentCancelled {} => vec![text("source", "user"), text("reason", "stop")],
            _ => return None,
        })
    }

    /// Claude Code's own message, whose fields go before any others.
    fn own(&self) -> Option<&str> {
        self.native.filter(|_| self.is_under_claude())
    }

    fn message<'a>(&'a self, event: ClaudeEvent, fields: Fields<'a>) -> Draft<'a> {
        let common = [
            text("session_id", self.session.unwrap_or("none")),
            // Another agent's transcript would not be in Claude's format, so it reads as empty.
            text("transcript_path", "/dev/null"),
            ("cwd", Draft::of(&self.cwd.to_string_lossy())),
            text("permission_mode", "default"),
        ];
        let all =
            common.into_iter().chain(self.subagent.map(|id| text("agent_id", id))).chain(fields);
        let own = self.own().unwrap_or("{}");
        let told: Vec<_> =
            json::fields_of(own).filter_map(|(name, _)| json::string_of(name)).collect();
        let missing = all.filter(|(name, _)| !told.iter().any(|told| told == name));
        missing
            .fold(Draft::json(own), |message, (name, value)| message.with(name, value))
            .with("hook_event_name", event.name())
    }
}

type Fields<'a> = Vec<(&'static str, Draft<'a>)>;

const LAST_WORDS: &str = "last_assistant_message";

fn text<'a>(name: &'static str, text: &'a str) -> (&'static str, Draft<'a>) {
    (name, text.into())
}

fn tool_fields<'a>(
    tool: &'a Tool,
    call: &'a ClaudeCall,
    result: Option<(bool, &'a str)>,
) -> Fields<'a> {
    let mut fields = match (result, call.name.as_str()) {
        (None, _) => Vec::new(),
        (Some((false, output)), _) => {
            vec![text("error", output), ("is_interrupt", Draft::of(&false))]
        }
        (Some(_), "Write" | "Edit") => {
            let response = Draft::of(&json!({"success": true}))
                .with_some("filePath", call.input.get("file_path"));
            vec![("tool_response", response)]
        }
        (Some((_, output)), name) => {
            let response = response::with_text(name, &call.input, Draft::default(), output);
            vec![("tool_response", response)]
        }
    };
    fields.push(text("tool_name", &call.name));
    fields.extend(tool.id.as_deref().map(|id| text("tool_use_id", id)));
    fields
}
