//! `tenter --help`, which fits a screen of 80 by 24.

use std::fmt::Write;

use clap::Command;

use crate::text::Names;

const EVERY_DAY: [(&str, &str); 8] = [
    ("connect", "Set Tenter up for your agents, step by step"),
    ("board", "See which agent needs you, and answer it from there"),
    ("answer", "Answer an agent's question from any terminal"),
    ("allow", "Let a blocked call through"),
    ("diff", "Show what an agent's last turn changed"),
    ("undo", "Take that turn back"),
    ("rule", "Block, ask about or approve a kind of call"),
    ("recipe", "Add ready-made hooks, such as guards and formatters"),
];

const OTHERS: [(&str, Names); 6] = [
    ("Sessions", "status jump why watch wait history checkpoint phone"),
    ("Agents", "run resume send interrupt callback"),
    ("Hooks", "init install import list test replay emit logs events"),
    ("Switches", "trust untrust enable disable on off"),
    ("Setup", "demo disconnect doctor daemon completions"),
    ("Scripts", "get reply notify session-ref hook"),
];

pub fn grouped(tenter: Command) -> Command {
    let (header, literal) = (*tenter.get_styles().get_header(), *tenter.get_styles().get_literal());
    let mut page =
        format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{header}Every day:{header:#}\n");
    for (name, words) in EVERY_DAY {
        let _ = writeln!(page, "  {literal}{name:10}{literal:#}{words}");
    }
    let _ = writeln!(page, "\n{header}More commands:{header:#}");
    for (title, names) in OTHERS {
        let _ = writeln!(page, "  {title:10}{literal}{names}{literal:#}");
    }
    page.push_str("\nNew here? Try `tenter demo`. `tenter COMMAND --help` explains each command.");
    tenter.help_template(page)
}
