//! A tool's response as Claude Code shapes it. It ignores a replacement of any other shape.

use serde_json::{Value, json};

/// The response of `tool` that shows `text`. Whatever else `old` holds stays.
pub fn with_text(tool: &str, input: &Value, old: Option<Value>, text: &str) -> Value {
    let blocks = || json!([{"type": "text", "text": text}]);
    let lines = text.split('\n').count();
    // The fields that carry the text, and the others that Claude Code insists on.
    let (shown, needed) = match tool {
        "Bash" | "PowerShell" => (json!({"stdout": text, "stderr": ""}), json!({"interrupted": false})),
        "Read" => {
            let file = old.as_ref().map_or(&Value::Null, |old| &old["file"]);
            let start = file["startLine"].as_u64().or(input["offset"].as_u64()).unwrap_or(1);
            let file = json!({
                "filePath": input["file_path"].as_str().unwrap_or_default(),
                "content": text,
                "numLines": lines,
                "startLine": start,
                "totalLines": file["totalLines"].as_u64().map_or(json!(lines), Value::from),
            });
            return json!({"type": "text", "file": file});
        }
        "Grep" => (json!({"mode": "content", "content": text, "filenames": []}), json!({"numFiles": 0})),
        "Glob" => {
            let names: Vec<&str> = text.lines().collect();
            (
                json!({"filenames": names, "numFiles": names.len()}),
                json!({"durationMs": 0, "truncated": false}),
            )
        }
        "WebFetch" => {
            let url = input["url"].as_str().unwrap_or_default();
            let needed =
                json!({"url": url, "bytes": text.len(), "code": 200, "codeText": "OK", "durationMs": 0});
            (json!({"result": text}), needed)
        }
        "WebSearch" => {
            let query = input["query"].as_str().unwrap_or_default();
            (json!({"results": [text]}), json!({"query": query, "durationSeconds": 0}))
        }
        "ReadMcpResourceTool" => {
            return json!({"contents": [{"uri": input["uri"].as_str().unwrap_or_default(), "text": text}]});
        }
        "LSP" | "Skill" => (json!({"result": text}), json!({})),
        "Agent" | "Task" => (json!({"content": blocks()}), json!({"status": "completed"})),
        _ => return blocks(),
    };
    let parts = [needed, old.unwrap_or_default(), shown].into_iter();
    let fields = parts.filter_map(|part| if let Value::Object(fields) = part { Some(fields) } else { None });
    // A shell's image or blocks would be shown in place of its text.
    fields.flatten().filter(|(name, _)| !matches!(name.as_str(), "isImage" | "structuredContent")).collect()
}

/// The text in a response of any of those shapes, else its JSON.
pub fn text_of(response: &Value) -> String {
    const PLACES: [&str; 8] =
        ["/file/content", "/content", "/filenames", "/result", "/results", "/contents", "/text", "/output"];
    let joined = |parts: Vec<String>| parts.join("\n");
    match response {
        Value::String(text) => text.clone(),
        Value::Array(items) => joined(items.iter().map(text_of).collect()),
        Value::Object(fields) if fields.contains_key("stdout") => {
            let streams = ["stdout", "stderr"].into_iter().filter_map(|name| fields.get(name)?.as_str());
            joined(streams.filter(|text| !text.is_empty()).map(str::to_owned).collect())
        }
        _ => PLACES
            .iter()
            .find_map(|place| response.pointer(place))
            .map_or_else(|| response.to_string(), text_of),
    }
}
