use proptest::collection::vec;
use proptest::sample::select;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::PASSWORD;
use crate::support::Sandbox;
use crate::support::sandbox::repository;

fn hidden(sandbox: &Sandbox, output: &str) -> Value {
    sandbox.tenter(&["test", "tool_result", "--output", output, "--json"]).ok().json()["output"]
        .take()
}

fn hiding() -> Sandbox {
    let sandbox = Sandbox::with_live_tree();
    sandbox
        .project_hook("tool_result/sync-hide.sh", "tenter reply --hide-secrets .env missing .git");
    sandbox
}

#[test]
fn a_files_values_are_hidden_however_it_is_saved() {
    let sandbox = hiding();
    let file = "API_KEY=value-one-1 # why\nexport DB_PASSWORD = \"value two\"\n\
        # OLD_TOKEN='value#three'\nSHORT_KEY=abc\nNAME=no-secret-here\n\
        URL=postgres://me:value-four@db/x\nclient_secret: value-five\nPRIVATE=\"value-six-a\n\
        value-six-b\"\n//registry.example/:_authToken=value-seven\nGIT_AUTHOR=no-secret-here\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{file}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in
        [file.into(), format!("\u{feff}{}", file.replace('\n', "\r\n")).into_bytes(), utf16]
    {
        sandbox.write(".env", bytes);
        let output = hidden(&sandbox, file);
        let output = output.as_str().unwrap();
        assert!(
            !output.contains("value")
                && output.starts_with("API_KEY=[hidden by Tenter: API_KEY] # why"),
            "{output}"
        );
        assert!(
            output.contains("=abc") && output.matches("no-secret-here").count() == 2,
            "{output}"
        );
    }
}

#[test]
fn well_known_tokens_are_hidden_and_their_lookalikes_are_not() {
    let (sandbox, random) = (hiding(), "A1B2C3D4".repeat(5));
    for start in
        ["AKIA", "ghp_", "sk-", "sk-ant-api03-", "xoxb-1-", "glpat-", "eyJhbGciOiJIUzI1NiJ9.e30."]
    {
        assert_eq!(
            hidden(&sandbox, &format!("-{start}{random}. \\n{start}{random}")),
            "-[hidden by Tenter: token]. \\n[hidden by Tenter: token]"
        );
    }
    let (begin, end) = ("-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----");
    assert_eq!(
        hidden(&sandbox, &format!("{begin}\n{random}\nab==\n{end}")),
        format!("{begin}\n[hidden by Tenter: private key]\n{end}")
    );
    let plain = format!(
        "sk-toggleable__label-arrow-right npm_package_config_node_version task-{random} {random} \
         '{begin}' in text"
    );
    assert_eq!(hidden(&sandbox, &plain), Value::Null);
}

#[test]
fn outside_a_result_it_says_where_it_belongs() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-hide.sh", "tenter reply --hide-secrets");
    sandbox.before_command("ls").assert_blocks("put the script into `tool_result`");
}

fn protecting() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["recipe", "add", "protect-secrets"]).ok();
    sandbox
}

/// What the model gets of a command's output.
fn given_to_the_model(sandbox: &Sandbox, printed: &str) -> String {
    let result = json!({"tool_name": "Bash", "tool_input": {"command": "make"},
        "tool_response": {"stdout": printed}});
    let answer = sandbox.claude_sends("PostToolUse", result);
    let mut runs = answer.1.iter().flat_map(|event| event["scripts"].as_array().unwrap());
    let was_asked = runs.any(|run| run["script"].as_str().unwrap().ends_with("output.sh"));
    assert!(was_asked && answer.reason().is_empty(), "{}", answer.0);
    answer.0["hookSpecificOutput"]["updatedToolOutput"]["stdout"]
        .as_str()
        .unwrap_or(printed)
        .to_owned()
}

