//! Ways of writing a path that several agents share.

use percent_encoding::percent_decode_str;

use super::message::Object;
use crate::event::Tool;

/// For agents to which `~` is a name like any other.
pub fn literal(path: &str) -> String {
    if path.starts_with('/') { path.to_owned() } else { format!("./{path}") }
}

/// Gives a call that reads an MCP resource its path, if that resource is a file.
pub fn add_resource(fields: &Object, tool: &mut Tool) {
    let uri = fields.text("uri");
    if let Some(at) = uri.strip_prefix("file://").and_then(|rest| Some(rest.split_at(rest.find('/')?).1)) {
        let path = percent_decode_str(at).decode_utf8_lossy();
        tool.paths.push(crate::files::normalise(path.as_ref().as_ref()).to_string_lossy().into_owned());
    }
}
