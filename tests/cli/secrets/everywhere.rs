//! Made-up secrets of every known kind go through a session that has all recipes on.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::support::sandbox::poll;
use crate::support::{Sandbox, wait_for};

/// How each kind is written, with `*` for its random part, and the file or variable that makes it
/// secret.
const KINDS: [(&str, &str); 22] = [
    ("ghp_*", ""),
    ("github_pat_11*", ""),
    ("glpat-*", ""),
    ("sk-ant-api03-*", ""),
    ("sk-proj-*", ""),
    ("sk-*", ""),
    ("sk_live_*", ""),
    ("xoxb-1-*", ""),
    ("AIza*", ""),
    ("npm_*", ""),
    ("hf_*", ""),
    ("AKIA*", ""),
    ("eyJhbGciOiJIUzI1NiJ9.e30.*", ""),
    ("-----BEGIN PRIVATE KEY-----\n*\n*\n-----END PRIVATE KEY-----", ""),
    ("postgres://me:*@db/shop", ""),
    ("https://*@example.com/shop.git", ""),
    ("*", ".env"),
    ("p+*!", ".dev.vars"),
    ("*", "a/b/c/prod.env"),
    ("*", "../home/.aws/credentials"),
    ("*", "$DEPLOY_TOKEN"),
    ("*==", "$SIGNING_SECRET"),
];

/// Takes every request as ntfy and a webhook would, and keeps the bodies.
fn serve() -> (String, Arc<Mutex<Vec<String>>>) {
    let (server, bodies) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<String>>>::default());
    let (address, kept) = (format!("http://{}", server.local_addr().unwrap()), bodies.clone());
    std::thread::spawn(move || {
        for mut stream in server.incoming().flatten() {
            let mut reader = BufReader::new(&stream);
            let headers: Vec<_> = reader
                .by_ref()
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let length =
                headers.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
            let mut body = String::new();
            let _ = reader.take(length.unwrap_or(0)).read_to_string(&mut body);
            kept.lock().unwrap().push(body);
            let _ = stream.write_all(
                b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 10\r\n\r\n{\"time\":1}",
            );
        }
    });
    (address, bodies)
}

/// strace notes the arguments of every process below `tenter ARGS`, until the last has ended.
fn traced(sandbox: &Sandbox, args: &[&str]) -> crate::support::sandbox::Run {
    let trace = [
        "-f",
        "--seccomp-bpf",
        "-qq",
        "-e",
        "trace=execve",
        "-s",
        "200000",
        "-A",
        "-o",
        "../arguments",
        "tenter",
    ];
    sandbox.command("strace").args(trace).args(args)
}

fn send(sandbox: &Sandbox, event: &str, mut fields: Value) -> crate::support::sandbox::Running {
    (fields["hook_event_name"], fields["session_id"], fields["cwd"]) =
        (json!(event), json!("s1"), json!(sandbox.project));
    traced(sandbox, &["hook", "claude"]).stdin(fields.to_string()).spawn()
}

/// Puts a secret of each kind in its place. Returns them, and the random part of each.
fn plant(sandbox: &mut Sandbox, mut draw: impl FnMut(&str) -> String) -> [Vec<String>; 2] {
    let (mut secrets, mut randoms) = (Vec::new(), Vec::new());
    for (form, place) in KINDS {
        let random =
            draw(if form == "AKIA*" { "([A-Z][2-7]){8}" } else { "([A-Z][0-9][a-z]){12}" });
        let secret = form.replace('*', &random);
        match place.strip_prefix('$') {
            Some(variable) => sandbox.set_env(variable, &secret),
            None if place.is_empty() => {}
            None => drop(sandbox.write(place, format!("API_KEY='{secret}'\n"))),
        }
        secrets.push(secret);
        randoms.push(random);
    }
    [secrets, randoms]
}

/// Every recipe, and scripts that print all that they get. Alerts go to `address`.
fn add_scripts(sandbox: &Sandbox, address: &str) {
    sandbox.write("Makefile", "test:\n\t@cat .env .dev.vars; false\n");
    sandbox.write(".gitignore", "ignored.py\n");
    sandbox.script(sandbox.bin.join("claude"), "echo 'VERDICT: PASS'");
    sandbox.write(
        "../home/.config/tenter/config.toml",
        "[alerts]\ndelay = 0\nchannel = \"none\"\n[requests]\nheadless = true",
    );
    sandbox.write("../home/.config/tenter/webhook-url", format!("{address}/hook"));
    sandbox.tenter(&["phone", "--yes", address]).ok();
    let recipes = tenter::service::recipes::built_in::ALL.iter().map(|recipe| &*recipe.name);
    sandbox
        .tenter_with(&["recipe", "add"])
        .args(recipes.filter(|name| *name != "phone"))
        .run()
        .ok();
    for (name, code) in
        [("say.sh", "#!/bin/sh\necho \"$4\""), ("say.pl", "#!/usr/bin/env perl\nprint <STDIN>")]
    {
        sandbox.user_hook(&format!("all/{name}"), code);
    }
}