#[test]
fn plain_words_hosts_and_addresses_stay() {
    let sandbox = protecting();
    sandbox.write(
        ".env",
        format!("DB_PASSWORD=postgres\nAUTH_HOST=localhost:3000\nAPI_KEY={PASSWORD}\n"),
    );
    let compose = "db:\n  image: postgres:16\n  url: postgres://postgres:postgres@db\n  origin: \
        localhost:3000\n";
    assert_eq!(
        given_to_the_model(&sandbox, &format!("{compose}{PASSWORD}")),
        format!("{compose}[hidden by Tenter: API_KEY]")
    );
}

#[test]
fn a_key_is_hidden_wherever_it_is_kept_and_whenever_it_came() {
    let mut sandbox = protecting();
    sandbox.write(".gitignore", "private/");
    sandbox.at_prompt();
    let files = [
        ".dev.vars",
        "prod.env",
        "a/b/c/.env",
        "a/b/c/.env.local",
        "private/.envrc",
        "../home/.aws/credentials",
    ];
    for (file, number) in files.into_iter().zip(1..) {
        sandbox.write(file, format!("API_KEY={PASSWORD}{number}"));
        assert_eq!(
            given_to_the_model(&sandbox, &format!("{PASSWORD}{number}")),
            "[hidden by Tenter: API_KEY]",
            "{file}"
        );
    }
    sandbox.write("../home/.pgpass", "db:5432:*:me:from-pgpass-1\n");
    sandbox.write("../home/.netrc", "machine db login me password from-netrc-1\n");
    sandbox.write("config/master.key", "3f9a1c7e5b2d48f0\n");
    sandbox.set_env("DEPLOY_TOKEN", "from-the-environment");
    let printed = "from-pgpass-1 from-netrc-1 3f9a1c7e5b2d48f0 from-the-environment \
        redis://:in-a-url-1@cache";
    assert_eq!(given_to_the_model(&sandbox, printed).matches("[hidden by Tenter: ").count(), 5);
}

#[test]
fn a_variable_that_the_agent_keeps_from_its_hooks_is_hidden_too() {
    let sandbox = protecting();
    let result = json!({"hook_event_name": "PostToolUse", "session_id": "s1",
        "cwd": sandbox.project, "tool_name": "Bash",
        "tool_input": {"command": "env"}, "tool_response": {"stdout": PASSWORD}});
    // No shell, since macOS hides the environment of its own programs.
    let code = "#!/usr/bin/env node
        require('child_process').execSync(
            'env -u DEPLOY_TOKEN tenter hook claude', {stdio: 'inherit'})";
    let agent = sandbox.script(sandbox.bin.join("claude"), code);
    let answer = sandbox
        .answer_of(sandbox.command(agent).env("DEPLOY_TOKEN", PASSWORD).stdin(result.to_string()));
    assert_eq!(
        answer.0["hookSpecificOutput"]["updatedToolOutput"]["stdout"],
        "[hidden by Tenter: DEPLOY_TOKEN]"
    );
}

#[test]
fn no_secret_file_is_copied_to_a_harmless_name() {
    let sandbox = protecting();
    sandbox.write("backup/kept", "");
    for file in [
        ".envrc",
        ".pgpass",
        "id_rsa",
        "a.p12",
        ".git-credentials",
        ".dev.vars",
        "prod.env",
        "a/.env.test",
    ] {
        sandbox.write(file, "x");
        for line in [
            "cat FILE",
            "cp FILE notes.txt",
            "mv FILE notes.txt",
            "ln -s FILE notes",
            "rsync FILE notes.txt",
        ] {
            sandbox.before_command(&line.replace("FILE", file)).assert_blocks("may hold secrets");
        }
        let unread = sandbox.before_command(&format!("cat \"$folder\"/{file}"));
        assert!(unread.reason().contains(&format!("This may show /{file}")), "{}", unread.0);
        for line in ["cp FILE backup", "chmod 600 FILE", "mv FILE backup/"] {
            sandbox.before_command(&line.replace("FILE", file)).assert_silent();
        }
    }
    sandbox.before_command("cp .env* notes.txt").assert_blocks("may hold secrets");
    sandbox.before_command("chmod +x run; rm .envrc").assert_blocks("may hold secrets");
    sandbox.before_command("for f in $(ls); do grep -c process.env $f; done").assert_silent();
}

