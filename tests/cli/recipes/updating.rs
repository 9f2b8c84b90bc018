//! `recipe update` on copies of Tenter's own recipes.

use std::fs;

use tenter::service::recipes::{Recipe, built_in};

use crate::support::Sandbox;
use crate::support::sandbox::repository;

impl Sandbox {
    /// Puts the `part` of what `release` wrote in `tests/fixtures/make.sh` into `folder`.
    pub fn unpack(&self, release: &str, folder: &str, part: &str) {
        let (archive, depth) =
            (repository(&format!("tests/fixtures/{release}.tar.gz")), part.split('/').count());
        fs::create_dir_all(self.path(folder)).unwrap();
        let tar = self.command("tar").args(["-C", folder, "--no-same-owner", "-xpzf"]).arg(archive);
        tar.args([&format!("--strip-components={depth}"), part]).run().ok();
    }
}

fn with_copies_of(release: &str) -> Sandbox {
    let sandbox = Sandbox::with_live_tree();
    sandbox.unpack(release, ".tenter/hooks", "./recipes/.tenter/hooks");
    sandbox
}

fn in_tree(path: &str) -> String {
    format!(".tenter/hooks/{path}")
}

/// Each with its path in a tree, the main one first.
fn scripts_of(recipe: &str) -> Vec<(String, String)> {
    let read =
        |path: &str| fs::read_to_string(repository(&format!("recipes/{recipe}/{path}"))).unwrap();
    built_in::find(recipe).unwrap().paths().iter().map(|path| (path.clone(), read(path))).collect()
}

/// The folder of this project's bases.
fn bases(sandbox: &Sandbox) -> std::path::PathBuf {
    fs::read_dir(sandbox.state("recipe-bases")).unwrap().next().unwrap().unwrap().path()
}

#[test]
fn the_hashes_of_the_last_release_were_not_forgotten() {
    let list = fs::read_to_string(repository("recipes/released.txt")).unwrap();
    let expected = concat!("# The scripts of all releases before ", env!("CARGO_PKG_VERSION"), ",");
    assert!(list.starts_with(expected), "run scripts/recipe-hashes with the last release's binary");
}

#[test]
fn a_releases_copies_work_unchanged_and_are_replaced_however_they_were_saved() {
    let savings =
        ["true", r"perl -pi -e 's/\n/\r\n/'", r"perl -0777pi -e 's/.*/\xef\xbb\xbf$&\n/s'"];
    for (release, saving) in ["f5b7974", "1b54e77"]
        .into_iter()
        .flat_map(|release| savings.map(|saving| (release, saving)))
    {
        let sandbox = with_copies_of(release);
        sandbox.shell(&format!("find .tenter/hooks -name '*.sh' -exec {saving} {{}} +"));
        let had: Vec<&Recipe> = built_in::ALL
            .iter()
            .filter(|recipe| sandbox.exists(in_tree(&recipe.paths()[0])))
            .collect();
        assert!(had.len() >= 11);
        sandbox.write(".env", "");
        let judge = || {
            let commands = ["git push -f", "cat .env", "tenter off", "git status", "make"];
            let decisions =
                commands.map(|command| sandbox.before_command(command).decision().to_owned());
            assert_eq!(decisions, ["block", "block", "block", "allow", "pass"], "{release}");
        };
        if saving == "true" {
            judge();
        }
        sandbox.tenter(&["disable", "audit"]).ok();

        sandbox.tenter(&["recipe", "update"]).ok();

        for (path, script) in had.iter().flat_map(|recipe| scripts_of(&recipe.name)) {
            let copy = sandbox.read(in_tree(&path.replace("all/", "all/_")));
            // One that no release has changed is not written, and stays as it was saved.
            assert_eq!(
                copy.replace(['\r', '\u{feff}'], "").trim_end(),
                script.trim_end(),
                "{release} {path}"
            );
        }
        assert!(!sandbox.tenter(&["recipe", "update"]).ok().says("Updated"));
        if saving == "true" {
            judge();
        }
    }
}

#[test]
fn an_edited_copy_without_a_base_is_compared_and_left_while_the_others_are_updated() {
    let sandbox = with_copies_of("f5b7974");
    let [edited, other] = ["tool_use/edit", "session_end"]
        .map(|event| in_tree(&format!("{event}/sync-collisions.sh")));
    let mine = sandbox.read(&edited) + "echo mine\n";
    sandbox.write(&edited, &mine);

    for _ in 0..2 {
        sandbox.tenter(&["recipe", "update", "collisions"]).exits(1).saying(&[
            "-echo mine",
            "is not known",
            "--force collisions",
        ]);
        assert_eq!(sandbox.read(&edited), mine);
        assert_eq!(sandbox.read(&other), scripts_of("collisions")[1].1);
    }
}

#[test]
fn a_script_that_the_user_has_removed_stays_away() {
    let sandbox = with_copies_of("1b54e77");
    let removed = in_tree("compact/sync-git-context.sh");
    fs::remove_file(sandbox.path(&removed)).unwrap();
    for _ in 0..2 {
        sandbox.tenter(&["recipe", "update", "git-context"]).ok();
        assert!(!sandbox.exists(&removed));
    }
}

#[test]
fn every_script_of_a_recipe_is_merged_from_the_base_that_was_kept() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.tenter(&["recipe", "add", "protect-secrets"]).ok();
    let [(main, _), (second, script), (third, _), ..] = &scripts_of("protect-secrets")[..] else {
        panic!()
    };
    assert_eq!(sandbox.read(bases(&sandbox).join(second)), *script);
    // As if the copied release had had one more line in its second script, and no third script.
    let earlier = format!("{script}echo earlier\n");
    let edited = |script: &str| script.replacen('\n', "\n# mine\n", 1);
    sandbox.write(bases(&sandbox).join(second), &earlier);
    sandbox.write(in_tree(second), edited(&earlier));
    for file in [bases(&sandbox).join(third), sandbox.path(in_tree(third))] {
        fs::remove_file(file).unwrap();
    }

    sandbox.tenter(&["recipe", "update"]).ok().saying(&["-echo earlier"]);

    assert!(sandbox.read(in_tree(second)) == edited(script) && sandbox.exists(in_tree(third)));
    sandbox.tenter(&["recipe", "update"]).ok().matches_snapshot();

    sandbox.write(bases(&sandbox).join(second), &earlier);
    let mine = sandbox.write(in_tree(second), earlier.replace("echo earlier", "echo mine"));
    sandbox.tenter(&["recipe", "update"]).exits(1).matches_snapshot();
    assert!(sandbox.read(mine).ends_with("echo mine\n") && sandbox.exists(in_tree(main)));
}

#[test]
fn a_script_that_a_recipe_has_dropped_is_switched_off_unless_it_was_edited() {
    let dropped = in_tree("user_message/sync-tests.sh");
    let sandbox = with_copies_of("1b54e77");
    let released = sandbox.read(&dropped);
    sandbox.write(&dropped, format!("{released}echo mine\n"));
    sandbox.tenter(&["recipe", "update", "tests"]).exits(1).saying(&["no longer has", "rename it"]);
    sandbox.write(&dropped, released.replace('\n', "\r\n"));
    sandbox.tenter(&["recipe", "update", "tests"]).ok().matches_snapshot();
    assert!(!sandbox.exists(&dropped));
    sandbox.tenter(&["recipe", "update", "tests"]).ok().matches_snapshot();
}
