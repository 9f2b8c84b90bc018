//! Random work by a session, a second one and the user, on all kinds of files and in two worktrees.
//!
//! After any undo or redo, every content that existed before it is on disk or comes back by the
//! opposite command, and no file changes that was last changed outside the session's calls.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Read;
use std::path::PathBuf;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::{SCRIPT, bash};
use crate::support::tree::assert_same;
use crate::support::{Output, Sandbox};

const COVERED: [&str; 7] =
    ["a", "d/b", "crlf.txt", "lfs.bin", "skipped", "untracked", "d/untracked"];
const LEFT_OUT: [&str; 4] = ["ignored", "data/ignored", "oversized", ".env"];
const NEW: [&str; 3] = ["new", "d/new", "new.env"];
const PLACES: [&str; 2] = [".", "../worktree"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Actor {
    EditTool,
    Command,
    Script,
    User,
    /// While the session's edit tool is at work on another file.
    UserDuringAnEdit,
    /// Nobody can tell this from the session's own work.
    UserDuringAScript,
    OtherEdit,
    OtherScript,
    OtherEditDuringAScript,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Deed {
    Write,
    Append,
    Grow,
    Remove,
    MoveTo(&'static str),
}

#[derive(Debug, Clone, Copy)]
struct Work {
    actor: Actor,
    place: &'static str,
    name: &'static str,
    deed: Deed,
}

fn work(actors: Vec<Actor>) -> impl Strategy<Value = Work> {
    let name = || select([&COVERED[..], &LEFT_OUT, &NEW].concat());
    let deed = prop_oneof![3 => Just(Deed::Write), 3 => Just(Deed::Append), 1 => Just(Deed::Grow),
        1 => Just(Deed::Remove), 3 => name().prop_map(Deed::MoveTo)];
    let place = prop_oneof![3 => Just(PLACES[0]), 1 => Just(PLACES[1])];
    (select(actors), place, name(), deed).prop_map(|(actor, place, name, deed)| Work {
        actor,
        place,
        name,
        deed,
    })
}

/// Each file's lines and size.
type Disk = BTreeMap<PathBuf, (String, u64)>;

fn lines(disk: &Disk) -> BTreeSet<String> {
    disk.values().flat_map(|(text, _)| text.split_inclusive('\n')).map(str::to_owned).collect()
}

struct Scene {
    sandbox: Sandbox,
    /// Each line that is written is like no other.
    written: usize,
    /// All who changed a file, in order.
    changers: BTreeMap<PathBuf, Vec<(Actor, Deed)>>,
}

fn is_the_sessions(actor: Actor) -> bool {
    matches!(actor, Actor::EditTool | Actor::Command | Actor::Script | Actor::UserDuringAScript)
}

impl Scene {
    fn new(is_large: bool) -> Self {
        let sandbox = Sandbox::new();
        let fill = |names: &str| {
            format!("for name in {names}; do printf '%s of %s\\r\\n' $name $PWD >$name; done")
        };
        sandbox.shell(&format!(
            "git lfs install --skip-repo >/dev/null; git config core.autocrlf true; mkdir d \
             filler; (cd filler; seq 0 {} | xargs touch)
             echo '*.bin filter=lfs -text' >.gitattributes; printf 'ignored\\ndata\\n' >.gitignore
             {}; git add . 2>/dev/null; git commit -qm first; git worktree add -q ../worktree
             for place in {}; do (cd $place; git update-index --skip-worktree skipped; mkdir data; \
                 {}; truncate -s 11M oversized); done",
            if is_large { 320 } else { 0 },
            fill("a d/b crlf.txt lfs.bin skipped"),
            PLACES.join(" "),
            fill(&format!("skipped untracked d/untracked {}", LEFT_OUT.join(" "))),
        ));
        Self { sandbox, written: 0, changers: BTreeMap::new() }
    }

    fn disk(&self) -> Disk {
        let read = |path: PathBuf| {
            let (file, mut bytes) = (fs::File::open(&path).ok()?, Vec::new());
            let size = file.metadata().unwrap().len();
            // A large file is mostly a hole.
            file.take(4000).read_to_end(&mut bytes).unwrap();
            Some((path, (String::from_utf8(bytes).unwrap().replace('\0', ""), size)))
        };
        let names = [&COVERED[..], &LEFT_OUT, &NEW].concat();
        PLACES
            .iter()
            .flat_map(|place| names.iter().map(move |name| self.path(place, name)))
            .filter_map(read)
            .collect()
    }

    fn path(&self, place: &str, name: &str) -> PathBuf {
        self.sandbox.path(place).canonicalize().unwrap().join(name)
    }

    fn carry_out(&mut self, Work { actor, place, name, deed }: Work) {
        let is_an_edit =
            matches!(actor, Actor::EditTool | Actor::OtherEdit | Actor::OtherEditDuringAScript);
        let (path, deed) = (
            self.path(place, name),
            if is_an_edit && deed != Deed::Append { Deed::Write } else { deed },
        );
        let is_large = path.metadata().is_ok_and(|file| file.len() > 4000);
        self.written += 1;
        let (file, line) = (path.display(), self.written);
        let (code, target) = match deed {
            Deed::Append if !is_large => (format!("echo {line} >>{file}"), None),
            Deed::Write | Deed::Append => (format!("echo {line} >{file}"), None),
            Deed::Grow => (format!("echo {line} >{file}; truncate -s 11M {file}"), None),
            _ if !path.exists() || deed == Deed::MoveTo(name) => return,
            Deed::Remove => (format!("rm {file}"), None),
            Deed::MoveTo(to) => (
                format!("mv {file} {}", self.path(place, to).display()),
                Some(self.path(place, to)),
            ),
        };
        let sandbox = &self.sandbox;
        let at = |mut call: serde_json::Value| {
            call["cwd"] = json!(self.path(place, ""));
            call
        };
        let edit = |session: &str, path: &PathBuf| {
            at(json!({"session_id": session, "tool_name": "Write",
                    "tool_input": {"file_path": path}}))
        };
        let act = || drop(sandbox.shell(&code));
        match actor {
            Actor::EditTool => sandbox.within_call(edit("s1", &path), act),
            Actor::Command => sandbox.within_call(at(bash("s1", &code)), act),
            Actor::Script | Actor::UserDuringAScript => {
                sandbox.within_call(at(bash("s1", SCRIPT)), act);
            }
            Actor::User => act(),
            Actor::UserDuringAnEdit => {
                sandbox.within_call(edit("s1", &self.path(place, "filler/0")), act);
            }
            Actor::OtherEdit => sandbox.within_call(edit("s2", &path), act),
            Actor::OtherScript => sandbox.within_call(at(bash("s2", SCRIPT)), act),
            Actor::OtherEditDuringAScript => {
                sandbox.within_call(at(bash("s1", SCRIPT)), || {
                    sandbox.within_call(edit("s2", &path), act);
                });
            }
        }
        sandbox.tick();
        for changed in std::iter::once(path).chain(target) {
            self.changers.entry(changed).or_default().push((actor, deed));
        }
    }

    /// On Linux it is killed at that call, if it makes so many, and then run again.
    fn undo(&self, flags: &[&str], kill: Option<(&str, usize)>) -> Output {
        let plain = || self.sandbox.undo(&[&["s1"], flags].concat());
        let Some((call, number)) = kill else { return plain() };
        let (before, inject) = (self.disk(), format!("inject=/^{call}:signal=KILL:when={number}"));
        let run = if cfg!(target_os = "linux") {
            let trace = ["-o", "/dev/null", "-e", &inject, "tenter", "undo", "s1", "--yes"];
            self.sandbox.command("strace").args(trace).args(flags).run()
        } else {
            plain()
        };
        let is_partial = self.sandbox.shell(
            "grep -rl '\"is_partial\":true' ~/.local/state/tenter/checkpoints/*/undos \
             2>/dev/null || :",
        );
        let has_begun = !is_partial.is_empty() || self.disk() != before;
        let run =
            if run.code == -1 && (!is_partial.is_empty() || !has_begun) { plain() } else { run };
        assert!(
            [-1, 0, 3].contains(&run.code)
                || run.says("nothing to redo")
                || run.says("already undone"),
            "{run}"
        );
        run
    }

    /// The one thing that file times cannot tell is who deleted a file, once a command has run
    /// in its folder too.
    fn assert_others_files_stay(&self, before: &Disk, said: &Output) {
        let now = self.disk();
        for (path, changers) in
            self.changers.iter().filter(|(_, all)| !is_the_sessions(all[all.len() - 1].0))
        {
            let may_come_back = !before.contains_key(path)
                && (said.code == -1 || said.says("probably") || said.says("cut short"));
            assert!(
                now.get(path) == before.get(path) || may_come_back,
                "{} {changers:?}: {said}",
                path.display()
            );
        }
    }
}

fn assert_nothing_is_lost(before: &Disk, after: &Disk, back: &Disk) {
    let kept: BTreeSet<_> = after.values().chain(back.values()).collect();
    let lost: Vec<_> = before.iter().filter(|(_, content)| !kept.contains(content)).collect();
    assert!(lost.is_empty(), "{lost:?}");
}

fn all_actors() -> Vec<Actor> {
    use Actor::{
        Command, EditTool, OtherEdit, OtherEditDuringAScript, OtherScript, Script, User,
        UserDuringAScript, UserDuringAnEdit,
    };
    vec![
        EditTool,
        EditTool,
        Command,
        Command,
        Script,
        Script,
        User,
        User,
        UserDuringAnEdit,
        UserDuringAScript,
        OtherEdit,
        OtherScript,
        OtherEditDuringAScript,
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 20, rng_seed: RngSeed::Fixed(1),
        failure_persistence: None, max_shrink_iters: 40, ..ProptestConfig::default() })]

    #[test]
    fn an_undo_loses_nothing_and_leaves_what_others_changed(
        is_large in any::<bool>(),
        turns in prop::collection::vec(prop::collection::vec(work(all_actors()), 1..8), 1..4),
        [after_the_turns,
            after_the_undo] in prop::array::uniform2(prop::collection::vec(work(vec![Actor::User]),
                0..3)),
        is_of_all in any::<bool>(),
        kills in prop::array::uniform2((select(&["rename", "unlink", "write"][..]), 1..24_usize)),
    ) {
        let mut scene = Scene::new(is_large);
        let start = scene.disk();
        scene.sandbox.claude_sends("UserPromptSubmit", json!({"session_id": "s2"}));
        for turn in turns {
            scene.sandbox.at_prompt();
            for work in turn { scene.carry_out(work); }
            scene.sandbox.at_stop();
        }
        for work in after_the_turns { scene.carry_out(work); }
        let (done, flags) = (scene.disk(), if is_of_all { &["--all"][..] } else { &[] });

        let said = scene.undo(flags, Some(kills[0]));
        let undone = scene.disk();
        scene.assert_others_files_stay(&done, &said);
        let left_out = start.clone().into_iter().filter(|(path,
            _)| LEFT_OUT.iter().any(|name| path.ends_with(name))).collect();
        let only_copies = &lines(&left_out) & &lines(&done);
        assert!(only_copies.is_subset(&lines(&undone)), "{said}");
        for (path, changers) in scene.changers.iter().filter(|(path,
            _)| is_of_all && COVERED.iter().any(|name| path.ends_with(name))) {
            if changers.iter().all(|(actor, deed)| is_the_sessions(*actor) && matches!(deed,
                Deed::Write | Deed::Append | Deed::Grow)) {
                assert_eq!(undone.get(path), start.get(path), "{}: {said}", path.display());
            }
        }
        scene.undo(&["--redo"], Some(kills[1]));
        assert_same(&scene.disk(), &done);

        scene.undo(flags, None);
        assert_same(&scene.disk(), &undone);
        scene.changers.clear();
        for work in after_the_undo { scene.carry_out(work); }
        let edited = scene.disk();
        let said = scene.undo(&["--redo"], None);
        let redone = scene.disk();
        scene.assert_others_files_stay(&edited, &said);
        scene.undo(flags, None);
        assert_nothing_is_lost(&edited, &redone, &scene.disk());
    }
}
