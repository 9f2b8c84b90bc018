//! What the adapters that work through a plugin have in common.
//!
//! A plugin sends `{release, event, session, subagent, cwd, …}`, where `event` is the agent's own
//! name for what happened. It gets back any of
//! `{block, ask, allow, command, output, context, notice}`.
//!
//! With `awaits` in a message that opens a dialog, it also gets the id of a `request`. It then
//! sends `request_wait`, whose answer is the user's choice, and `request_closed` once the dialog is
//! gone.

use std::ffi::OsString;
use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;

use super::{Decoded, Memory, Message, Origin, Protocol};
use crate::connect::edits::OwnFile;
use crate::connect::{Entry, Launch, Setup, Site, binary};
use crate::event::{Accepts, Answer, Decision, Report, Route, Tool};
use crate::json::Object;
use crate::text::{self, Names};

pub struct Plugin {
    /// The agent's events that the plugin listens to.
    pub events: Names,
    pub origin: fn(&Object) -> Option<Origin>,
    pub decode: fn(&Message) -> Decoded,
    pub entries: fn(&Site) -> Result<Vec<Entry>>,
}

impl Plugin {
    pub const fn new(
        events: Names,
        decode: fn(&Message) -> Decoded,
        entries: fn(&Site) -> Result<Vec<Entry>>,
    ) -> Self {
        Self { events, origin, decode, entries }
    }
}

impl Setup for Plugin {
    fn entries(&self, site: &Site) -> Result<Vec<Entry>> {
        (self.entries)(site)
    }
}

impl Protocol for Plugin {
    fn origin(&self, json: &Object) -> Option<Origin> {
        (self.origin)(json)
    }

    fn decode(&self, message: &Message, _: &mut Memory) -> Decoded {
        let json = message.json;
        match (json.string("request"), json.text("event").as_str()) {
            (Some(request), "request_wait") => {
                Decoded::new(Accepts::NOTHING, [Report::Awaiting { request }])
            }
            (Some(request), "request_closed") => {
                Decoded::new(Accepts::NOTHING, [Report::RequestClosed { request }])
            }
            _ => {
                let mut decoded = (self.decode)(message);
                decoded.accepts.route =
                    if json.flag("awaits") { Route::Plugin } else { Route::Keys };
                decoded
            }
        }
    }

    fn answer(&self, _: &Object, answer: &Answer) -> String {
        // Plugins put these texts on the user's terminal.
        let shown = |words: &str| Value::from(text::printable(words));
        let decision = match &answer.decision {
            Decision::Pass => None,
            Decision::Allow => Some(("allow", true.into())),
            Decision::Ask(reason) => Some(("ask", shown(reason))),
            Decision::Block(reason) => Some(("block", shown(reason))),
        };
        let command = answer.rewritten.as_ref().and_then(|tool| tool.command.as_deref());
        let fields = [
            decision,
            command.map(|command| ("command", command.into())),
            answer.output.as_ref().map(|output| ("output", output.as_str().into())),
            answer.claude_fields.get("prelude").map(|line| ("prelude", line.clone())),
            answer.context.clone().map(|context| ("context", context.into())),
            answer.request.clone().map(|id| ("request", id.into())),
            answer.answers.clone().map(|answers| ("answers", answers.into())),
            answer.notice.as_deref().map(|notice| ("notice", shown(notice))),
        ];
        fields.into_iter().flatten().collect::<Value>().to_string()
    }

    fn events(&self) -> Vec<&'static str> {
        self.events.split_ascii_whitespace().collect()
    }

    /// Only a plugin that may be unable to ask in spite of a UI sends `ui`.
    fn has_ui(&self, json: &Object) -> Option<bool> {
        Some(json.flag("attended") || json.flag("ui"))
    }

    fn is_outdated(&self, json: &Object) -> bool {
        binary::is_earlier(json.string("release").as_deref())
    }

    fn fails_open(&self) -> bool {
        false
    }
}

pub const CARRIER: &str = include_str!("carrier.js");
pub const EXTENSION: &str = include_str!("extension.js");

/// Joins JavaScript modules into one file that exports only what the last of them does.
pub fn bundle(libraries: &[&str], main: &str) -> String {
    let libraries = libraries
        .iter()
        .flat_map(|source| source.lines())
        .map(|line| line.strip_prefix("export ").unwrap_or(line));
    let is_own_import = |line: &&str| line.starts_with("import ") && line.contains(" from \".");
    let lines: Vec<&str> =
        libraries.chain(main.lines()).filter(|line| !is_own_import(line)).collect();
    format!("// {}. `tenter disconnect` removes it.\n{}\n", OwnFile::MARK, lines.join("\n"))
}

