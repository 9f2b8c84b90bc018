//! Claude Code's session files. A subagent has one of its own.

use crate::adapter::Origin;
use crate::adapter::transcripts::{Cursor, Transcripts, WrittenCall};
use crate::json::Object;

pub const TRANSCRIPTS: Transcripts = Transcripts {
    folders: |env| {
        env.folder("CLAUDE_CONFIG_DIR", ".claude").iter().map(|own| own.join("projects")).collect()
    },
    read,
};

fn read(line: &Object, cursor: &mut Cursor) -> Result<Vec<WrittenCall>, &'static str> {
    let message = line.object("message");
    if line.has("cwd") {
        cursor.origin = Origin {
            session: line.string("sessionId"),
            subagent: line.string("agentId"),
            cwd: line.string("cwd"),
            start: None,
            model: message.string("model"),
        };
    }
    match line.string("type").ok_or("it has no type")?.as_str() {
        "assistant" if !message.has("content") => return Err("it is a reply without content"),
        "assistant" => {}
        _ => return Ok(Vec::new()),
    }
    let call = |block: Object| {
        let (name, input) =
            block.string("name").zip(block.raw("input")).ok_or("a call lacks its name or input")?;
        Ok(WrittenCall::new(block.string("id"), name, input.to_owned()))
    };
    message.objects("content").filter(|block| block.text("type") == "tool_use").map(call).collect()
}
