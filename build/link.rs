//! Links a release build on Linux so that it starts quickly: statically, at a fixed address, and
//! with a hook's code side by side. `cargo install` takes such settings from nowhere else.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::Result;

/// The linker's arguments, or none if this machine lacks a static C library or its linker takes no
/// script.
#[expect(clippy::disallowed_methods, reason = "cargo speaks in this way")]
pub fn arguments(out: &Path) -> Result<Vec<String>> {
    let target = env::var("TARGET")?;
    if env::var("PROFILE")? != "release" || !target.ends_with("-linux-gnu") {
        return Ok(Vec::new());
    }
    // rustc asks for these as shared libraries, so each name leads to the static ones instead.
    let libraries = out.join("static");
    fs::create_dir_all(&libraries)?;
    for name in ["c", "dl", "gcc_s", "m", "pthread", "rt", "util"] {
        let script = "GROUP(-l:libc.a -l:libm.a -l:libgcc_eh.a -l:libgcc.a)";
        fs::write(libraries.join(format!("lib{name}.so")), script)?;
    }
    let arguments = vec![
        format!("-L{}", libraries.display()),
        "-static".to_owned(),
        "-no-pie".to_owned(),
        // The standard library starts scripts with `fork`, which is slower, unless it finds this.
        "-Wl,-u,posix_spawn_file_actions_addchdir_np".to_owned(),
        format!("-T{}/build/hot.ld", env::var("CARGO_MANIFEST_DIR")?),
    ];

    fs::write(out.join("trial.rs"), "fn main() {}")?;
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.current_dir(out).args(["trial.rs", "--target", &target]);
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS")?.split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
    let works = rustc.status()?.success()
        && Command::new(out.join("trial")).status().is_ok_and(|status| status.success());
    Ok(if works { arguments } else { Vec::new() })
}
