//! What a gate says beyond its exit code: lines of JSON in the file `$TENTER_REPLY`.

use serde::{Deserialize, Serialize};

use super::scratch::Scratch;

pub const VARIABLE: &str = "TENTER_REPLY";
pub const MAX_BYTES: u64 = 1 << 20;

#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reply {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ask: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub allow: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
}

/// What a gate left in its reply file.
pub(super) fn read(file: &Scratch) -> Result<Vec<Reply>, String> {
    let unreadable = |error: std::io::Error| format!("its reply cannot be read: {error}");
    match file.len().map_err(unreadable)? {
        0 => Ok(Vec::new()),
        length if length > MAX_BYTES => Err("its reply is over the limit of 1 MiB".to_owned()),
        _ => parse(&std::fs::read(file.path()).map_err(unreadable)?),
    }
}

/// The name of each kind of reply among them.
pub(super) fn kinds(replies: &[Reply]) -> impl Iterator<Item = &'static str> {
    let any = |is: fn(&Reply) -> bool| replies.iter().any(is);
    let kinds = [
        ("context", any(|reply| reply.context.is_some())),
        ("ask", any(|reply| reply.ask.is_some())),
        ("allow", any(|reply| reply.allow)),
        ("command", any(|reply| reply.command.is_some())),
    ];
    kinds.into_iter().filter_map(|(name, said)| said.then_some(name))
}

pub fn parse(bytes: &[u8]) -> Result<Vec<Reply>, String> {
    let text = String::from_utf8_lossy(bytes);
    let lines = text
        .trim_start_matches('\u{feff}')
        .lines()
        .map(str::trim)
        .enumerate()
        .filter(|(_, line)| !line.is_empty());
    lines
        .map(|(index, line)| {
            // Serde would also take an array, field by field.
            let parsed = if line.starts_with('{') {
                serde_json::from_str(line).map_err(|error| error.to_string())
            } else {
                Err("not an object".to_owned())
            };
            parsed.map_err(|cause| {
                format!(
                    "line {} of its reply is malformed ({cause}); write it with `tenter reply`",
                    index + 1
                )
            })
        })
        .collect()
}
