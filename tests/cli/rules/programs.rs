//! A tree's own files for programs.

use super::{files_of, project, tool_of};
use crate::support::Sandbox;
use crate::support::sandbox::repository;

#[test]
fn one_line_adds_a_program_or_replaces_one() {
    let sandbox = project();
    let files =
        |line| files_of(&sandbox, &tool_of(&sandbox, line)).map(|paths| paths.join(" ")).join("|");
    assert_eq!([files("wipe a"), files("cat a")], ["a||"; 2]);
    sandbox.project_hook("_programs/wipe.toml", "operands = \"deletes\"");
    sandbox.write(".tenter/hooks/_programs/cat.toml", "\u{feff}operands = \"none\"\r\n");
    sandbox.approve_own_edit();
    assert_eq!([files("sudo wipe -f a"), files("cat a")], ["|a|a", "||"]);
    sandbox.user_hook("_programs/wipe.toml", "operands = \"writes\"");
    assert_eq!(files("wipe a"), "|a|");
}

#[test]
fn the_manuals_file_holds_and_a_wrong_example_is_named() {
    let (sandbox, page) =
        (Sandbox::new(), std::fs::read_to_string(repository("docs/programs.md")).unwrap());
    let file = page
        .split("```")
        .find(|block| block.contains("shop.toml"))
        .unwrap()
        .strip_prefix("toml")
        .unwrap();
    sandbox.shell("tenter recipe add guard-commands allow-read-only; mkdir old; echo mine >old/a");
    sandbox.project_hook("_programs/shop.toml", file);
    sandbox.tenter(&["test"]).ok();
    for (line, verdict) in
        [("shop prune old", "ask"), ("shop prune -n old", "pass"), ("shop cat a", "allow")]
    {
        assert_eq!(sandbox.before_command(line).decision(), verdict, "{line}");
    }
    sandbox.project_hook("_programs/shop.toml", &file.replace("\"deletes old\"", "\"reads old\""));
    sandbox.tenter(&["test"]).exits(1).matches_snapshot();
}

#[test]
fn a_mistake_is_named_with_its_line_and_the_built_in_program_stays() {
    for (file, said) in [
        ("operands = \"delete\"", "line 2: unknown variant `delete`"),
        ("operand = \"deletes\"", "unknown field `operand`"),
        ("[options]\nflags = \"-f\"\ntext = \"-f\"", "the option -f twice"),
        ("operands = deletes", "line 2"),
        ("", "it says nothing"),
    ] {
        let sandbox = project();
        sandbox.project_hook("_programs/rm.toml", file);
        sandbox.tenter(&["list", "--check"]).exits(1).matches_snapshot();
        assert!(sandbox.before_command("rm a").notice().contains(said), "{file}");
        assert_eq!(files_of(&sandbox, &tool_of(&sandbox, "rm a"))[2], ["a"]);
    }
}

#[test]
fn a_strangers_file_counts_only_once_it_is_trusted() {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["recipe", "add", "allow-read-only", "--user"]).ok();
    sandbox.write(".tenter/hooks/_programs/make.toml", "operands = \"none\"\nonly-reads = true");
    assert_eq!(sandbox.before_command("make").decision(), "pass");
    sandbox.tenter(&["trust", "--yes"]).ok();
    assert_eq!(sandbox.before_command("make").decision(), "allow");

    sandbox.write(".tenter/hooks/_programs/curl.toml", "operands = \"none\"\nonly-reads = true");
    assert_eq!(
        ["make", "curl a"].map(|it| sandbox.before_command(it).decision().to_owned()),
        ["allow", "pass"]
    );
}
