//! `install.sh` and the formula, on archives whose `tenter` is a script.

use std::fmt::Write;
use std::fs;
use std::process::Command;

use sha2::{Digest, Sha256};

use crate::support::sandbox::repository;
use crate::support::{Output, Sandbox};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const INSTALLED: &str = "../home/.local/bin/tenter";

/// Makes an archive and its checksum in `release/`. Returns the archive's path and the sum.
fn archive(sandbox: &Sandbox, target: &str, program: &str) -> (String, String) {
    let name = format!("tenter-{VERSION}-{target}");
    sandbox.script(format!("release/{name}/tenter"), program);
    for file in ["LICENSE-MIT", "THIRD-PARTY-NOTICES"] {
        sandbox.write(format!("release/{name}/{file}"), file);
    }
    sandbox.shell(&format!("cd release; tar -czf {name}.tar.gz {name}; rm -r {name}"));
    let path = format!("release/{name}.tar.gz");
    let mut sum = String::new();
    for byte in Sha256::digest(fs::read(sandbox.path(&path)).unwrap()) {
        write!(sum, "{byte:02x}").unwrap();
    }
    sandbox.write(format!("{path}.sha256"), format!("{sum}  {name}.tar.gz\n"));
    (path, sum)
}

/// A release for this system, with its `install.sh`. Returns the archive's path.
fn release(sandbox: &Sandbox, program: &str) -> String {
    let script = fs::read_to_string(repository("packaging/install.sh")).unwrap();
    sandbox.write("release/install.sh", script.replace("@VERSION@", VERSION).replace("@URL@", ""));
    let system = if cfg!(target_os = "macos") { "apple-darwin" } else { "unknown-linux-gnu" };
    archive(sandbox, &format!("{}-{system}", std::env::consts::ARCH), program).0
}

fn install(sandbox: &Sandbox, args: &[&str]) -> Output {
    sandbox.command("sh").arg("release/install.sh").args(args).run()
}

#[test]
fn install_sh_replaces_the_file_and_says_whether_it_is_on_path() {
    let sandbox = Sandbox::new();
    release(&sandbox, "echo first");
    install(&sandbox, &[]).ok().saying(&["Installed first", ".local/bin is not on PATH"]);
    assert_eq!(sandbox.shell("cat ~/.local/share/doc/tenter/*"), "LICENSE-MITTHIRD-PARTY-NOTICES");
    sandbox.shell(&format!("ln {INSTALLED} running"));
    release(&sandbox, "echo second");
    sandbox.shell(
        "PATH=$PATH:~/.local/bin/ sh release/install.sh | grep 'Another tenter comes first'",
    );
    assert_eq!(
        sandbox.shell(&format!("{INSTALLED}; ./running; ls -A ~/.local/bin")),
        "second\nfirst\ntenter\n"
    );
    assert!(!sandbox.shell("PATH=~/.local/bin:$PATH sh release/install.sh").contains("PATH"));
}

#[test]
fn install_sh_takes_a_url_and_a_folder_even_through_a_pipe() {
    let sandbox = Sandbox::new();
    release(&sandbox, "echo fetched");
    sandbox.shell(
        r#"sh -s -- --from "file://$PWD/release/" --dir "it's here" <release/install.sh
           TENTER_RELEASE_URL=release TENTER_INSTALL_DIR=there sh <release/install.sh"#,
    );
    assert_eq!(sandbox.shell(r#""it's here/tenter"; there/tenter"#), "fetched\nfetched\n");
    assert!(sandbox.exists("there/tenter-licenses/THIRD-PARTY-NOTICES"));
    sandbox
        .command("sh")
        .args(["-c", "sh <install.sh"])
        .cwd("release")
        .run()
        .exits(1)
        .saying(&["--from"]);
}

#[test]
fn install_sh_leaves_what_is_installed_if_anything_is_wrong() {
    for (program, damage, cause) in [
        ("echo new", "echo more >>$archive", "the checksum of"),
        ("echo new", ": >$archive.sha256", "the checksum of"),
        ("echo new", "rm $archive.sha256", "cannot get the checksum"),
        ("echo new", "rm $archive", "is not beside this script"),
        ("exit 1", "", "does not run"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.script(INSTALLED, "echo old");
        sandbox.shell(&format!("archive={}; {damage}", release(&sandbox, program)));
        install(&sandbox, &[]).exits(1).saying(&[cause]);
        assert_eq!(
            sandbox.shell(&format!("{INSTALLED}; ls -A ~/.local/bin; ls -A $TMPDIR")),
            "old\ntenter\n"
        );
    }
}

#[test]
fn install_sh_explains_itself_and_bad_input() {
    let sandbox = Sandbox::new();
    release(&sandbox, "echo new");
    install(&sandbox, &["--help"]).ok().saying(&["--dir", "--from", VERSION]);
    install(&sandbox, &["--force"]).exits(2).saying(&["unknown option --force"]);
    install(&sandbox, &["--dir"]).exits(2).saying(&["--dir needs a value"]);
    install(&sandbox, &["--dir", "release/install.sh"]).exits(1).saying(&["cannot write to"]);
    install(&sandbox, &["--from", "nowhere"]).exits(1).saying(&["cannot get", "from nowhere"]);
    sandbox.script(sandbox.bin.join("uname"), "echo riscv64");
    install(&sandbox, &[]).exits(1).saying(&["no archive for riscv64"]);
    assert!(!sandbox.exists(INSTALLED));
}

#[test]
fn the_formula_covers_the_archives_that_exist() {
    let sandbox = Sandbox::new();
    let url = "https://example.com/v1";
    let write = || sandbox.command(repository("packaging/formula.sh")).args(["release", url]).run();
    write().exits(1).saying(&["holds no archive"]);

    let archives =
        [("macos", "arm", "aarch64-apple-darwin"), ("linux", "intel", "x86_64-unknown-linux-gnu")]
            .map(|(system, cpu, target)| (system, cpu, archive(&sandbox, target, target)));
    write().ok();
    let formula =
        sandbox.read("release/tenter.rb").split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        formula.contains(r#"doc.install Dir["docs/*.md"], "THIRD-PARTY-NOTICES""#),
        "{formula}"
    );
    for (system, cpu, (path, sum)) in &archives {
        let url = path.replace("release", url);
        let block = format!(r#"on_{system} do on_{cpu} do url "{url}" sha256 "{sum}" end end"#);
        assert!(formula.contains(&block), "{formula}");
    }

    for (_, _, (path, _)) in &archives {
        let whole = fs::read(sandbox.path(path)).unwrap();
        sandbox.write(path, "cut short");
        write().exits(1).saying(&["is not that archive's"]);
        sandbox.write(path, whole);
    }
}

#[test]
fn the_notices_name_every_crate_that_is_built_in_with_its_licence() {
    let run = |program: &str, args: &[&str]| {
        let output = Command::new(program).args(args).current_dir(repository("")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let notices =
        run("node", &["packaging/notices.mjs", run("rustc", &["--print", "host-tuple"]).trim()]);
    let tree = run(
        env!("CARGO"),
        &["tree", "--locked", "-p", "tenter", "-e", "normal", "--prefix", "none"],
    );

    assert!(tree.lines().count() > 100);
    for line in tree.lines().skip(1) {
        let (name, version) = line.split(" (").next().unwrap().split_once(" v").unwrap();
        assert!(notices.contains(&format!("\n{name} {version} (")), "{line}");
    }
    // A holder's name, and the licence of the data that one crate has besides its own.
    assert!(notices.contains("Andrew Gallant") && notices.contains("WHATWG"));
    assert!(!notices.contains("\nproptest "), "only the tests use it");
}
