use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};

use super::out::{self, BOLD, DIM, GOOD, PLAIN, WARN, paint};
use crate::config::Env;
use crate::event::{self, Mode};
use crate::hooks::tree::inventory::{self, Item};
use crate::service::scripts::{self, Survey};

/// List the scripts that apply here, in running order, with anything that keeps one from working
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter list --event tool_use")]
pub struct Args {
    /// Only this event's scripts
    #[arg(long)]
    event: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Exit with 1 if there is any problem
    #[arg(long)]
    check: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    let mut trees = scripts::trees(env)?;
    if let Some(event) = &args.event {
        if event != "all" {
            event::check_name(event)?;
        }
        for Survey { items, .. } in &mut trees {
            items.retain(|item| item.event == *event || item.event == "all");
        }
        if let Some(meant) = inventory::meant_event(event) {
            out::warning(format!("no agent fires `{event}`; did you mean `{meant}`?"));
        }
    }
    let is_sound = |tree: &Survey| {
        tree.problems.is_empty() && tree.items.iter().all(|item| item.problems.is_empty())
    };
    let homeless = scripts::homeless(env);
    let code = super::exit_code(!args.check || (homeless.is_none() && trees.iter().all(is_sound)));
    if args.json {
        let scripts =
            trees.iter().flat_map(|tree| tree.items.iter().map(move |item| as_json(tree, item)));
        out::json(&scripts.collect::<Vec<_>>());
        // These have no script to be listed with.
        let unlisted =
            trees.iter().filter(|tree| tree.items.is_empty()).flat_map(|tree| &tree.problems);
        out::warnings(unlisted.chain(&homeless));
        return Ok(code);
    }
    out::findings(homeless.into_iter().chain(env.off_problem()));
    if trees.is_empty() {
        say!("No hooks apply here. Add some with `tenter rule` or `tenter recipe add`.");
    }
    for (index, Survey { tree, problems, items }) in trees.iter().enumerate() {
        let gap = if index == 0 { "" } else { "\n" };
        let access = paint(DIM, format!("({})", tree.access().as_ref()));
        say!("{gap}{} {access}", paint(BOLD, env.relative(&tree.dir)));
        for problem in problems {
            out::finding("  ", WARN, problem);
        }
        print_items(items);
    }
    Ok(code)
}

fn print_items(items: &[Item]) {
    if items.is_empty() {
        say!("  {}", paint(DIM, "no scripts"));
    }
    let row = |item: &Item| {
        let (style, kind) = match item.script.mode {
            _ if !item.enabled => (DIM, "off"),
            _ if item.script.is_windows_only() => (DIM, "skipped"),
            Mode::Sync => (GOOD, "gate"),
            Mode::Async | Mode::All => (PLAIN, "async"),
        };
        let note = if item.script.is_windows_only() {
            "Windows-only".to_owned()
        } else {
            crate::text::one_line(&item.script.options().written.join(" "), 70)
        };
        vec![
            (style, kind.to_owned()),
            (if item.enabled { PLAIN } else { DIM }, item.script.label()),
            (DIM, note),
        ]
    };
    for (line, item) in out::cut_columns(2, items.iter().map(row)).iter().zip(items) {
        say!("  {line}");
        item.problems.iter().for_each(|problem| out::finding("    ", WARN, problem));
    }
}

fn as_json(Survey { tree, problems, .. }: &Survey, item: &Item) -> Value {
    json!({
        "event": item.event,
        "name": item.script.name(),
        "path": item.script.path.to_string_lossy(),
        "tree": tree.dir.to_string_lossy(),
        "trust": tree.access().as_ref(),
        "sync": item.script.mode == Mode::Sync,
        "enabled": item.enabled && !item.script.is_windows_only(),
        "only": item.narrowed,
        "timeout": item.script.time_limit().as_secs_f64(),
        "options": item.script.options().written,
        "problems": problems.iter().chain(&item.problems).collect::<Vec<_>>(),
    })
}