/// Loads an extension into Pi or Oh-My-Pi for one launch, unless `args` name one of its `commands`.
pub fn launch_with_extension(
    site: &Site,
    extension: &OwnFile,
    args: &[OsString],
    commands: &[&str],
) -> Result<Option<Launch>> {
    let mut all = Vec::new();
    if !args.first().is_some_and(|first| commands.iter().any(|command| first == command)) {
        all = vec!["-e".into(), site.launch_file("tenter.js", &extension.render(site))?.into()];
    }
    all.extend_from_slice(args);
    Ok(Some(Launch { args: all, ..Launch::default() }))
}

pub fn origin(json: &Object) -> Option<Origin> {
    json.has("event").then(|| Origin {
        session: json.string("session"),
        subagent: json.string("subagent"),
        cwd: json.string("cwd"),
        start: json.string("start"),
        model: json.string("model"),
    })
}

/// A plugin adds the `files` that only the running agent can tell, or says why it is `unsure` of
/// them.
pub fn tool(message: &Message) -> Tool {
    let call = message.json.object("tool");
    let mut tool = message.tool(call.string("id"), call.text("name"), call.raw("input"));
    for file in call.strings("files").unwrap_or_default() {
        tool.add_path(message.absolute(&file));
    }
    if let Some(why) = call.string("unsure") {
        tool.mark_paths_unsure(&why);
    }
    tool
}

/// A call that the plugin can block or rewrite, and ask about if someone is there to answer.
pub fn tool_call(json: &Object, tool: Tool) -> Decoded {
    // A rewrite goes into the argument `command`, which does nothing in a tool that runs something
    // else.
    let rewrite = tool.command.is_none()
        || tool.command == json.object("tool").object("input").string("command");
    let accepts = Accepts { ask: json.flag("attended"), rewrite, ..Accepts::BLOCK };
    Decoded::new(accepts, [Report::ToolCall(Arc::new(tool))])
}

pub fn permission(tool: Tool) -> Decoded {
    Decoded::new(Accepts::APPROVAL, [Report::Permission(Arc::new(tool))])
}

pub fn tool_done(json: &Object, accepts: Accepts, mut tool: Tool) -> Decoded {
    tool.is_told_again = json.object("tool").flag("again");
    let (tool, ok, output) = (Arc::new(tool), json.get("ok"), json.text("text").into());
    Decoded::new(Accepts { output: true, ..accepts }, [Report::ToolDone { tool, ok, output }])
}

/// Something that has happened, which no answer can change.
pub fn notice_only(reports: impl IntoIterator<Item = Report>) -> Decoded {
    Decoded::new(Accepts::NOTICE, reports)
}

pub fn api_failed(json: &Object, fatal: bool) -> Report {
    Report::ApiFailed { error: json.text("error"), fatal }
}

/// A session's start. `cleared` says that it follows one that the user wiped.
pub fn started(json: &Object, cleared: bool) -> Vec<Report> {
    let source = if json.flag("resumed") { "resume" } else { "startup" };
    Report::start(if cleared { "clear" } else { source }.to_owned())
}

/// A prompt, under an agent that tells of a session only with its first. `typed` is absent if the
/// agent wrote the prompt itself.
pub fn prompt(json: &Object, accepts: Accepts, typed: Option<String>) -> Decoded {
    if json.has("subagent") {
        return Decoded::new(Accepts::CONTEXT, [Report::SubagentStarted]);
    }
    let start = if json.flag("first") { started(json, json.flag("cleared")) } else { Vec::new() };
    match typed {
        Some(text) => Decoded::new(accepts, start.into_iter().chain([Report::Prompt { text }])),
        None => Decoded::new(Accepts::CONTEXT, start.into_iter().chain([Report::Working])),
    }
}

/// The model has nothing more to say: the end of a turn, of a subagent's task, or a pause for
/// subagents.
pub fn finished(json: &Object, accepts: Accepts) -> Decoded {
    let text = json.text("text");
    let report = if json.has("subagent") {
        Report::SubagentStopped { message: text }
    } else if json.get::<u32>("background").is_some_and(|count| count > 0) {
        Report::Waiting
    } else {
        Report::Stop { message: text, again: json.flag("again") }
    };
    Decoded::new(accepts, [report])
}
