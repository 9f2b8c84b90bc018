//! `$4` is whole for a script, and in no process's arguments.

use serde_json::{Value, json};

use super::token;
use crate::support::Sandbox;

/// What `script` prints at a prompt that holds a token. `ps` shows it its own arguments.
fn said(sandbox: &Sandbox, name: &str, script: &str) -> String {
    let path = sandbox.user_hook(&format!("user_message/sync-{name}"), script);
    let answer = sandbox
        .claude_sends("UserPromptSubmit", json!({"prompt": format!("private words {}", token())}));
    std::fs::remove_file(path).unwrap();
    answer.reason().strip_prefix(&format!("sync-{name}: ")).unwrap().to_owned()
}

const SHELL: &str = concat!(
    r#"printf '%s\n' "$0" "$# $1 $2" "$4" "$(env | grep -c 'private words')"; "#,
    r#"ps -ww -o args= -p $$; exit 1"#,
);
const PYTHON: &str = "import os, subprocess, sys
if __name__ == '__main__':
    print(__file__, f'{len(sys.argv) - 1} {sys.argv[1]} {sys.argv[2]}', sys.argv[4], sep='\\n')
    print(sum('private words' in value for value in os.environ.values()), flush=True)
    subprocess.run(['ps', '-ww', '-o', 'args=', '-p', str(os.getpid())])
    sys.exit(1)";
const NODE: &str = "const [, file, ...words] = process.argv;
const shown = process.getBuiltinModule('child_process').execSync(`ps -ww -o args= -p \
    ${process.pid}`);
const kept = Object.values(process.env).filter((value) => value.includes('private words')).length;
console.log([file, `${words.length} ${words[0]} ${words[1]}`, words[3], kept, shown].join('\\n'));
process.exitCode = 1";

#[test]
fn shells_python_and_node_get_their_arguments_as_ever_and_ps_shows_no_payload() {
    let sandbox = Sandbox::new();
    for (name, shebang, code) in [
        ("a.sh", "/bin/sh", SHELL),
        ("b", "/bin/bash -", SHELL),
        ("c.sh", "/usr/bin/env -S A=1 bash -u", SHELL),
        ("crlf.sh", "/bin/sh\r", SHELL),
        ("d.py", "/usr/bin/env python3", PYTHON),
        ("e", "/usr/bin/env -S python3 -I", PYTHON),
        ("f.js", "/usr/bin/env node", NODE),
        ("g.mjs", "/usr/bin/env node", NODE),
    ] {
        let said = said(&sandbox, name, &format!("#!{shebang}\n{code}"));
        let [path, words, fourth, inherited, shown] = said.splitn(5, '\n').collect::<Vec<_>>()[..]
        else {
            panic!("{said}")
        };
        assert!(path.ends_with(&format!("/hooks/user_message/sync-{name}")), "{said}");
        assert_eq!((words, inherited), ("4 user_message s1", "0"), "{said}");
        assert_eq!(
            fourth.parse::<Value>().unwrap()["prompt"],
            format!("private words {}", token())
        );
        assert!(shown.contains("user_message s1") && !shown.contains("private words"), "{said}");
    }
}

#[test]
fn a_script_still_knows_that_it_is_the_main_one_and_finds_its_own_modules() {
    let sandbox = Sandbox::new();
    // Nothing of the project's may be imported in their place.
    for module in ["os.py", "linecache.py", "_helper.py", "node_modules/module/index.js"] {
        sandbox.write(module, "raise SystemExit('the project ran')");
    }
    sandbox.user_hook("user_message/_helper.py", "WORD = 'main'");
    for (name, code) in [
        ("a.sh", "#!/bin/bash\nif [[ ${BASH_SOURCE[0]} == \"$0\" ]]; then echo main; exit 1; fi"),
        ("b.sh", "#!/bin/bash\n(return 0 2>/dev/null) || { echo main; exit 1; }"),
        (
            "c.py",
            "#!/usr/bin/env python3\nimport __main__, _helper\nmine = _helper.WORD\n\
             raise SystemExit(__main__.mine)",
        ),
        (
            "d.js",
            "#!/usr/bin/env node\nif (require.main === module) { console.log('main'); \
             process.exit(1) }",
        ),
    ] {
        assert_eq!(said(&sandbox, name, code), "main");
    }
}

#[test]
fn any_other_script_gets_it_with_secrets_hidden_and_whole_on_stdin() {
    let said = said(
        &Sandbox::new(),
        "a.pl",
        "#!/usr/bin/env perl\nprint \"$ARGV[3]\\n\", <STDIN>; exit 1",
    );
    let prompts: Vec<Value> =
        said.lines().map(|line| line.parse::<Value>().unwrap()["prompt"].take()).collect();
    assert_eq!(
        prompts,
        [
            "private words [hidden by Tenter: token]".to_owned(),
            format!("private words {}", token())
        ]
    );
}
