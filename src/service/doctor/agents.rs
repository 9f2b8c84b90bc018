//! For each agent: installed, which version, connected, and really active?

use std::panic::resume_unwind;
use std::path::Path;
use std::thread::ScopedJoinHandle;

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;

use super::Check;
use crate::adapter::Agent;
use crate::agents;
use crate::config::{Env, Repository};
use crate::connect::binary::{self, Binary, private_copy};
use crate::connect::{Site, Version};
use crate::os::files;
use crate::problem::Problem;
use crate::service::proof::{LastProof, Standing};
use crate::store::Store;
use crate::store::journal::{self, Line};

pub fn check(env: &Env) -> Result<Vec<Check>> {
    let binary = Binary::choose(env).map(|binary| binary.path).or_else(|_| env.binary())?;
    let cwd = env.cwd().unwrap_or_else(|_| "/".into());
    let lines = Store::open(env).map(|store| journal::read(&store)).unwrap_or_default();
    // Some agents take seconds to tell their version.
    let mut checks: Vec<Check> = std::thread::scope(|scope| {
        let threads = agents::ALL
            .iter()
            .map(|agent| scope.spawn(|| check_agent(env, agent, &binary, &cwd, &lines)));
        let join =
            |thread: ScopedJoinHandle<_>| thread.join().unwrap_or_else(|it| resume_unwind(it));
        threads.collect_vec().into_iter().map(join).collect()
    });
    // Leaving one agent out is a choice. With none connected, no hook runs anywhere.
    if checks.iter().all(|check| check.facts["connected"] == false) {
        for check in &mut checks {
            let asks_to_connect = |note: &mut Problem| note.hint.starts_with("run `tenter connect");
            check.problems.extend(check.notes.extract_if(.., asks_to_connect));
        }
    }
    Ok(checks)
}

fn check_agent(
    env: &Env,
    agent: &'static Agent,
    binary: &Path,
    cwd: &Path,
    lines: &[Line],
) -> Check {
    let mut check = Check::new(agent.title, "");
    let root = Repository::root_of(cwd);
    let sites = agent.sites(env, binary, &root);
    let (installed, version) = (agent.is_installed(env), sites[0].version());
    let (mut connected, mut active) = (false, false);
    // In the home folder, a project's files are the user's own.
    let first_file =
        |site: &Site| Some(files::resolve(&site.setup.entries(site).ok()?.first()?.path));
    let is_one = first_file(&sites[0]).is_some_and(|file| Some(file) == first_file(&sites[1]));
    for site in &sites[..if is_one { 1 } else { 2 }] {
        match examine(agent, site, cwd) {
            Ok(Some((obstacles, note))) => {
                (connected, active) = (true, active || obstacles.is_empty());
                check.problems.extend(obstacles);
                check.notes.extend(note.into_iter().chain((agent.remarks)(site)));
            }
            Err(error) if installed => {
                check.problems.push(Problem::of(&error, "correct that file"));
            }
            Ok(None) | Err(_) => {}
        }
    }
    check.problems.dedup();
    if installed && !connected {
        let hint = format!("run `tenter connect {}`", agent.name);
        check.notes.push(Problem::new("no hook runs for this agent", hint));
    }
    if version.zip(agent.tested).is_some_and(|(version, tested)| version < tested) {
        let cause = "it is older than the version tested, and may lack events";
        check.notes.push(Problem::new(cause, "update it, then run `tenter connect` again"));
    }
    let is_provable = connected && installed && !agent.proof.is_empty();
    let proof = is_provable.then(|| judge_proof(env, agent, version, &mut check));
    if proof.is_none_or(|(word, _)| word != "holds") {
        check.notes.extend(version.and_then(|version| agent.newer_than_tested(version)));
    }
    let unknown = journal::unknown_tools(lines, agent.name);
    check.notes.extend(agent.unknown_tools(&unknown));
    check.notes.extend(agent.unproved().filter(|_| connected));
    let tested =
        agent.tested.map_or_else(|| "unproved".to_owned(), |tested| format!("tested: {tested}"));
    let found = match version {
        Some(version) if Some(version) == agent.tested => format!("{version} (as tested)"),
        Some(version) => format!("{version} ({tested})"),
        None if installed => format!("unknown version ({tested})"),
        None if agent.tested.is_none() => format!("not installed ({tested})"),
        None => "not installed".to_owned(),
    };
    let state = match (connected, active) {
        (true, true) => ", connected and active",
        (true, false) => ", connected but not active",
        _ if installed => ", not connected",
        _ => "",
    };
    check.summary = found + state + proof.map_or("", |(_, words)| words);
    check.facts = json!({
        "agent": agent.name,
        "installed": installed,
        "version": version.map(|version| version.to_string()),
        "tested": agent.tested.map(|tested| tested.to_string()),
        "connected": connected,
        "active": active,
        "proof": proof.map(|(word, _)| word),
        "unknown_tools": unknown,
    });
    check
}

