//! Turns each `agent.toml` into constants. A key is the field of that name, so the compiler finds
//! one that is misspelt.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use heck::{ToSnakeCase, ToUpperCamelCase};
use itertools::Itertools;
use toml_edit::{DocumentMut, Item};

pub fn compile(out: &Path) -> Result<()> {
    let mut modules = Vec::new();
    for path in glob::glob("src/agents/*/agent.toml")?.flatten() {
        let file = fs::read_to_string(&path)?.parse::<DocumentMut>();
        let mut file = file.with_context(|| path.display().to_string())?;
        let name = path.iter().nth(2).unwrap_or_default().to_string_lossy();
        let [census, dialect, events] =
            ["census", "dialect", "plugin-events"].map(|key| file.remove(key).unwrap_or_default());
        let [rules, proof] = ["rules.toml", "proof.toml"]
            .map(|name| fs::read_to_string(path.with_file_name(name)).unwrap_or_default());
        modules.push(format!(
            "pub mod {name} {{ use super::*;
            pub const CENSUS: Census = Census {{ {} ..Census::NONE }};
            pub const DIALECT: Dialect = Dialect {{ {} ..Dialect::PLAIN }};
            pub const EVENTS: &str = {:?};
            pub const fn agent(protocol: &'static dyn Protocol, census: Census) -> Agent {{
                Agent {{ {} rules: {rules:?}, proof: {proof:?},
                ..Agent::new({name:?}, protocol, census) }} }} }}",
            fields(&census),
            fields(&dialect),
            words(&events).join(" "),
            fields(file.as_item()),
        ));
    }
    Ok(fs::write(out.join("agents.rs"), modules.join("\n"))?)
}

fn entries(table: &Item) -> impl Iterator<Item = (&str, &Item)> {
    table.as_table_like().into_iter().flat_map(toml_edit::TableLike::iter)
}

fn words(text: &Item) -> std::str::SplitWhitespace<'_> {
    text.as_str().unwrap_or_default().split_whitespace()
}

fn list(mut items: impl Iterator<Item = String>) -> String {
    format!("&[{}]", items.join(", "))
}

fn fields(table: &Item) -> String {
    entries(table).map(|(key, item)| field(key, item) + ", ").collect()
}

fn field(key: &str, item: &Item) -> String {
    let text = words(item).join(" ");
    let (variant, version) = (text.to_upper_camel_case(), text.replace('.', ", "));
    let items = || item.as_array().into_iter().flatten().filter_map(toml_edit::Value::as_str);
    let value = match key {
        "start-variable" => return format!("start: |env| env.var_os({text:?}).map(Into::into)"),
        "server-words" => return format!("is_server: |args| has_words(args, {text:?})"),
        "editor-words" => return format!("is_in_editor: |args| has_words(args, {text:?})"),
        "headless-words" => {
            return format!("has_ui: |args| args.is_some_and(|it| !has_words(it, {text:?}))");
        }
        "tested" | "oldest" | "wakes-since" => format!("Some(Version({version}))"),
        "since" => format!("Version({version})"),
        "matcher" => format!("Some({text:?})"),
        "meaning" | "layout" => format!("{}::{variant}", key.to_upper_camel_case()),
        "hooks-shell" => format!("Shell::{variant}"),
        "windows-shell" => format!("Some(WindowsShell::{variant})"),
        "quirks" => list(items().map(|it| format!("Quirk::{}", it.to_upper_camel_case()))),
        "abilities" => format!("Abilities {{ {} ..Abilities::ALL }}", fields(item)),
        "samples" => format!("Samples {{ {} ..Census::NONE.samples }}", fields(item)),
        "events" => list(entries(item).map(|(name, it)| event(name, it))),
        "tools" => list(entries(item).map(|(names, it)| tool(names, it))),
        // The keys are the reasons, which only a reader needs.
        "ignored-tools" | "ignored-events" => {
            format!("{:?}", entries(item).flat_map(|(_, names)| words(names)).join(" "))
        }
        "absent" | "timeouts" => list(entries(item).map(|(key, it)| format!("({key:?}, {it})"))),
        "requests" | "user-file" | "edit" | "read" => format!("{:?}", items().collect_vec()),
        _ if item.is_array() => format!("&{:?}", items().collect_vec()),
        _ if item.is_str() => format!("{text:?}"),
        _ => item.to_string(),
    };
    format!("{}: {value}", key.to_snake_case())
}

fn tool(names: &str, tool: &Item) -> String {
    let text = |key| tool.get(key).into_iter().flat_map(words).join(" ");
    let known = entries(tool).filter(|(key, _)| !["kind", "language", "other"].contains(key));
    let fields = list(known.flat_map(|(key, fields)| {
        let language =
            if key == "code" { format!("({:?})", text("language")) } else { String::new() };
        let kind = key.to_upper_camel_case() + &language;
        words(fields).map(move |name| format!("({name:?}, Field::{kind})"))
    }));
    let (kind, other) = (text("kind").to_upper_camel_case(), text("other"));
    format!("tool({names:?}, ToolKind::{kind}, {fields}, {other:?})")
}

fn event(name: &str, event: &Item) -> String {
    let accepts = event.get("accepts").into_iter().flat_map(words);
    let accepts = accepts.map(|it| it.to_snake_case() + ": true, ").join("");
    let base = event.get("timeout").map_or("NOTHING".to_owned(), |it| format!("within({it})"));
    let others = entries(event).filter(|(key, _)| !["accepts", "timeout"].contains(key));
    format!(
        "HookEvent {{ name: {name:?}, accepts: Accepts {{ {accepts} ..Accepts::{base} }}, {},
        ..HookEvent::OTHER }}",
        others.map(|(key, item)| field(key, item)).join(", ")
    )
}
