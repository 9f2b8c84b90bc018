//! The README's examples do what it shows.

use std::fs;

use serde_json::json;

use crate::support::Sandbox;
use crate::support::sandbox::repository;

fn blocks(language: &str) -> Vec<String> {
    let readme = fs::read_to_string(repository("README.md")).unwrap();
    readme
        .split("```")
        .filter_map(|block| block.strip_prefix(&format!("{language}\n")))
        .map(str::to_owned)
        .collect()
}

#[test]
fn each_console_example_prints_what_is_shown() {
    let sandbox = Sandbox::new();
    let examples = format!("\n{}", blocks("console").concat());
    let steps: Vec<&str> = examples.split("\n$ ").skip(1).collect();
    assert!(steps.len() > 1);
    for step in steps {
        let (first, rest) = step.split_once('\n').unwrap_or((step, ""));
        let (continued, shown): (Vec<&str>, Vec<&str>) =
            rest.lines().partition(|line| line.starts_with("> "));
        let command = continued
            .iter()
            .fold(first.to_owned(), |command, line| format!("{command}\n{}", &line[2..]));
        let output = sandbox
            .command("sh")
            .args(["-c", &command])
            .run()
            .exits(i32::from(rest.contains("blocked:")));
        assert!(shown.iter().all(|line| output.says(line)), "{step}\n{output}");
    }
}

#[test]
fn the_way_from_install_leads_to_a_block_and_an_undo() {
    let sandbox = Sandbox::new();
    sandbox.script(sandbox.bin.join("claude"), "echo 2.1.358");
    let way = blocks("sh").remove(1);
    let steps: Vec<&str> =
        way.lines().filter_map(|line| line.strip_prefix("tenter ")?.split('#').next()).collect();
    let [setting_up @ .., board, undo] = &steps[..] else { panic!("{way}") };
    let run =
        |words: &str| sandbox.command("sh").args(["-c", &format!("tenter {words}")]).run().ok();
    for step in setting_up {
        // On a terminal, Enter takes that step.
        run(&format!("{step} --guards"));
    }

    sandbox.claude_sends("UserPromptSubmit", json!({"prompt": "go"}));
    for command in ["rm -rf ~", "cat .env"] {
        assert_eq!(sandbox.before_command(command).decision(), "block", "{command}");
    }
    sandbox.runs("s1", "touch made", "touch made");
    sandbox.claude_sends("Stop", json!({}));

    run(&format!("{board} --help"));
    run(&format!("{undo} --yes"));
    assert!(!sandbox.exists("made"));
}

#[test]
fn each_command_in_the_tables_is_understood() {
    let readme = fs::read_to_string(repository("README.md")).unwrap();
    let cells =
        readme.lines().filter(|line| line.starts_with('|')).flat_map(|line| line.split('`'));
    let commands: Vec<&str> = cells.filter(|cell| cell.starts_with("tenter ")).collect();
    assert!(commands.len() > 5);
    for command in commands {
        tenter::cli::definition().try_get_matches_from(command.split(' ')).expect(command);
    }
}

#[test]
fn the_first_commands_exist() {
    let first = blocks("sh").remove(0);
    let words: Vec<Vec<&str>> = first
        .lines()
        .map(|line| line.split('#').next().unwrap().split_whitespace().collect())
        .collect();
    Sandbox::new().tenter(words[0].strip_prefix(&["cargo", "run", "--"]).unwrap()).ok();
    assert!(
        fs::read_to_string(repository(".ci/run"))
            .unwrap()
            .lines()
            .any(|line| line == words[1].join(" "))
    );
}

#[test]
fn every_page_is_listed_and_every_link_leads_somewhere() {
    let readme = repository("README.md");
    let pages: Vec<_> = fs::read_dir(repository("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .collect();
    for page in &pages {
        assert!(
            fs::read_to_string(&readme)
                .unwrap()
                .contains(&format!("(docs/{})", page.file_name().unwrap().display())),
            "{}",
            page.display()
        );
    }
    for page in pages.iter().chain([&readme]) {
        let text = fs::read_to_string(page).unwrap();
        let prose: String = text.split("```").step_by(2).collect();
        for link in prose.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap()) {
            assert!(
                link.starts_with("https:") || page.parent().unwrap().join(link).exists(),
                "{}: {link}",
                page.display()
            );
        }
    }
}
