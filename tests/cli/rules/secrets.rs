use serde_json::Value;

use crate::support::Sandbox;

fn hidden(sandbox: &Sandbox, output: &str) -> Value {
    sandbox.tenter(&["test", "tool_result", "--output", output, "--json"]).ok().json()["output"].take()
}

fn hiding() -> Sandbox {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_result/sync-hide.sh", "tenter reply --hide-secrets .env missing .git");
    sandbox
}

#[test]
fn a_files_values_are_hidden_however_it_is_saved() {
    let sandbox = hiding();
    let file = "API_KEY=value-one-1 # why\nexport DB_PASSWORD = \"value two\"\n# OLD_TOKEN='value#three'\nSHORT_KEY=abc\n\
        NAME=no-secret-here\nURL=postgres://me:value-four@db/x\nclient_secret: value-five\nPRIVATE=\"value-six-a\nvalue-six-b\"\n\
        //registry.example/:_authToken=value-seven\nGIT_AUTHOR=no-secret-here\n";
    let utf16: Vec<u8> = format!("\u{feff}{file}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [file.into(), format!("\u{feff}{}", file.replace('\n', "\r\n")).into_bytes(), utf16] {
        sandbox.write(".env", bytes);
        let output = hidden(&sandbox, file);
        let output = output.as_str().unwrap();
        assert!(
            !output.contains("value") && output.starts_with("API_KEY=[hidden by Tenter: API_KEY] # why"),
            "{output}"
        );
        assert!(output.contains("=abc") && output.matches("no-secret-here").count() == 2, "{output}");
    }
}

#[test]
fn well_known_tokens_are_hidden_and_their_lookalikes_are_not() {
    let (sandbox, random) = (hiding(), "A1B2C3D4".repeat(5));
    for start in ["AKIA", "ghp_", "sk-", "sk-ant-api03-", "xoxb-1-", "glpat-", "eyJhbGciOiJIUzI1NiJ9.e30."] {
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
        "sk-toggleable__label-arrow-right npm_package_config_node_version task-{random} {random} '{begin}' in text"
    );
    assert_eq!(hidden(&sandbox, &plain), Value::Null);
}

#[test]
fn outside_a_result_it_says_where_it_belongs() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-hide.sh", "tenter reply --hide-secrets");
    sandbox.before_command("ls").assert_blocks("put the script into `tool_result`");
}
