//! What a gate says beyond its exit code: lines of JSON in the file `$TENTER_REPLY`.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::json::MAX_ITEMS;
use crate::os::scratch::Scratch;
use crate::text;

pub const VARIABLE: &str = "TENTER_REPLY";
/// For all but an output, which may be as long as an agent's message.
pub const MAX_BYTES: usize = 1 << 20;
pub const MAX_OUTPUT_BYTES: usize = 64 << 20;

#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reply {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ask: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub allow: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// Other arguments for the call. Only a script in Claude Code's format can give this and the
    /// next.
    #[serde(skip)]
    pub input: Option<Map<String, Value>>,
    #[serde(skip)]
    pub claude_fields: Map<String, Value>,
}

/// What a gate left in its reply file.
pub(super) fn read(file: &Scratch) -> Result<Vec<Reply>, String> {
    let unreadable = |error: std::io::Error| format!("its reply cannot be read: {error}");
    let replies = match file.size().map_err(unreadable)? {
        0 => return Ok(Vec::new()),
        // Escapes make a text longer.
        length if length > 2 * MAX_OUTPUT_BYTES as u64 => return Err(too_long()),
        _ => parse(&std::fs::read(file.path()).map_err(unreadable)?)?,
    };
    let texts = replies
        .iter()
        .flat_map(|reply| [&reply.context, &reply.notice, &reply.ask, &reply.command])
        .flatten();
    if texts.map(String::len).sum::<usize>() > MAX_BYTES { Err(too_long()) } else { Ok(replies) }
}

fn too_long() -> String {
    let [most, of_output] = [MAX_BYTES >> 20, MAX_OUTPUT_BYTES >> 20];
    format!("its reply is over the limit of {most} MiB, or {of_output} MiB for an output")
}

/// The name of each kind of reply among them.
pub(super) fn kinds(replies: &[Reply]) -> impl Iterator<Item = &'static str> {
    let any = |is: fn(&Reply) -> bool| replies.iter().any(is);
    let kinds = [
        ("context", any(|reply| reply.context.is_some())),
        ("notice", any(|reply| reply.notice.is_some())),
        ("ask", any(|reply| reply.ask.is_some())),
        ("allow", any(|reply| reply.allow)),
        ("command", any(|reply| reply.command.is_some())),
        ("input", any(|reply| reply.input.is_some())),
        ("output", any(|reply| reply.output.is_some())),
    ];
    kinds.into_iter().filter_map(|(name, said)| said.then_some(name))
}

pub fn parse(bytes: &[u8]) -> Result<Vec<Reply>, String> {
    let text = text::decode(bytes);
    if text.lines().nth(MAX_ITEMS).is_some() {
        return Err(format!("its reply is over the limit of {MAX_ITEMS} lines"));
    }
    let read = |(line, number): (&str, usize)| {
        let malformed = |cause: String| {
            format!(
                "line {number} of its reply is malformed ({cause}); write it with `tenter reply`"
            )
        };
        // Serde would also take an array, field by field.
        if !line.starts_with('{') {
            return Err(malformed("not an object".to_owned()));
        }
        serde_json::from_str(line).map_err(|error| malformed(error.to_string()))
    };
    text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty()).map(read).collect()
}
