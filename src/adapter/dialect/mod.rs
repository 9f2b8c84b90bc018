//! The command hooks of Claude Code, which other agents speak with differences. Those are data.

mod answer;
mod copies;
mod decode;
mod dialogs;
pub mod response;
pub mod schema;
mod setup;

use anyhow::Result;

use crate::adapter::{Decoded, Memory, Message, Origin, Protocol};
use crate::connect::command::Shell;
use crate::connect::hooks::Layout;
use crate::connect::{Entry, Setup, Site, Version};
use crate::event::{Accepts, Answer, Decision, Tool};
use crate::json::Object;

pub use answer::in_place_of_result;
pub use copies::has_heard_a_hook;
pub use decode::{either, origin, plain_result};
pub use setup::switched_off;

/// Whether a tool succeeded, if the agent tells, and the text that the model gets of it.
pub type ToolResult = (Option<bool>, Option<String>);

#[derive(Clone, Copy)]
pub struct Dialect {
    pub events: &'static [HookEvent],
    pub quirks: &'static [Quirk],
    /// The variable that names the agent's folder, that folder's default under the home folder, and
    /// the file in it.
    pub user_file: [&'static str; 3],
    /// Empty if it reads no hooks from a project.
    pub project_file: &'static str,
    pub layout: Layout,
    /// What runs a hook's command on Windows.
    pub hooks_shell: Shell,
    /// Assumed of an agent that is installed but does not tell its version. Without it, nobody
    /// asks.
    pub oldest: Option<Version>,
    /// A version that is known to leave a hook running, and to wake the model when that exits 2.
    pub wakes_since: Option<Version>,
    /// The `decision` that refuses.
    pub block_word: &'static str,
    /// The field that contains a call's new arguments.
    pub rewrite_field: &'static str,
    // An agent replaces these only for what no table can say.
    pub origin: fn(&Object) -> Option<Origin>,
    pub tool: fn(&Message) -> Tool,
    /// The model's last reply, at the end of a turn.
    pub last_words: fn(&Object) -> String,
    pub result: fn(&Object, &Tool) -> ToolResult,
    pub decode: fn(&Self, &Message, &mut Memory) -> Decoded,
    pub answer: fn(&Self, &Object, &Answer) -> String,
    /// Notes a call that the gates have not blocked.
    pub admitted: fn(&Tool, &mut Memory),
    pub entries: fn(&Self, &Site) -> Result<Vec<Entry>>,
}

/// A way in which an agent differs from Claude Code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quirk {
    CommentsInConfig,
    TimeoutInMilliseconds,
    /// Each handler has a `name`.
    NamesHandlers,
    /// On Windows its shell depends on the machine, unless a handler names PowerShell.
    NamesShell,
    /// It replaces `$NAME` in a command, even inside single quotes.
    ExpandsVariables,
    /// It forgets its approval of a group that moves.
    ApprovesByPosition,
    /// It sends each message to every entry: the user's, a project's, and perhaps another agent's.
    CallsEveryEntry,
    /// A tool call is decided by `decision`, like any other event.
    NoPermissionDecision,
    /// It takes new arguments only beside an "allow", which then approves nothing.
    RewriteNeedsAllow,
    /// The reason for blocking a tool's result takes the place of that result.
    BlockReplacesResult,
    /// It does not show the user why a call was refused, and shows a notice in place of other
    /// reasons.
    HidesReasons,
    /// It refuses a call whose hook has failed.
    FailsClosed,
}

/// One of the agent's events that Tenter hooks into.
#[derive(Debug, Clone, Copy)]
pub struct HookEvent {
    pub name: &'static str,
    pub meaning: Meaning,
    pub accepts: Accepts,
    /// A version that is known to have it.
    pub since: Version,
    /// Narrows the event, to spare calls that would report nothing.
    pub matcher: Option<&'static str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    SessionStart,
    SessionEnd,
    Prompt,
    ToolCall,
    /// A shell command in the text of a skill or a slash command.
    InlineCommand,
    Permission,
    ToolDone,
    ToolFailed,
    Question,
    /// A notification that an approval dialog is open, which does not name the call.
    DialogShown,
    DialogClosed,
    BeforeCompaction,
    Compacted,
    SubagentStart,
    SubagentStop,
    Stop,
    StopFailure,
    Interrupt,
    /// Only the agent's own `decode` knows.
    Other,
}

impl HookEvent {
    pub const OTHER: Self = Self {
        name: "",
        meaning: Meaning::Other,
        accepts: Accepts::NOTHING,
        since: Version(0, 0, 0),
        matcher: None,
    };
}

impl Dialect {
    /// Claude Code's format as it is, but without events and files.
    pub const PLAIN: Self = Self {
        events: &[],
        quirks: &[],
        user_file: [""; 3],
        project_file: "",
        layout: Layout::Groups,
        hooks_shell: Shell::PowerShell,
        oldest: None,
        wakes_since: None,
        block_word: "block",
        rewrite_field: "updatedInput",
        origin,
        tool: |message| {
            let json = message.json;
            message.tool(json.string("tool_use_id"), json.text("tool_name"), json.raw("tool_input"))
        },
        last_words: |json| {
            json.text(either(json, "last_assistant_message", "lastAssistantMessage"))
        },
        result: plain_result,
        decode: Self::plain_decode,
        answer: Self::plain_answer,
        admitted: |_, _| {},
        entries: Self::plain_entries,
    };

    fn has(&self, quirk: Quirk) -> bool {
        self.quirks.contains(&quirk)
    }

    fn hooks_into(&self, meaning: Meaning) -> bool {
        self.events.iter().any(|event| event.meaning == meaning)
    }

    /// The event that a message is for.
    pub fn event(&self, json: &Object) -> HookEvent {
        let name = json.text("hook_event_name");
        let known = self.events.iter().find(|event| event.name.eq_ignore_ascii_case(&name));
        known.copied().unwrap_or(HookEvent::OTHER)
    }
}

impl Setup for Dialect {
    fn entries(&self, site: &Site) -> Result<Vec<Entry>> {
        (self.entries)(self, site)
    }
}

impl Protocol for Dialect {
    fn origin(&self, json: &Object) -> Option<Origin> {
        (self.origin)(json)
    }

    fn decode(&self, message: &Message, memory: &mut Memory) -> Decoded {
        let is_hook = || message.json.has("hook_event_name");
        if self.has(Quirk::CallsEveryEntry) && is_hook() && copies::is_copy(message, memory) {
            return Decoded::NOTHING;
        }
        (self.decode)(self, message, memory)
    }

    fn admitted(&self, json: &Object, call: &Tool, answer: &Answer, memory: &mut Memory) {
        (self.admitted)(call, memory);
        // Where a permission request names the call, only the dialog for an "ask" comes without
        // one.
        let may_get_a_dialog =
            !self.hooks_into(Meaning::Permission) || matches!(answer.decision, Decision::Ask(_));
        if self.hooks_into(Meaning::DialogShown)
            && may_get_a_dialog
            && self.event(json).meaning == Meaning::ToolCall
        {
            dialogs::expect(call, memory);
        }
    }

    fn fails_open(&self) -> bool {
        !self.has(Quirk::FailsClosed)
    }

    fn answer(&self, json: &Object, answer: &Answer) -> String {
        (self.answer)(self, json, answer)
    }

    fn events(&self) -> Vec<&'static str> {
        self.events.iter().map(|event| event.name).collect()
    }
}
