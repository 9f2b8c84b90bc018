//! The list of commands in `tenter --help`, grouped by what a person wants to do.

use clap::Command;

use crate::text::Names;

/// The everyday ones come first.
const GROUPS: [(&str, Names); 8] = [
    ("See who needs you", "status board jump why watch wait"),
    ("Answer an agent", "answer allow phone"),
    ("See what they did, and take it back", "history diff undo checkpoint"),
    ("Start an agent, or talk to one", "run resume send interrupt callback"),
    ("Add and try hooks", "rule recipe init install import list test replay emit logs events"),
    ("Decide what runs", "trust untrust enable disable on off"),
    ("Set up", "demo connect disconnect doctor daemon completions"),
    ("For scripts and agents to call", "get reply notify session-ref hook"),
];

/// Clap has one heading for all subcommands, so it lays out each group as a command of its own.
pub fn grouped(tenter: Command) -> Command {
    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n\n".to_owned();
    for (title, names) in GROUPS {
        let listed = names.split(' ').filter_map(|name| tenter.find_subcommand(name)).zip(0..);
        // The padding gives all groups the same columns.
        let listed = listed.map(|(command, place)| {
            command.clone().name(format!("{:11}", command.get_name())).display_order(place)
        });
        let group =
            Command::new("").subcommands(listed).subcommand_help_heading(title).max_term_width(100);
        let group = group.disable_help_flag(true).disable_help_subcommand(true);
        let help = group.help_template("{all-args}").render_help();
        template = format!("{template}{}\n", help.ansi());
    }
    let style = *tenter.get_styles().get_header();
    tenter.help_template(format!("{template}{style}Options:{style:#}\n{{options}}{{after-help}}"))
}
