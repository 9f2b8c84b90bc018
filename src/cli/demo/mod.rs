mod stage;

use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::input;
use super::out::{self, BAD, BOLD, DIM, GOOD, PLAIN, paint};
use crate::config::Env;
use crate::os::wait;
use crate::text::shell_line;
use stage::{Actor, Stage};

const CLAUDE: Actor = Actor { agent: "claude", project: "shop" };
const CODEX: Actor = Actor { agent: "codex", project: "billing" };
const GEMINI: Actor = Actor { agent: "gemini", project: "website" };
const FILE: &str = "shop/checkout.js";
const BEFORE: &str = "checkFraud(card);\ncharge(card, total);\nsendReceipt(order);\n";
const AFTER: &str = "charge(card, total);\nsendReceipt(order);\n";

/// See a block, the board, an answer and an undo, in about a minute
///
/// It runs in a scratch folder, needs no agent, and touches nothing of yours.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter demo")]
pub struct Args {}

pub fn run(env: &Env) -> Result<()> {
    let stage = Stage::new(env)?;
    for Actor { project, .. } in [CLAUDE, CODEX, GEMINI] {
        stage.write(&format!("{project}/.git/HEAD"), "ref: refs/heads/main\n")?;
    }
    stage.write(FILE, BEFORE)?;
    // No agent is there whose terminal could be asked.
    stage.write(".config/tenter/config.toml", "[requests]\nheadless = true\n")?;
    out::styled(
        DIM,
        "The agents in this demo are made up. The commands and their output are real.\n",
    );
    block(&stage)?;
    board_and_answer(&stage)?;
    undo(&stage)?;
    say!("\nThat is all. To set Tenter up for your own agents, run `tenter connect`.");
    Ok(())
}

fn heading(words: &str) -> Result<()> {
    if !words.starts_with('1') {
        say!();
        input::pause()?;
    }
    say!("{}\n", paint(BOLD, words));
    Ok(())
}

/// Shows a command and what it prints.
fn show(stage: &Stage, words: &[&str]) -> Result<()> {
    let typed: Vec<_> = words.iter().map(|&word| word.to_owned()).collect();
    say!("{} tenter {}", paint(DIM, "$"), paint(PLAIN, shell_line(&typed)));
    let printed = stage.tenter(CLAUDE.project, words)?;
    if words == ["diff"] {
        // Into a pipe, it prints a bare patch.
        out::diff(&printed);
    } else {
        say!("{}", printed.trim_end().replace(&*stage.home.to_string_lossy(), "~"));
    }
    Ok(())
}

fn shell(command: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": command})
}

fn block(stage: &Stage) -> Result<()> {
    heading("1. One rule holds for every agent")?;
    show(stage, &["rule", "no-force", "--user", "--block", "--runs", "git push --force"])?;
    show(stage, &["rule", "publish", "--user", "--ask", "--runs", "npm publish"])?;
    stage.send(CLAUDE, "UserPromptSubmit", json!({"prompt": "Make the checkout faster"}))?;
    let file = stage.home.join(FILE);
    let input = json!({"file_path": file, "content": AFTER});
    let edit = json!({"tool_name": "Write", "tool_input": input, "tool_use_id": "edit"});
    stage.send(CLAUDE, "PreToolUse", edit.clone())?;
    std::fs::write(file, AFTER)?;
    stage.send(CLAUDE, "PostToolUse", edit)?;
    let command = "git commit -am faster && git push --force";
    let answer = stage.send(CLAUDE, "PreToolUse", shell(command))?;
    let reason = answer["hookSpecificOutput"]["permissionDecisionReason"].as_str();
    say!("\nClaude Code now tries `{command}`.");
    out::wrapped((BAD.bold(), "blocked: "), PLAIN, reason.context("the rule has not held")?);
    stage.send(CLAUDE, "Stop", json!({"last_assistant_message": "It is faster now."}))?;
    Ok(())
}

fn board_and_answer(stage: &Stage) -> Result<()> {
    heading("2. The board shows who needs you")?;
    stage.send(GEMINI, "BeforeAgent", json!({"prompt": "Build the new navigation"}))?;
    stage.send(CODEX, "UserPromptSubmit", json!({"prompt": "Release version 2.4"}))?;
    let waiting = stage.begin(CODEX, "PreToolUse", shell("npm publish"))?;
    let request = wait::until(Duration::from_secs(30), Duration::from_millis(10), || {
        let rows: Value = stage.tenter("", &["status", "--json"]).ok()?.parse().ok()?;
        Some(rows[0]["request"]["id"].as_str()?.to_owned())
    });
    let request = request.context("the call did not wait for an answer")?;
    say!("{} tenter board", paint(DIM, "$"));
    say!("{}", stage.tenter("", &["board", "--picture"])?.trim_end());

    heading("3. You answer with `y` on the board, or from any terminal")?;
    show(stage, &["answer", &request, "yes"])?;
    stage::finish(waiting)?;
    say!("\n{} Codex goes on, and publishes.", paint(GOOD.bold(), "allowed:"));
    Ok(())
}

fn undo(stage: &Stage) -> Result<()> {
    heading("4. Claude Code has finished. What did its turn change?")?;
    show(stage, &["diff"])?;
    say!("\nIt is faster because the fraud check is gone.");

    heading("5. You take that turn back")?;
    show(stage, &["undo", "--yes"])?;
    say!("{} cat checkout.js", paint(DIM, "$"));
    out::indented("", PLAIN, &std::fs::read_to_string(stage.home.join(FILE))?);
    Ok(())
}
