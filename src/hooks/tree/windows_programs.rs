//! Where Windows has the interpreter that a script names as on Unix.

use std::path::{Path, PathBuf};

use crate::config::Env;

pub fn find(env: &Env, named: &str) -> Option<PathBuf> {
    let name = if named.starts_with('/') { named.rsplit('/').next()? } else { named };
    match name {
        "sh" | "bash" => git_shell(env, name),
        "cmd" => Some(Path::new(&env.var_os("SystemRoot")?).join(r"System32\cmd.exe")),
        // Without Python, `python3` and `python` are links to the Store.
        "python3" | "python" => ["py", "python", "python3"]
            .iter()
            .filter_map(|name| env.which(name))
            .min_by_key(|found| is_batch_file(found)),
        "pwsh" => env.which("pwsh").or_else(|| env.which("powershell")),
        _ => env.which(name),
    }
}

pub fn is_batch_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        ["bat", "cmd"].iter().any(|batch| extension.eq_ignore_ascii_case(batch))
    })
}

/// The one in Git's `bin` also puts Git's other tools on `PATH`. Windows' own `bash` leads into
/// WSL.
fn git_shell(env: &Env, name: &str) -> Option<PathBuf> {
    let git = env.which("git");
    let above_git = git.iter().flat_map(|git| git.ancestors().skip(2).take(2)).map(Path::to_owned);
    let usual = [("ProgramFiles", "Git"), ("LOCALAPPDATA", "Programs/Git")];
    let usual = usual
        .iter()
        .filter_map(|(variable, folder)| Some(Path::new(&env.var_os(variable)?).join(folder)));
    let mut shells =
        above_git.chain(usual).map(|root| root.join("bin").join(name).with_extension("exe"));
    shells
        .find(|shell| shell.is_file())
        .or_else(|| Some(env.which("sh")?.with_file_name(name).with_extension("exe")))
}
