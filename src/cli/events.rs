use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use super::out::{self, BOLD, DIM, GOOD, PLAIN};
use crate::adapter::{Abilities, Agent, Support};
use crate::agents;
use crate::event::{CATALOG, EventInfo};

/// List the events, or what one agent can do with each
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter events --agent codex")]
pub struct Args {
    /// Show whether this agent blocks, observes, derives or lacks each event
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<()> {
    match args.agent.as_deref().map(agents::find).transpose()? {
        Some(agent) if args.json => out::json(&json!({
            "agent": agent.name,
            "tested": agent.tested.map(|tested| tested.to_string()),
            "answers": agent.abilities.answers,
            "requests": agent.abilities.routes().collect::<Value>(),
            "events": CATALOG.iter().map(|event| with_support(event, agent)).collect::<Vec<_>>(),
        })),
        None if args.json => out::json(&CATALOG),
        Some(agent) => print_abilities(agent),
        None => {
            let row = |event: &EventInfo| {
                vec![
                    (BOLD, event.name.to_owned()),
                    (PLAIN, event.when.to_owned()),
                    (PLAIN, event.gate.unwrap_or_default().to_owned()),
                ]
            };
            out::headed_table("EVENT, WHEN, A FAILED GATE", CATALOG.iter().map(row));
        }
    }
    Ok(())
}

fn with_support(event: &EventInfo, agent: &Agent) -> Value {
    let mut value = json!(event);
    value["support"] = json!(agent.abilities.support(event.name));
    value["why"] = json!(agent.abilities.why_absent(event.name));
    value
}

fn print_abilities(agent: &Agent) {
    let abilities = &agent.abilities;
    let mark = if agent.tested.is_some() { "" } else { " (unproved)" };
    let row = |event: &EventInfo| {
        let support = abilities.support(event.name);
        let style = match support {
            Support::Blocks => GOOD,
            Support::Absent => DIM,
            _ => PLAIN,
        };
        vec![
            (BOLD, event.name.to_owned()),
            (style, support.word().to_owned() + if support == Support::Absent { "" } else { mark }),
            (DIM, abilities.why_absent(event.name).unwrap_or_default().to_owned()),
        ]
    };
    say!(
        "{} {}",
        agent.title,
        agent.tested.map_or_else(|| "(unproved)".to_owned(), |tested| tested.to_string())
    );
    out::table("  ", CATALOG.iter().map(row));
    let (taken, lacking): (Vec<&str>, Vec<&str>) =
        Abilities::ANSWERS.iter().partition(|answer| abilities.answers.contains(answer));
    let taken = taken.iter().map(|answer| format!("{answer}{mark}")).join(", ");
    say!("\nReplies that it accepts: {taken}");
    if !lacking.is_empty() {
        say!("Replies that it does not accept: {}", lacking.join(", "));
    }
    let routes = abilities.routes().map(|(kind, route)| format!("{kind} ({route})")).join(", ");
    out::styled(PLAIN, format!("Requests that `tenter answer` can answer{mark}: {routes}"));
}
