//! Any agent's tool call, as the calls that Claude Code would have made.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use serde_json::value::RawValue;

use crate::draft::Draft;
use crate::event::{Tool, ToolKind};
use crate::facts::call::{Edit, edits};
use crate::json::{MAX_ITEMS, Object};

#[derive(Debug)]
pub struct ClaudeCall<'a> {
    pub name: String,
    pub input: Draft<'a>,
}

fn call<'a, const N: usize>(
    name: &str,
    fields: [(&'a str, Option<Draft<'a>>); N],
) -> ClaudeCall<'a> {
    let input = fields
        .into_iter()
        .fold(Draft::default(), |input, (name, value)| input.with_some(name, value));
    ClaudeCall { name: name.to_owned(), input }
}

/// The agent's own arguments.
struct ToolInput<'a>(Object<'a>);

impl<'a> ToolInput<'a> {
    /// Agents differ in what they call the same argument.
    fn raw(&self, names: &[&str]) -> Option<&'a RawValue> {
        names.iter().find_map(|name| self.0.raw(name))
    }

    fn any(&self, names: &[&str]) -> Option<Draft<'a>> {
        self.raw(names).map(Draft::from)
    }

    fn text(&self, names: &[&str]) -> Option<Draft<'a>> {
        self.raw(names).filter(|raw| raw.get().starts_with('"')).map(Draft::from)
    }

    fn text_or(&self, names: &[&str], otherwise: &'a str) -> Draft<'a> {
        self.text(names).unwrap_or_else(|| otherwise.into())
    }
}

/// The call unchanged: Claude Code's own, or one that it has no tool for.
pub fn as_given(tool: &Tool) -> ClaudeCall<'_> {
    ClaudeCall {
        name: tool.name.clone(),
        input: tool.raw_input().map(Draft::from).unwrap_or_default(),
    }
}

/// It stops soon after [`MAX_ITEMS`] calls.
pub fn translate<'a>(tool: &'a Tool, cwd: &Path) -> Vec<ClaudeCall<'a>> {
    let given = ToolInput(tool.raw_input().map(Object::of).unwrap_or_default());
    let path = || tool.paths.first().map(|path| Draft::from(path.as_str()));
    let one = match tool.kind {
        ToolKind::Edit if path().is_some() => {
            return edits(tool, cwd).0.into_iter().map(edit).collect();
        }
        ToolKind::Read if path().is_some() => {
            let read = |path: &'a String| {
                let offset = ("offset", given.any(&["offset", "start_line", "line_offset"]));
                let limit = ("limit", given.any(&["limit", "n_lines"]));
                call("Read", [("file_path", Some(path.as_str().into())), offset, limit])
            };
            return tool.paths.iter().map(read).collect();
        }
        ToolKind::Shell => {
            let command = tool.command.as_deref().map(Draft::from);
            call("Bash", [("command", command), ("description", given.any(&["description"]))])
        }
        ToolKind::Search => {
            let pattern = Some(given.text_or(&["pattern", "query"], "*"));
            let finds_text =
                ["grep", "search"].iter().any(|word| tool.name.to_lowercase().contains(word));
            if finds_text && given.0.text("target") != "files" {
                let glob =
                    given.any(&["glob", "include", "include_pattern", "file_glob", "glob_pattern"]);
                call("Grep", [("pattern", pattern), ("path", path()), ("glob", glob)])
            } else {
                call("Glob", [("pattern", pattern), ("path", path())])
            }
        }
        ToolKind::Web => return web(tool, &given),
        ToolKind::Agent => {
            let first_task = || ToolInput(given.0.objects("tasks").next()?).any(&["task", "goal"]);
            let kind =
                given.text_or(&["subagent_type", "agent_name", "agent_type"], "general-purpose");
            let fields = [
                ("description", Some(given.text_or(&["description"], ""))),
                ("prompt", given.any(&["prompt", "message", "goal"]).or_else(first_task)),
                ("subagent_type", Some(kind)),
            ];
            call("Agent", fields)
        }
        ToolKind::Ask => {
            let single = BTreeMap::from([("question", given.raw(&["question", "message"]))]);
            let questions = given.any(&["questions"]).unwrap_or_else(|| Draft::of(&[single]));
            call("AskUserQuestion", [("questions", Some(questions))])
        }
        ToolKind::Mcp => ClaudeCall { name: mcp_name(&tool.name), ..as_given(tool) },
        ToolKind::Edit | ToolKind::Read | ToolKind::Other => as_given(tool),
    };
    vec![one]
}

/// Where an agent parts server and tool by one underscore or a hyphen, the first is taken for that
/// one.
fn mcp_name(name: &str) -> String {
    let name = name.strip_prefix("mcp_").unwrap_or(name).trim_start_matches('_');
    let parts = ["___", "__"]
        .iter()
        .find_map(|gap| name.split_once(gap))
        .or_else(|| name.split_once(['_', '-']));
    parts.map_or_else(|| format!("mcp__{name}"), |(server, tool)| format!("mcp__{server}__{tool}"))
}