/// How the installed version stands with `doctor --prove`: in a word, and for the summary.
fn judge_proof(
    env: &Env,
    agent: &Agent,
    version: Option<Version>,
    check: &mut Check,
) -> (&'static str, &'static str) {
    let untried = ("untried", ", not proved here");
    let Some(last) = LastProof::of(env, agent) else { return untried };
    let again = format!("run `tenter doctor --prove {}`", agent.name);
    match last.standing {
        _ if last.version != version.map(|version| version.to_string()) => {
            let then = last.version.as_deref().unwrap_or("an unknown version");
            check.notes.push(Problem::new(
                format!("it has changed since the proof, which ran on {then}"),
                again,
            ));
            untried
        }
        Standing::Holds => ("holds", ", proved here"),
        Standing::CannotBeProved => ("cannot-be-proved", ", cannot be proved here"),
        Standing::Fails => {
            let cause =
                format!("these checks failed in its last proof: {}", last.failed.join(", "));
            check.problems.push(Problem::new(cause, format!("remove the cause, and {again}")));
            ("fails", ", failed its proof")
        }
    }
}

/// What keeps a connected agent from running hooks in `cwd`.
pub fn obstacle(env: &Env, agent: &Agent, cwd: &Path) -> Option<Problem> {
    let (binary, root) = (env.binary().ok()?, Repository::root_of(cwd));
    let examined = agent.sites(env, &binary, &root).map(|site| examine(agent, &site, cwd));
    let firsts = examined.into_iter().flatten().flatten().map(|(all, _)| all.into_iter().next());
    // One entry that works is enough.
    firsts.collect::<Option<Vec<_>>>()?.into_iter().next()
}

/// If the site is connected: what keeps its hooks from running, and a note.
fn examine(
    agent: &Agent,
    site: &Site,
    cwd: &Path,
) -> Result<Option<(Vec<Problem>, Option<Problem>)>> {
    let Some(connection) = site.connection()? else { return Ok(None) };
    let flag = if site.project.is_some() { "--local " } else { "" };
    let reconnect = format!("run `tenter connect {flag}{}`", site.name);
    if site.env.which(&connection.binary).is_none() {
        let called = site.env.pretty(&connection.binary);
        let cause = format!("its entry calls {called}, which has moved or is gone");
        return Ok(Some((vec![Problem::new(cause, reconnect)], None)));
    }
    let cause = match connection.missing.iter().map(|hook| hook.event).join(", ") {
        events if events.is_empty() => "its entry is incomplete or was edited".to_owned(),
        events => format!("its entry is incomplete: it lacks {events}, so no gate runs there"),
    };
    let incomplete = (!connection.current).then(|| Problem::new(cause, &reconnect));
    let mut note = wrong_binary(site, &connection.binary, &reconnect).or(incomplete);
    let mut obstacles = (agent.obstacles)(site, cwd);
    let sees_no_call = connection.missing.iter().any(|hook| hook.is_for_calls);
    obstacles.extend(note.take_if(|_| sees_no_call));
    Ok(Some((obstacles, note)))
}

/// What is wrong with an entry that calls `called`, which exists.
fn wrong_binary(site: &Site, called: &Path, reconnect: &str) -> Option<Problem> {
    let (env, name) = (site.env, site.env.pretty(called));
    if let Some(risk) = binary::risk_of(env, called) {
        return Some(Problem::new(format!("its entry calls {name}, in {risk}"), reconnect));
    }
    let is_the_copy = private_copy::path(env).is_ok_and(|copy| copy == called);
    let is_another = called.canonicalize().ok() != site.binary.canonicalize().ok();
    // A project's file could name any program, so that one is not asked.
    let may_ask = is_the_copy || (is_another && site.project.is_none() && called.is_absolute());
    let version = may_ask.then(|| binary::version_of(called)).flatten();
    let (what, hint) = match version.zip(binary::own_version()) {
        Some((theirs, ours)) if theirs != ours => (
            format!("another tenter, {name}, which is {theirs} while this one is {ours}"),
            if theirs < ours { reconnect } else { "upgrade this one" },
        ),
        None if is_the_copy => (format!("{name}, which does not run"), reconnect),
        _ if is_another => (format!("another tenter, {name}"), reconnect),
        _ => return None,
    };
    Some(Problem::new(format!("its entry calls {what}"), hint))
}
