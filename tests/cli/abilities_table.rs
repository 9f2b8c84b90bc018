//! The table in `docs/agents.md` is what the adapters declare. `UPDATE_DOCS=1` rewrites it.

use std::fs;

use serde_json::Value;

use crate::support::Sandbox;
use crate::support::sandbox::repository;

const MARKS: [&str; 2] = ["<!-- abilities -->\n", "<!-- /abilities -->"];

fn word(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn marked(agent: &Value, word: &str) -> String {
    let is_unproved = agent["tested"].is_null();
    format!("{word}{}", if is_unproved && !["absent", "no"].contains(&word) { "?" } else { "" })
}

fn table(agents: &[Value]) -> String {
    let row = |name: &str, cell: &dyn Fn(&Value) -> String| {
        format!("| {name} | {} |\n", agents.iter().map(cell).collect::<Vec<_>>().join(" | "))
    };
    let mut text = row("", &|agent| format!("`{}`", word(&agent["agent"])));
    text += &row("---", &|_| "---".to_owned());
    text +=
        &row("tested version", &|agent| agent["tested"].as_str().unwrap_or("unproved").to_owned());
    for (index, event) in agents[0]["events"].as_array().unwrap().iter().enumerate() {
        text += &row(&format!("`{}`", word(&event["name"])), &|agent| {
            marked(agent, word(&agent["events"][index]["support"]))
        });
    }
    for answer in ["block", "context", "ask", "allow", "rewrite", "output"] {
        let takes = |agent: &Value| agent["answers"].as_array().unwrap().contains(&answer.into());
        text += &row(&format!("answer: {answer}"), &|agent| {
            marked(agent, if takes(agent) { "yes" } else { "no" })
        });
    }
    for kind in ["permission", "question", "ask"] {
        text += &row(&format!("request: {kind}"), &|agent| {
            marked(agent, agent["requests"][kind].as_str().unwrap_or("absent"))
        });
    }
    text
}

fn absences(agents: &[Value]) -> String {
    let absences = agents.iter().flat_map(|agent| {
        let absent =
            agent["events"].as_array().unwrap().iter().filter(|event| event["support"] == "absent");
        absent.map(|event| {
            format!(
                "- `{}` is absent under `{}`: {}.\n",
                word(&event["name"]),
                word(&agent["agent"]),
                word(&event["why"])
            )
        })
    });
    absences.collect()
}

#[test]
#[expect(clippy::disallowed_methods, reason = "a switch for whoever runs the test")]
fn the_docs_show_what_the_adapters_declare() {
    let sandbox = Sandbox::new();
    let table_of = |name| sandbox.tenter(&["events", "--agent", name, "--json"]).ok().json();
    let agents: Vec<Value> = tenter::agents::names().into_iter().map(table_of).collect();
    let path = repository("docs/agents.md");
    let page = fs::read_to_string(&path).unwrap();
    let (start, end) =
        (page.find(MARKS[0]).unwrap() + MARKS[0].len(), page.find(MARKS[1]).unwrap());
    // One table would be too wide to read.
    let expected =
        agents.chunks(7).map(|some| table(some) + "\n").collect::<String>() + &absences(&agents);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, [&page[..start], &expected, &page[end..]].concat()).unwrap();
    } else {
        assert_eq!(&page[start..end], expected, "run this test with UPDATE_DOCS=1");
    }
}
