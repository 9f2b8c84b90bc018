//! What a gate says beyond its exit code: lines of JSON in the file `$TENTER_REPLY`.

use serde::{Deserialize, Serialize};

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
