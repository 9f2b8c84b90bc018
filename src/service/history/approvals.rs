//! The calls that the user approves again and again, and the rule that would spare them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use crate::config::Env;
use crate::event::ToolKind;
use crate::facts::filter::approving_patterns;
use crate::facts::line;
use crate::facts::programs::Programs;
use crate::store::history::{Call, Entry};
use crate::{agents, text};

#[derive(Serialize)]
pub struct Approval {
    pub project: String,
    /// What the calls have in common.
    pub what: String,
    pub count: usize,
    /// The command line that would spare it, to be run in the project.
    pub rule: Option<String>,
    /// Why there is none.
    pub no_rule: Option<String>,
}

type Rule = Result<String, String>;

#[derive(Default)]
pub struct Approvals {
    /// By session and call: those that the user is asked about, with the gate that asked.
    open: BTreeMap<(String, u64), Option<String>>,
    counts: BTreeMap<(String, String, Rule), usize>,
}

impl Approvals {
    /// Whether [`Self::take`] would have to look at its call.
    pub fn concern(&self, entry: &Entry) -> bool {
        let calls_of = |id: &str| (id.to_owned(), 0)..=(id.to_owned(), u64::MAX);
        let waits = |id| !self.open.is_empty() && self.open.range(calls_of(id)).next().is_some();
        entry.asked || entry.id.is_some_and(waits)
    }

    /// A call counts as approved once its result comes.
    pub fn take(&mut self, env: &Env, entry: &Entry) {
        let Some((id, call)) =
            entry.id.zip(entry.tool.as_ref()).filter(|(_, call)| call.kind != ToolKind::Ask)
        else {
            return;
        };
        let key = (id.to_owned(), call.key());
        match entry.event {
            "tool_use" | "mcp_call" | "permission_request"
                if entry.asked && entry.verdict != "block" =>
            {
                let asker =
                    entry.runs().into_iter().find(|run| run.notes.iter().any(|note| note == "ask"));
                let gate = self.open.entry(key).or_default();
                *gate = gate.take().or(asker.map(|run| run.script));
            }
            "tool_use" => drop(self.open.remove(&key)),
            "tool_result" => {
                let agent = entry.agent.as_deref().and_then(|name| agents::find(name).ok());
                let Some((gate, agent)) = self.open.remove(&key).zip(agent) else { return };
                // A plugin reports a call that the user has refused as one that failed.
                if agent.abilities.routes().any(|(_, route)| route == "plugin")
                    && !entry.payload().flag("ok")
                {
                    return;
                }
                let (what, mut rule) = suggest(env, call, entry);
                if let Some(gate) = gate {
                    rule = Err(format!("{gate} asks about it, and a rule cannot override that"));
                } else if !agent.abilities.accepts().allow {
                    rule = Err(format!("no rule can approve a call under {}", agent.title));
                }
                *self.counts.entry((entry.project.to_string(), what, rule)).or_default() += 1;
            }
            _ => {}
        }
    }

    pub fn most_frequent(self) -> impl Iterator<Item = Approval> {
        let repeated = self.counts.into_iter().filter(|(_, count)| *count > 1);
        repeated.sorted_by_key(|(_, count)| Reverse(*count)).map(
            |((project, what, rule), count)| Approval {
                project,
                what,
                count,
                no_rule: rule.clone().err(),
                rule: rule.ok(),
            },
        )
    }
}

fn rule_line(subject: &str, filter: &str, values: &[String]) -> String {
    let words = subject.split(|c: char| !c.is_ascii_alphanumeric());
    let name = words.filter(|word| !word.is_empty()).take(6).join("-");
    let filters =
        values.iter().map(|value| format!("--{filter} {}", text::shell_word(value))).join(" ");
    format!("tenter rule allow-{name} --allow {filters}")
}

/// What calls like this one have in common, and the rule for them.
fn suggest(env: &Env, call: &Call, entry: &Entry) -> (String, Rule) {
    let project = Path::new(entry.project.as_ref());
    let too_wide = || (call.summary(), Err("no rule would be narrow enough".to_owned()));
    if let Some(command) = &call.command {
        let is_read = !entry.truncated && !entry.payload().object("tool").has("unsure");
        let line = line::read(
            command,
            line::Start {
                cwd: project.into(),
                home: env.home().ok().map(Into::into),
                ..line::Start::default()
            },
        )
        .filter(|_| is_read);
        let Some(patterns) = line.and_then(|line| approving_patterns(&line, &Programs::default()))
        else {
            return too_wide();
        };
        let what = patterns.join(", ");
        return (what.clone(), Ok(rule_line(&what, "runs", &patterns)));
    }
    let filter = match call.kind {
        ToolKind::Edit => "writes",
        ToolKind::Read | ToolKind::Search => "reads",
        _ => return (call.name.clone(), Err("no filter fits this tool".to_owned())),
    };
    // In the project it is the top folder, and elsewhere just that file. Hidden folders contain
    // hooks and settings.
    let glob = |path: &String| {
        let glob = match Path::new(path).strip_prefix(project).ok().map(Path::to_string_lossy) {
            Some(inside) => inside.split_inclusive('/').next()?.to_owned(),
            None => env.pretty(Path::new(path)),
        };
        let is_plain = glob.chars().all(|c| c.is_alphanumeric() || "~/._- ".contains(c));
        let glob = if glob.contains('/') { glob } else { format!("./{glob}") };
        (is_plain
            && !glob.contains("/.")
            && (glob.starts_with("./") || !glob.starts_with(['.', '-'])))
        .then_some(glob)
    };
    let globs: Option<Vec<_>> = call.paths.iter().map(glob).unique().collect();
    let Some(globs) = globs.filter(|globs| !globs.is_empty()) else { return too_wide() };
    let what = format!("{} {}", call.kind.name(), globs.join(", "));
    (what.clone(), Ok(rule_line(&what, filter, &globs)))
}
