//! What the adapters that work through a plugin have in common.
//!
//! A plugin sends `{event, session, subagent, cwd, model, …}`, where `event` is the agent's own name
//! for what happened. It gets back any of `{block, ask, allow, command, output, context, notice}`.

pub mod paths;

use std::ffi::OsString;
use std::sync::Arc;

use anyhow::Result;
use serde_json::{Map, Value};

use super::census::Census;
use super::edits::OwnFile;
use super::message::Object;
use super::{Decoded, Incoming, Launch, Origin, Site, hook_json};
use crate::event::{Answer, Decision, Report, Takes, Tool};
use crate::text;

pub const CARRIER: &str = include_str!("carrier.js");
pub const EXTENSION: &str = include_str!("extension.js");

/// Joins JavaScript modules into one file that exports only what the last of them does.
pub fn bundle(libraries: &[&str], main: &str) -> String {
    let libraries = libraries
        .iter()
        .flat_map(|source| source.lines())
        .map(|line| line.strip_prefix("export ").unwrap_or(line));
    let is_own_import = |line: &&str| line.starts_with("import ") && line.contains(" from \".");
    let lines: Vec<&str> = libraries.chain(main.lines()).filter(|line| !is_own_import(line)).collect();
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

pub fn origin(message: &Object) -> Option<Origin> {
    message.has("event").then(|| Origin {
        session: message.string("session"),
        subagent: message.string("subagent"),
        cwd: message.string("cwd"),
        start: message.string("start"),
        model: message.string("model"),
    })
}

pub fn answer(_: &Object, answer: &Answer) -> Value {
    // Plugins put these texts on the user's terminal.
    let shown = |words: &str| Value::from(text::printable(words));
    let decision = match &answer.decision {
        Decision::Pass => None,
        Decision::Allow => Some(("allow", true.into())),
        Decision::Ask(reason) => Some(("ask", shown(reason))),
        Decision::Block(reason) => Some(("block", shown(reason))),
    };
    let fields = [
        decision,
        answer.rewritten.as_ref().and_then(|tool| Some(("command", tool.command.clone()?.into()))),
        answer.output.as_ref().map(|output| ("output", output.as_str().into())),
        answer.claude_fields.get("prelude").map(|line| ("prelude", line.clone())),
        answer.context.clone().map(|context| ("context", context.into())),
        answer.notice.as_deref().map(|notice| ("notice", shown(notice))),
    ];
    fields.into_iter().flatten().map(|(key, value)| (key.to_owned(), value)).collect::<Map<_, _>>().into()
}

/// A plugin adds the `files` that only the running agent can tell, or says why it is `unsure` of them.
pub fn tool(incoming: &Incoming, census: &Census) -> Tool {
    let call = incoming.message.object("tool");
    let mut tool = incoming.tool(census, call.string("id"), call.text("name"), call.raw("input"));
    for file in call.strings("files").unwrap_or_default() {
        paths::add(&mut tool, incoming.absolute(&file));
    }
    if let Some(why) = call.string("unsure") {
        paths::miss(&mut tool, &why);
    }
    tool
}

/// A call that the plugin can block or rewrite, and ask about if someone is there to answer.
pub fn tool_call(message: &Object, tool: Tool) -> Decoded {
    // A rewrite goes into the argument `command`, which does nothing in a tool that runs something else.
    let rewrite =
        tool.command.is_none() || tool.command == message.object("tool").object("input").string("command");
    let takes = Takes { ask: message.flag("attended"), rewrite, ..Takes::BLOCK };
    Decoded::new(takes, [Report::ToolCall(Arc::new(tool))])
}

pub fn permission(tool: Tool) -> Decoded {
    Decoded::new(Takes { allow: true, ..Takes::BLOCK }, [Report::Permission(Arc::new(tool))])
}

pub fn tool_done(message: &Object, takes: Takes, tool: Tool) -> Decoded {
    Decoded::new(
        // A plugin that an earlier release wrote does not say so, and would pass the output on.
        Takes { output: message.flag("replaceable"), ..takes },
        [Report::ToolDone {
            tool: Arc::new(tool),
            ok: message.flag("ok"),
            output: message.text("text").into(),
        }],
    )
}

/// Something that has happened, which no answer can change.
pub fn news(reports: impl IntoIterator<Item = Report>) -> Decoded {
    Decoded::new(Takes::NOTICE, reports)
}

pub fn api_failed(message: &Object, fatal: bool) -> Report {
    Report::ApiFailed { error: message.text("error"), fatal }
}

/// A session's start. `cleared` says that it follows one that the user wiped.
pub fn started(message: &Object, cleared: bool) -> Vec<Report> {
    let source = if message.flag("resumed") { "resume" } else { "startup" };
    hook_json::started(if cleared { "clear" } else { source }.to_owned())
}

/// A prompt, under an agent that tells of a session only with its first. `typed` is absent if the
/// agent wrote the prompt itself.
pub fn prompt(message: &Object, takes: Takes, typed: Option<String>) -> Decoded {
    if message.has("subagent") {
        return Decoded::new(Takes::CONTEXT, [Report::SubagentStarted]);
    }
    let start = if message.flag("first") { started(message, message.flag("cleared")) } else { Vec::new() };
    match typed {
        Some(text) => Decoded::new(takes, start.into_iter().chain([Report::Prompt { text }])),
        None => Decoded::new(Takes::CONTEXT, start.into_iter().chain([Report::Working])),
    }
}

/// The model has nothing more to say: the end of a turn, of a subagent's task, or a pause for subagents.
pub fn finished(message: &Object, takes: Takes) -> Decoded {
    let text = message.text("text");
    let report = if message.has("subagent") {
        Report::SubagentStopped { message: text }
    } else if message.get::<u32>("background").is_some_and(|count| count > 0) {
        Report::Waiting
    } else {
        Report::Stop { message: text, again: message.flag("again") }
    };
    Decoded::new(takes, [report])
}
