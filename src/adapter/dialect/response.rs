//! A tool's response as Claude Code shapes it. It ignores a replacement of any other shape.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::draft::Draft;

/// The response of `tool` that shows `text`. Whatever else `old` contains stays.
pub fn with_text<'a>(tool: &str, input: &Draft<'a>, old: Draft<'a>, text: &'a str) -> Draft<'a> {
    let blocks = || Draft::of(&[BTreeMap::from([("type", "text"), ("text", text)])]);
    let given = |name| input.get(name).unwrap_or_else(|| "".into());
    // The fields that carry the text, and the others that Claude Code insists on.
    let (shown, needed): (Vec<(_, Draft)>, Vec<(_, Draft)>) = match tool {
        "Bash" | "PowerShell" => (
            vec![("stdout", text.into()), ("stderr", "".into())],
            vec![("interrupted", Draft::of(&false))],
        ),
        "Read" => {
            let (file, lines) = (old.get("file").unwrap_or_default(), text.split('\n').count());
            let number = |fields: &Draft, name| fields.get(name)?.source().parse::<usize>().ok();
            let start = number(&file, "startLine").or(number(input, "offset")).unwrap_or(1);
            let total = number(&file, "totalLines").unwrap_or(lines);
            let file =
                Draft::of(&json!({"numLines": lines, "startLine": start, "totalLines": total}));
            let file = file.with("filePath", given("file_path")).with("content", text);
            return Draft::default().with("type", "text").with("file", file);
        }
        "Grep" => (
            vec![
                ("mode", "content".into()),
                ("content", text.into()),
                ("filenames", Draft::json("[]")),
            ],
            vec![("numFiles", Draft::of(&0))],
        ),
        "Glob" => (
            vec![
                ("filenames", Draft::list(text.lines())),
                ("numFiles", Draft::of(&text.lines().count())),
            ],
            vec![("durationMs", Draft::of(&0)), ("truncated", Draft::of(&false))],
        ),
        "WebFetch" => (
            vec![("result", text.into())],
            vec![
                ("url", given("url")),
                ("bytes", Draft::of(&text.len())),
                ("code", Draft::of(&200)),
                ("codeText", "OK".into()),
                ("durationMs", Draft::of(&0)),
            ],
        ),
        "WebSearch" => (
            vec![("results", Draft::of(&[text]))],
            vec![("query", given("query")), ("durationSeconds", Draft::of(&0))],
        ),
        "ReadMcpResourceTool" => {
            let uri = given("uri").as_string().unwrap_or_default();
            return Draft::default()
                .with("contents", Draft::of(&[BTreeMap::from([("uri", &*uri), ("text", text)])]));
        }
        "LSP" | "Skill" => (vec![("result", text.into())], Vec::new()),
        "Agent" | "Task" => (vec![("content", blocks())], vec![("status", "completed".into())]),
        _ => return blocks(),
    };
    let missing: Vec<_> = needed.into_iter().filter(|(name, _)| old.get(name).is_none()).collect();
    let response = missing
        .into_iter()
        .chain(shown)
        .fold(old, |response, (name, value)| response.with(name, value));
    // A shell's image or blocks would be shown in place of its text.
    response.without("isImage").without("structuredContent")
}

/// The text in a response of any of those shapes, else its JSON.
pub fn text_of(response: &Value) -> String {
    const PLACES: [&str; 8] = [
        "/file/content",
        "/content",
        "/filenames",
        "/result",
        "/results",
        "/contents",
        "/text",
        "/output",
    ];
    match response {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(text_of).join("\n"),
        Value::Object(fields) if fields.contains_key("stdout") => {
            let streams =
                ["stdout", "stderr"].into_iter().filter_map(|name| fields.get(name)?.as_str());
            streams.filter(|text| !text.is_empty()).join("\n")
        }
        _ => PLACES
            .iter()
            .find_map(|place| response.pointer(place))
            .map_or_else(|| response.to_string(), text_of),
    }
}