/// The project's own source and config files, among a `.env` such as projects have.
#[test]
fn ordinary_source_and_config_files_reach_the_model_unchanged() {
    const ENV: &str = "DB_PASSWORD=postgres\nAUTH_HOST=localhost:3000\nREDIS_PASSWORD=password\n\
        SECRET_KEY=changeme\nAUTH_MODE=permission_request\nTOKEN_FILE=docs/architecture.md\n\
        PRIVATE_DIR=/usr/local/bin\nKEY_ALGORITHM=sha256sum\n\
        AUTH_URL=https://example.com/hooks.git\nAPI_TOKEN=s3cr3t-Value-9\n\
        COOKIE_DOMAIN=example.com\nTOKEN_TTL=86400000\n";
    const LINES: [&str; 16] = [
        "const apiKey = process.env.API_KEY ?? 'your-api-key-here';",
        "DATABASE_URL: postgres://postgres:${DB_PASSWORD}@db:5432/WORD",
        "engine = create_engine(f\"mysql://{user}:{password}@{host}/WORD\")",
        "\"integrity\": \"sha512-BASE64BASE64==\",",
        "checksum = \"HEXHEX\"",
        "commit HEX",
        "id: 550e8400-e29b-41d4-a716-446655440000",
        "<img src=\"data:image/png;base64,BASE64/BASE64+BASE64\">",
        "import { sk_WORD_WORD_WORD_WORD } from './task-WORD-WORD-WORD-WORD';",
        "npm_package_devDependencies_typescriptEslintParser=WORD",
        "aws_access_key_id = AKIAIOSFODNN7EXAMPLE",
        "GITHUB_TOKEN=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
        "if pem.starts_with(\"-----BEGIN PRIVATE KEY-----\") { WORD } else { \"-----END PRIVATE \
         KEY-----\" }",
        "password: WORD",
        "git@example.com:WORD/WORD.git ssh://git@example.com:22/WORD",
        "Loading WORD… done",
    ];
    let sandbox = protecting();
    sandbox.write(".env", ENV);
    let listed = std::process::Command::new("git")
        .args(["ls-files", "src", "docs", "recipes", "scripts", "Cargo.*"])
        .current_dir(repository(""))
        .output()
        .unwrap()
        .stdout;
    let mut files: Vec<&str> = str::from_utf8(&listed).unwrap().lines().collect();
    // These hold made-up secrets.
    files.retain(|file| !file.starts_with("src/facts/secrets"));
    assert!(files.len() > 300);
    let mut texts: Vec<String> =
        files.iter().flat_map(|file| std::fs::read_to_string(repository(file))).collect();
    let line = (select(&LINES[..]), "[a-z]{3,10}", "[0-9a-f]{40}", "[A-Za-z0-9]{43}");
    let line = line.prop_map(|(line, word, hex, base64)| {
        line.replace("WORD_", "word_")
            .replace(" WORD", &format!(" {word}"))
            .replace("/WORD", &format!("/{word}"))
            .replace("HEX", &hex)
            .replace("BASE64", &base64)
    });
    let mut runner = TestRunner::deterministic();
    texts.push(vec(line, 2000).new_tree(&mut runner).unwrap().current().join("\n"));
    for chunk in texts.chunks(100).map(|files| files.join("\n")) {
        let given = given_to_the_model(&sandbox, &chunk);
        assert_eq!(given.lines().zip(chunk.lines()).find(|(given, own)| given != own), None);
    }
    assert_ne!(given_to_the_model(&sandbox, ENV), ENV);
}
