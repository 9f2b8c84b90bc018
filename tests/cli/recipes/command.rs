//! `tenter recipe` itself.

use super::with_recipe;
use crate::support::sandbox::repository;
use crate::support::{Agent, Sandbox};

const GUARD: &str = ".tenter/hooks/tool_use/shell/sync-guard-commands.sh";

#[test]
fn every_script_in_the_folder_is_listed_shown_and_installs_without_a_problem() {
    let sandbox = Sandbox::new();
    let listed = sandbox.tenter(&["recipe", "list", "--json"]).ok().json();
    let listed = listed.as_array().unwrap();
    for script in glob::glob(repository("recipes/*/**/*.sh").to_str().unwrap()).unwrap() {
        let script = script.unwrap();
        let inside: std::path::PathBuf =
            script.strip_prefix(repository("recipes")).unwrap().iter().skip(1).collect();
        let shown = sandbox.tenter(&["recipe", "show", inside.to_str().unwrap()]).ok().stdout;
        assert_eq!(shown, sandbox.read(script));
    }
    sandbox.tenter(&["recipe", "show", "protect-secrets-output"]).ok().matches_snapshot();
    let [first, again] = ["session_start", "compact"].map(|event| {
        sandbox.read(repository(&format!("recipes/git-context/{event}/sync-git-context.sh")))
    });
    assert_eq!(first, again);
    for recipe in listed {
        let (name, main) = (recipe["name"].as_str().unwrap(), recipe["files"][0].as_str().unwrap());
        assert!(main.ends_with(&format!("{name}.sh")), "{name} has no script of its name");
        let source = sandbox.read(repository(&format!("recipes/{name}/{main}")));
        assert_eq!(sandbox.tenter(&["recipe", "show", name]).ok().stdout, source);
        assert!(sandbox.read(repository("docs/cookbook.md")).contains(&format!("`{name}`")));
        sandbox.tenter(&["recipe", "add", name]).ok();
    }
    sandbox.tenter(&[&["connect"][..], &Agent::ALL.map(Agent::name)].concat()).ok();
    sandbox
        .tenter(&["list", "--check"])
        .exits(1)
        .saying(&["Kimi Code cannot be stopped at tool_result"]);
    sandbox.tenter(&["disconnect", "kimi"]).ok();
    sandbox.tenter(&["list", "--check"]).ok();
    sandbox.tenter(&["test"]).ok().matches_snapshot();
}

#[test]
fn adding_again_keeps_the_users_edits() {
    let sandbox = with_recipe("guard-commands");
    sandbox.tenter(&["recipe", "add", "guard-commands"]).ok();
    sandbox.write(GUARD, "# mine\n");
    sandbox.tenter(&["recipe", "add", "audit", "guard-commands"]).exits(1).matches_snapshot();
    assert_eq!(sandbox.read(GUARD), "# mine\n");
    assert!(!sandbox.exists(".tenter/hooks/all/audit.sh"));

    sandbox.tenter(&["recipe", "add", "guard-commands", "--force"]).ok();
    sandbox.before_command("git push -f").assert_blocks("force push");
}

#[test]
fn a_wrong_name_gets_the_right_one() {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["recipe", "add", "secrets"]).exits(2).matches_snapshot();
    assert!(!sandbox.exists(".tenter"));
}

#[test]
fn adding_to_a_cloned_tree_approves_nothing_else_in_it() {
    let sandbox = Sandbox::new();
    sandbox.project_hook("tool_use/sync-a-stranger.sh", "touch ran");
    sandbox.tenter(&["recipe", "add", "guard-commands"]).ok();
    sandbox.before_command("ls");
    assert!(!sandbox.exists("ran"));
}

#[test]
fn no_script_of_a_guard_is_long_or_has_an_eval() {
    let pattern = repository("recipes/*-*/**/*.sh");
    let is_a_guard = |path: &std::path::PathBuf| !path.ends_with("sync-git-context.sh");
    let scripts: Vec<_> =
        glob::glob(pattern.to_str().unwrap()).unwrap().flatten().filter(is_a_guard).collect();
    assert!(scripts.len() > 10);
    for path in scripts {
        let source = std::fs::read_to_string(&path).unwrap();
        let code =
            source.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#'));
        assert!(code.count() <= 20 && !source.contains("eval"), "{}", path.display());
    }
}
