//! What no checkpoint holds is never deleted, under whatever name, and its changes are named.

use crate::support::Sandbox;

const FORTY: &str = "mkdir data; for n in $(seq 40); do echo row $n >data/$n.csv; done";
/// More than are listed.
const VAST: &str =
    "mkdir -p data/x/y; (cd data/x; seq 1100 | xargs touch); echo row >data/x/y/7.csv";
const BIG: &str = "yes row | head -c 12000000 >big.csv";

fn with(code: &str) -> Sandbox {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell(&format!("printf '.env\\ndata/\\n*.log\\n' >.gitignore; {code}"));
    sandbox.tick();
    sandbox
}

#[test]
fn the_only_copy_of_what_was_left_out_stays_and_is_named() {
    let (by_script, by_name) =
        (Sandbox::turn as fn(&Sandbox, &str), Sandbox::plain_turn as fn(&Sandbox, &str));
    for (before, turn, kept, ways) in [
        (FORTY, "mv data/7.csv sample.csv", "sample.csv", &[by_script, by_name][..]),
        (
            FORTY,
            "mv data/7.csv sample.csv; perl -pi -e s/row/line/ sample.csv",
            "sample.csv",
            &[by_script],
        ),
        (FORTY, "mv data/7.csv b", "b", &[by_script]),
        (FORTY, "tar czf all.tgz data; rm -r data", "all.tgz", &[by_script]),
        (FORTY, "mv data renamed", "renamed/40.csv", &[by_script]),
        (VAST, "mv data/x/y/7.csv sample.csv", "sample.csv", &[by_script]),
        (VAST, "gzip -c data/x/y/7.csv >7.gz; rm data/x/y/7.csv", "7.gz", &[by_name]),
        (BIG, "gzip big.csv", "big.csv.gz", &[by_script, by_name]),
        ("echo KEY=1 >.env", "mv .env app.env; echo MORE=2 >>app.env", "app.env", &[by_script]),
        ("echo KEY=1 >.env", "mv .env settings; echo MORE=2 >>settings", "settings", &[by_script]),
        ("echo KEY=1 >.env", "cp .env backup; echo KEY=2 >.env", "backup", &[by_script]),
        ("echo draft >../draft", "mv ../draft draft", "draft", &[by_script]),
        ("echo draft >../draft", "cp ../draft draft; rm ../draft", "draft", &[by_name]),
        (BIG, "echo small >big.csv", "big.csv", &[by_script]),
    ] {
        for way in ways {
            let sandbox = with(before);
            way(&sandbox, &format!("echo two >a; {turn}"));
            let content = sandbox.read(kept);
            let undo = sandbox.undo(&[]).ok();
            let (_, staying) = undo.stdout.split_once("These stay as they are").expect(turn);
            assert!(staying.contains(kept.split('/').next().unwrap()), "{turn}: {undo}");
            assert!(
                !content.is_empty()
                    && sandbox.read(kept) == content
                    && sandbox.lines("a") == ["one"],
                "{turn}: {undo}"
            );
        }
    }
}

#[test]
fn an_only_copy_is_followed_through_later_turns() {
    for turns in [
        ["mv data/7.csv n", "mv n m"],
        ["gzip -c data/7.csv >n; rm data/7.csv", "cp n m; rm n"],
        ["cp data/7.csv m", "rm data/7.csv"],
    ] {
        let sandbox = with(FORTY);
        for code in turns {
            sandbox.turn(code);
        }
        sandbox.undo(&["--all"]).ok().matches_snapshot();
        assert!(sandbox.exists("m"), "{turns:?}");
        sandbox.undo(&["--", "m"]).ok();
        assert!(!sandbox.exists("m"));
        sandbox.undo(&["--redo"]).ok();
        assert!(sandbox.exists("m"));
    }
}

#[test]
fn new_files_go_where_nothing_of_worth_went_missing() {
    let sandbox = with(
        "mkdir node_modules data; echo 1 >node_modules/x; echo 1 >x.log; echo 1 >data/db; tar cf \
         ../old.tar a",
    );
    sandbox.turn(
        "rm -r node_modules x.log; echo 22 >>data/db; echo a new file >made; mkdir d; tar \
        xf ../old.tar -C d; mv b c",
    );
    sandbox.undo(&[]).ok();
    assert_eq!(sandbox.shell("ls"), "a\nb\ndata\n");
}

#[test]
fn what_a_turn_brought_into_view_is_not_deleted() {
    for (turn, kept) in
        [(": >.gitignore", "data/1.csv"), ("rm .gitignore", "x.log"), ("git add -f .env", ".env")]
    {
        let sandbox = with(&format!("{FORTY}; echo KEY=1 >.env; echo 1 >x.log"));
        sandbox.turn(&format!("echo two >a; {turn}"));
        sandbox.undo(&[]).ok();
        assert!(sandbox.exists(kept) && sandbox.lines("a") == ["one"], "{turn}");
    }
}