#[test]
fn no_secret_is_kept_shown_in_arguments_or_sent() {
    let (mut sandbox, mut runner, (address, received)) =
        (Sandbox::new(), TestRunner::deterministic(), serve());
    let mut draw = |pattern: &str| pattern.new_tree(&mut runner).unwrap().current();
    let [secrets, randoms] = plant(&mut sandbox, &mut draw);
    add_scripts(&sandbox, &address);
    // As one that a hook starts, the daemon has none of the agent's variables.
    let daemon = traced(&sandbox, &["daemon", "run"])
        .env("DEPLOY_TOKEN", "")
        .env("SIGNING_SECRET", "")
        .spawn();
    let await_alerts = |words: &str| {
        wait_for(words, || {
            received.lock().unwrap().iter().filter(|body| body.contains(words)).count() >= 2
        });
    };

    send(&sandbox, "SessionStart", json!({"source": "startup"})).wait().ok();
    for (round, some) in secrets.chunks(4).enumerate() {
        // Each lies where one of the cuts of a summary may fall.
        let mut text = |start: &str| {
            let padded =
                some.iter().map(|secret| format!("{} '{secret}'", draw("( [a-z]{2,6}){0,9}")));
            format!("{start}-{round} {}", padded.collect::<String>())
        };
        let shell =
            |command: &str| json!({"tool_name": "Bash", "tool_input": {"command": command}});
        send(&sandbox, "UserPromptSubmit", json!({"prompt": text("prompt")})).wait().ok();
        send(&sandbox, "PreToolUse", shell(&text("git push -f blocked"))).wait().saying(&["deny"]);
        let asked = send(&sandbox, "PreToolUse", shell(&text("npm publish asked")));
        await_alerts(&format!("asked-{round}"));
        let request = poll(|| {
            sandbox.tenter(&["status", "--json"]).json()[0]["request"]["id"]
                .as_str()
                .map(str::to_owned)
        });
        sandbox
            .tenter(&["answer", &request.unwrap(), if round % 2 == 0 { "yes" } else { "no" }])
            .ok();
        asked.wait().ok();
        let mut ran = shell(&text("echo"));
        ran["tool_response"] = json!({"stdout": text("output")});
        let told = send(&sandbox, "PostToolUse", ran).wait().ok().stdout;
        assert!(
            told.contains("output-") && !randoms.iter().any(|random| told.contains(random)),
            "{told}"
        );
        for file in ["ignored.py", "new/.env.local"] {
            let input = json!({"file_path": sandbox.path(file), "content": text("content")});
            send(&sandbox, "PreToolUse", json!({"tool_name": "Write", "tool_input": input}))
                .wait()
                .ok();
            sandbox.write(file, input["content"].as_str().unwrap());
            send(
                &sandbox,
                "PostToolUse",
                json!({"tool_name": "Write", "tool_input": input, "tool_response": input}),
            )
            .wait()
            .ok();
        }
        while send(&sandbox, "Stop", json!({"last_assistant_message": text("message")}))
            .wait()
            .ok()
            .says("\"block\"")
        {}
        await_alerts(&format!("message-{round}"));
    }
    send(&sandbox, "SessionEnd", json!({"reason": "exit"})).wait().ok();
    sandbox.tenter(&["daemon", "stop"]).ok();
    daemon.wait();
    sandbox.settle();

    let (arguments, received) = (sandbox.read("../arguments"), received.lock().unwrap().join("\n"));
    assert!(
        ["say.pl", "--ask", "curl", "Review this change"]
            .iter()
            .all(|word| arguments.contains(word))
    );
    assert!(sandbox.kept_with("prompt-0").len() >= 3);
    for piece in randoms.iter().flat_map(|random| [&random[..12], &random[random.len() - 12..]]) {
        sandbox.assert_keeps_no(piece);
        assert_eq!(
            arguments.lines().chain(received.lines()).find(|line| line.contains(piece)),
            None
        );
    }
}
