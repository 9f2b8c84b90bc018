//! For the few tests that call the library, and so must themselves run inside a sandbox.

use std::path::Path;

use serde_json::Value;
use tenter::adapter::Agent;
use tenter::config::Env;
use tenter::dispatch::hook::{Via, respond};

use crate::support::Sandbox;

const MARK: &str = "INSIDE_THE_SANDBOX";

/// Starts the running test again in a sandbox with a live tree, and there runs `body`.
pub fn a_sandbox(body: impl FnOnce(&Env)) {
    let env = Env::read();
    if env.var(MARK).is_some() {
        return body(&env);
    }
    let (sandbox, thread) = (Sandbox::with_live_tree(), std::thread::current());
    // A checkpoint's worker would be this test program, whose end a hook reports as a crash.
    sandbox
        .write(sandbox.home.join(".config/tenter/config.toml"), "[history]\ncheckpoints = false");
    let again =
        sandbox.command(std::env::current_exe().unwrap()).args(["--exact", thread.name().unwrap()]);
    // It may take longer than the usual patience allows.
    let output = again.env(MARK, "1").into_command().output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(said.contains("ok. 1 passed"), "{said}");
}

/// What `tenter hook` would answer.
pub fn hook(env: &Env, agent: &Agent, message: &Value) -> Option<String> {
    respond(env, agent, &message.to_string(), Via::Hook("user"), None, &|_, _| Box::new(())).answer
}

pub fn write(path: &str, content: &str) {
    std::fs::create_dir_all(Path::new(path).parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
}