fn web<'a>(tool: &'a Tool, given: &ToolInput<'a>) -> Vec<ClaudeCall<'a>> {
    if let Some(query) = given.any(&["query"]) {
        return vec![call("WebSearch", [("query", Some(query))])];
    }
    let prompt = given.0.text("prompt");
    let listed = given.0.items("urls").filter(|url| url.get().starts_with('"')).map(Draft::from);
    let in_prompt = prompt.split_whitespace().filter(|word| word.contains("://")).map(Draft::of);
    let urls = given.text(&["url", "path"]).into_iter().chain(listed).chain(in_prompt);
    let fetch = |url| {
        call("WebFetch", [("url", Some(url)), ("prompt", Some(given.text_or(&["prompt"], "")))])
    };
    let calls: Vec<_> = urls.take(MAX_ITEMS + 1).map(fetch).collect();
    if calls.is_empty() { vec![as_given(tool)] } else { calls }
}

/// Claude Code deletes no files with a tool, so a deletion is an edit without text.
fn edit(Edit { path, old, new, is_for_all }: Edit) -> ClaudeCall {
    let path = (
        "file_path",
        Some(if let Cow::Borrowed(path) = path { path.into() } else { Draft::of(&path) }),
    );
    match old {
        None => call("Write", [path, ("content", Some(new))]),
        old => {
            let all = ("replace_all", Some(Draft::json(if is_for_all { "true" } else { "false" })));
            call("Edit", [path, ("old_string", old), ("new_string", Some(new)), all])
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn translated(name: &str, kind: ToolKind, paths: &[&str], input: &Value) -> Value {
        let paths = paths.iter().map(|path| (*path).to_owned()).collect();
        let input = serde_json::value::to_raw_value(input).ok().map(Into::into);
        let tool = Tool { name: name.to_owned(), kind, paths, input, ..Tool::default() };
        translate(&tool, Path::new("/p"))
            .into_iter()
            .map(|call| json!([call.name, call.input.finish().parse::<Value>().unwrap()]))
            .collect()
    }

    fn edited(path: &str, old: &str, new: &str) -> Value {
        json!(["Edit", {
            "file_path": path, "old_string": old, "new_string": new, "replace_all": false,
        }])
    }

    #[test]
    fn a_patch_becomes_one_call_for_each_file() {
        let patch = "*** Begin Patch\n*** Add File: a\n+new\n*** Update File: sub/../b\n\
            *** Move to: d\n\
                     @@\n same\n-old\n+new\n*** Delete File: c\n*** End Patch";
        assert_eq!(
            translated(
                "apply_patch",
                ToolKind::Edit,
                &["/p/a", "/p/b", "/p/d", "/p/c"],
                &json!({"command": patch})
            ),
            json!([
                ["Write", {"file_path": "/p/a", "content": "new\n"}],
                edited("/p/b", "same\nold\n", "same\nnew\n"),
                edited("/p/c", "", ""),
                edited("/p/d", "", ""),
            ])
        );
    }

    #[test]
    fn each_agents_replacement_is_an_edit() {
        for input in [
            json!({"filePath": "a", "oldString": "x", "newString": "y"}),
            json!({"path": "a", "old_string": "x", "new_string": "y"}),
            json!({"path": "a", "edits": [{"oldText": "x", "newText": "y"}]}),
        ] {
            assert_eq!(
                translated("edit", ToolKind::Edit, &["/p/a"], &input),
                json!([edited("/p/a", "x", "y")])
            );
        }
        let by_line = json!({"input": "[a#1f2e]\nPUT 1.=1:\n+y"});
        assert_eq!(
            translated("edit", ToolKind::Edit, &["/p/a"], &by_line),
            json!([edited("/p/a", "", "y\n")])
        );
    }

    #[test]
    fn other_tools_get_claudes_names_and_fields() {
        let check = |name, kind, paths: &[&str], input: Value, expected: Value| {
            assert_eq!(translated(name, kind, paths, &input), json!([expected]));
        };
        check(
            "read",
            ToolKind::Read,
            &["/p/a"],
            json!({"path": "a"}),
            json!(["Read", {"file_path": "/p/a"}]),
        );
        let search = json!({"pattern": "x", "include": "*.c"});
        check(
            "grep",
            ToolKind::Search,
            &[],
            search,
            json!(["Grep", {"pattern": "x", "glob": "*.c"}]),
        );
        check(
            "ls",
            ToolKind::Search,
            &["/p"],
            json!({}),
            json!(["Glob", {"pattern": "*", "path": "/p"}]),
        );
        let fetch = json!(["WebFetch", {"url": "http://a.test", "prompt": "sum up http://a.test"}]);
        check("web_fetch", ToolKind::Web, &[], json!({"prompt": "sum up http://a.test"}), fetch);
        check("todo", ToolKind::Other, &[], json!({"a": 1}), json!(["todo", {"a": 1}]));
        for name in ["mcp__lab__ping_all", "mcp__lab_ping_all", "mcp_lab_ping_all", "lab_ping_all"]
        {
            check(name, ToolKind::Mcp, &[], json!({}), json!(["mcp__lab__ping_all", {}]));
        }
    }
}