#[test]
fn changes_to_what_is_left_out_are_named() {
    let sandbox =
        with(&format!("{FORTY}; {BIG}; echo old >x.log; echo same >y.log; echo A=1 >.env"));
    sandbox.turn("echo newer >x.log; echo row >>big.csv; echo more >>data/7.csv; echo B=2 >>.env");
    sandbox.tenter(&["diff"]).ok().matches_snapshot();
    sandbox.undo(&[]).ok().matches_snapshot();
    assert_eq!(sandbox.lines("x.log"), ["newer"]);
}

#[test]
fn nothing_is_claimed_about_the_inside_of_a_vast_ignored_folder() {
    let sandbox = with(VAST);
    sandbox.turn("echo more >>data/x/y/7.csv");
    for said in [sandbox.tenter(&["diff"]), sandbox.undo(&["--dry-run"])] {
        assert!(!said.ok().matches_snapshot().says("No file was changed"));
    }
    sandbox.turn_of("s1", || sandbox.edits("s1", "data/x/y/7.csv", "other"));
    sandbox.undo(&[]).ok().matches_snapshot();
    sandbox.undo(&["--", "data/x/y/7.csv"]).ok().matches_snapshot();
}

#[test]
fn a_file_that_the_turn_made_ignored_goes_back_and_is_not_copied_from_then_on() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell("mkdir d; echo mine >notes; echo mine >d/e");
    let turn = "printf 'notes\\nd/\\n' >.gitignore; echo theirs >notes; rm d/e";
    sandbox.turn(turn);
    sandbox.undo(&[]).ok();
    assert!(sandbox.shell("cat notes d/e") == "mine\nmine\n" && !sandbox.exists(".gitignore"));

    sandbox.turn(turn);
    sandbox.turn("echo later >notes");
    sandbox.undo(&[]).ok().matches_snapshot();
    sandbox.assert_refuses(&["--turns=3"]);
}

#[test]
fn no_secret_file_is_copied_under_any_name() {
    let sandbox = with(
        "echo KEY=first-secret >.env; mkdir -p .codex; echo second-secret >.codex/auth.json; echo \
         third-secret >id_rsa",
    );
    sandbox.turn("mv .env settings; echo fourth-secret >new.pem");
    sandbox.turn("echo fifth-secret >>settings; echo plain >made");
    sandbox.undo(&["--all", "--", "."]).ok();
    let objects = "git --git-dir \"$(echo ~/.local/state/tenter/checkpoints/*/git)\" cat-file \
        --batch-all-objects --batch";
    let held = sandbox.shell(objects);
    assert!(held.contains("plain") && !held.contains("-secret"), "{held}");
    assert_eq!(sandbox.shell("cat settings new.pem | wc -l").trim(), "3");
}

#[test]
fn nothing_that_the_repository_configures_is_run() {
    let sandbox = Sandbox::with_checkpoints();
    sandbox.shell("seq 400 | xargs touch; git add .; git commit -qm many");
    let hook = sandbox.script(".git/hooks/post-index-change", "[ -e ~/quiet ] || touch ~/ran; cat");
    sandbox.shell(&format!(
        "touch ~/quiet; echo '* filter=x diff=x' >.gitattributes
         for key in filter.x.clean filter.x.smudge diff.x.textconv core.fsmonitor; do git config \
             $key {}; done; rm ~/quiet",
        hook.display()
    ));
    sandbox.turn(
        "touch ~/quiet; echo two >a; echo two >b; git -c core.fsmonitor= add a b; touch \
        -t 203701010000 b; rm ~/quiet",
    );
    sandbox.tenter(&["diff"]).ok().matches_snapshot();
    sandbox.undo(&[]).ok();
    assert!(!sandbox.home.join("ran").exists());
    assert_eq!(sandbox.shell("git -c core.fsmonitor= diff --cached --name-only"), "");
}

#[test]
fn ignored_files_in_a_folder_that_was_a_file_stay_in_its_way_until_they_are_moved() {
    let sandbox = with(":");
    sandbox.turn("rm a; mkdir a; echo 1 >a/1.log; echo two >b");
    sandbox.undo(&[]).matches_snapshot();
    assert_eq!(sandbox.shell("cat a/1.log b; mv a ../moved"), "1\none\n");
    sandbox.undo(&["--", "a"]).ok();
    assert_eq!(sandbox.lines("a"), ["one"]);
}
