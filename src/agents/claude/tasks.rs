//! Tells a background task's report from a prompt. Both come as `UserPromptSubmit`.

use crate::adapter::Memory;
use crate::json::Object;

const KEY: &str = "tasks";
/// The report of a task that is forgotten is judged as a prompt.
const MAX_TASKS: usize = 256;
const MAX_ID_BYTES: usize = 64;

/// Notes the background tasks that a message names.
pub fn remember(json: &Object, memory: &mut Memory) {
    let response = json.object("tool_response");
    let started =
        ["backgroundTaskId", "taskId", "agentId"].into_iter().filter_map(|id| response.string(id));
    let running =
        json.objects("background_tasks").filter_map(|task| task.string("id")).take(MAX_TASKS);
    let ids = started.chain(running).chain(json.string("agent_id"));
    for id in ids.filter(|id| id.len() <= MAX_ID_BYTES) {
        let known = memory.entry(KEY.to_owned()).or_default();
        if !known.lines().any(|known| known == id) {
            let all: Vec<&str> =
                [id.as_str()].into_iter().chain(known.lines()).take(MAX_TASKS).collect();
            *known = all.join("\n");
        }
    }
}

/// Anyone can type the tags, so it must be nothing but reports of this session's own tasks.
pub fn is_report(json: &Object, prompt: &str, memory: &Memory) -> bool {
    let is_known = |report: &str| {
        let rest = report.trim_start().strip_prefix("<task-notification>")?;
        let (id, _) = rest.trim_start().strip_prefix("<task-id>")?.split_once("</task-id>")?;
        let is_own = memory.get(KEY)?.lines().any(|known| known == id);
        Some(is_own && report.ends_with("</task-notification>"))
    };
    let mut parts = prompt.trim_end().split_inclusive("</task-notification>");
    prompt.starts_with("<task-notification>")
        && match json.string("source") {
            Some(source) => source == "system",
            None => parts.all(|part| is_known(part) == Some(true)),
        }
}
