//! A project's past calls, as the history has them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Past, Then, strength};
use crate::adapter::mcp_tool;
use crate::agents;
use crate::config::Env;
use crate::dispatch::replay::PastCall;
use crate::event::{Run, Time, Tool, ToolKind};
use crate::facts::secrets::marks_as_words;
use crate::json::Object;
use crate::problem::Problem;
use crate::service::history::{Filter, Project};
use crate::store::history::{Entry, Query};
use crate::text::count;

pub(super) fn read(env: &Env, project: &Path, since: Time) -> Result<Past> {
    let (mut past, mut project) = (Past::default(), Project::at(env, project));
    let (mut cut, mut foreign) = (0, 0);
    // By session and call: its place in the list.
    let mut latest: HashMap<(String, u64), usize> = HashMap::new();
    let problems =
        Filter { since: Some(since), ..Filter::default() }.each(env, Query::ALL, |entry| {
            let Some(call) = entry.tool.as_ref().filter(|_| project.contains(&entry.project))
            else {
                return;
            };
            let key = (entry.id.unwrap_or_default().to_owned(), call.key());
            match entry.event {
                "tool_use" => {
                    latest.remove(&key);
                    match rebuild(env, entry) {
                        _ if entry.truncated => cut += 1,
                        None => foreign += 1,
                        Some(call) => {
                            latest.insert(key, past.calls.len());
                            past.calls.push((call, then(entry)));
                        }
                    }
                }
                "permission_request" if entry.asked && call.kind != ToolKind::Ask => {
                    if let Some(place) = latest.remove(&key) {
                        past.calls[place].1.had_dialog = Some(true);
                    }
                }
                _ => {}
            }
        })?;
    let apart = [
        (cut, "too long to be stored whole", "the history keeps 16 KiB of a field"),
        (foreign, "made by an agent that this version of Tenter does not know", ""),
    ];
    let apart = apart.into_iter().filter(|(calls, ..)| *calls > 0);
    past.left_out.extend(apart.map(|(calls, how, why)| {
        Problem::new(format!("not replayed: {} {how}", count(calls, "call")), why)
    }));
    past.left_out.extend(problems);
    Ok(past)
}

fn then(entry: &Entry) -> Then {
    // A call that waited for the user has their answer as its verdict.
    let verdict = if entry.asked { "ask" } else { entry.verdict };
    let is_behind_it = |run: &Run| {
        let has_failed = run.ms.is_some() && run.exit_code() != Some(0);
        let has_note = |word| run.notes.iter().any(|note| note == word);
        (has_note(verdict) || (verdict == "block" && has_failed)) && !has_note("on trial")
    };
    let runs = if verdict == "pass" { Vec::new() } else { entry.runs() };
    let gates = runs.into_iter().filter(is_behind_it).map(|run| run.script).collect();
    Then {
        strength: strength(verdict),
        gates,
        had_dialog: Some(false),
        marked: entry.hidden.then(|| entry.payload().get("tool")).flatten(),
    }
}

/// The call is read anew from its arguments, so that its facts are today's.
fn rebuild(env: &Env, entry: &Entry) -> Option<PastCall> {
    let json = marks_as_words(entry.json);
    let (agent, payload) = (agents::find(entry.agent.as_deref()?).ok()?, Object::salvage(&json).0);
    let (stored, cwd): (Tool, _) = (payload.get("tool")?, PathBuf::from(payload.text("cwd")));
    let (id, name, input) = (stored.id.clone(), stored.name.clone(), stored.raw_input());
    let mut tool = if stored.kind == ToolKind::Mcp && agent.census.tool(&name).is_none() {
        mcp_tool(id, name, input)
    } else {
        agent.tool(env, &cwd, (id, name), input)
    };
    // Some of what an adapter knew was in the rest of the agent's message.
    if (tool.kind, &tool.command) != (stored.kind, &stored.command) || stored.is_foreign_code {
        (tool.kind, tool.is_foreign_code) = (stored.kind, stored.is_foreign_code);
        (tool.command, tool.unsure) = (stored.command, stored.unsure);
    }
    if tool.kind != ToolKind::Shell {
        stored.paths.into_iter().for_each(|path| tool.add_path(path));
    }
    let (session, subagent, model) =
        (payload.string("session"), payload.string("subagent"), payload.string("model"));
    let time = Time::parse(&payload.text("time")).filter(|_| entry.held_ms > 0).unwrap_or(entry.at);
    Some(PastCall { agent, session, subagent, model, time, cwd, tool: tool.into() })
}
