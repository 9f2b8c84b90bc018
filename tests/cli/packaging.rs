//! What the packages carry besides the binary.

use std::process::Command;

use crate::support::sandbox::repository;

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
