//! The examples in a script's comments, such as `# blocks: npm install`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::rehearsal::Sample;
use crate::agents;
use crate::config::Env;
use crate::dispatch::manual::{ManualEvent, Scope};
use crate::event::{self, RunResult};
use crate::facts::programs::{self, Programs};
use crate::hooks::tree::script::Script;
use crate::hooks::tree::{Layout, edit};
use crate::os::child::Exit;
use crate::os::files;
use crate::text;

const WORDS: [(&str, &str); 4] =
    [("blocks", "block"), ("asks", "ask"), ("allows", "allow"), ("passes", "pass")];

#[derive(Serialize)]
pub struct Example {
    pub script: PathBuf,
    pub line: usize,
    pub text: String,
    pub expected: String,
    /// `error` if the script could not judge it.
    pub verdict: String,
    pub reason: Option<String>,
}

/// Each example's line, verdict and text.
pub fn parse(source: &str) -> impl Iterator<Item = (usize, &'static str, &str)> {
    source.lines().zip(1..).filter_map(|(line, number)| {
        let comment = crate::hooks::tree::options::comment(line)?;
        let (word, text) = comment.split_once(':')?;
        let (_, verdict) =
            WORDS.iter().find(|(known, _)| word.trim().eq_ignore_ascii_case(known))?;
        Some((number, *verdict, text.trim())).filter(|_| !text.trim().is_empty())
    })
}

/// Runs the examples of every script that is on, each against its own script.
pub fn run(env: &Env) -> Result<Vec<Example>> {
    // Those of the user's own tree must hold in any project.
    let scratch = tempfile::tempdir()?;
    let mut examples = Vec::new();
    for tree in edit::trees(env)? {
        let cwd = if tree.layout == Layout::User {
            files::resolve(scratch.path())
        } else {
            tree.workdir.clone()
        };
        examples.extend(of_programs(&tree.dir));
        for item in super::items(env, &tree).iter().filter(|item| item.enabled) {
            let (name, script) = (item.script.path.to_string_lossy(), &item.script);
            if let Some(problem) = tree.obstacle(env).filter(|_| has_examples(script)) {
                return Err(problem.into());
            }
            let scope = Scope::Example(&name);
            let judge = |text: &str| judge(env, (&item.event, &item.narrowed), scope, &cwd, text);
            examples.extend(of_script(script, judge));
        }
    }
    Ok(examples)
}

/// The same for a script outside any tree.
pub fn of_draft(env: &Env, event: &str, script: &Script) -> Vec<Example> {
    of_script(script, |text| judge(env, (event, &[]), Scope::Draft(script), &script.workdir, text))
}

fn source_of(script: &Script) -> String {
    script.head().map(text::decode_script).unwrap_or_default().into_owned()
}

pub fn has_examples(script: &Script) -> bool {
    parse(&source_of(script)).next().is_some()
}

/// A verdict and its reason.
type Judged = Result<(&'static str, Option<String>)>;

fn of_script(script: &Script, judge: impl Fn(&str) -> Judged) -> Vec<Example> {
    let example = |(line, expected, text): (usize, &str, &str)| {
        let (verdict, reason) =
            judge(text).unwrap_or_else(|error| ("error", Some(format!("{error:#}"))));
        let [text, expected, verdict] = [text, expected, verdict].map(str::to_owned);
        Example { script: script.path.clone(), line, text, expected, verdict, reason }
    };
    parse(&source_of(script)).map(example).collect()
}

/// Those of the files in a tree's `_programs`, where the verdict is what Tenter makes of the line.
fn of_programs(tree: &Path) -> Vec<Example> {
    let (programs, mut examples) = (Programs::of([tree]), Vec::new());
    for (script, file) in programs::files_in(tree) {
        let source = std::fs::read_to_string(&script).unwrap_or_default();
        let example = |text: String, expected, verdict, reason| {
            let line = source.lines().position(|line| line.contains(&text)).unwrap_or(0) + 1;
            Example { script: script.clone(), line, text, expected, verdict, reason }
        };
        match file {
            Ok(file) => examples.extend(file.examples.into_iter().map(|(text, expected)| {
                let verdict = programs::examples::summary(&programs, &text);
                example(text, expected, verdict, None)
            })),
            Err(mistake) => {
                let (expected, verdict) = ("a sound file".to_owned(), "error".to_owned());
                examples.push(example(String::new(), expected, verdict, Some(mistake.cause)));
            }
        }
    }
    examples
}

/// An example is a command. For a script that sees none, it is a path or a prompt.
fn judge(
    env: &Env,
    (event, folders): (&str, &[String]),
    scope: Scope,
    cwd: &Path,
    text: &str,
) -> Judged {
    let agent =
        folders.iter().find_map(|folder| agents::find(folder).ok()).unwrap_or(agents::ALL[0]);
    let has = |field| event::info(event).is_some_and(|info| info.fields.contains(&field));
    let is_for = |kind| folders.iter().any(|folder| folder == kind);
    let mut sample = Sample::default();
    match () {
        () if is_for("edit") || has("paths") => sample.path.push(text.into()),
        () if is_for("read") => sample.read = Some(text.into()),
        () if has("prompt") => sample.prompt = Some(text.into()),
        () => sample.command = Some(text.into()),
    }
    let manual = ManualEvent {
        event: sample.event(env, event, agent, cwd)?,
        agent: Some(agent.name),
        session: None,
        given: None,
    };
    let accepts = event::Accepts { output: true, ..event::Accepts::EVERYTHING };
    let outcome = manual.rehearse(env, accepts, cwd, scope)?;
    // A script that is broken blocks too, which proves nothing.
    let has_broken = outcome.runs.iter().any(|run| match run.result {
        RunResult::NotStarted(_)
        | RunResult::Ended(Exit::TimedOut(_) | Exit::Signal(_) | Exit::Code(126 | 127)) => true,
        _ => run.stderr.to_lowercase().replace(' ', "").contains("syntaxerror"),
    });
    let skipped =
        outcome.runs.first().filter(|run| run.is_skipped()).map(|run| run.result.to_string());
    Ok((
        if has_broken { "error" } else { outcome.verdict.word() },
        outcome.verdict.reason().map(str::to_owned).or(skipped),
    ))
}
