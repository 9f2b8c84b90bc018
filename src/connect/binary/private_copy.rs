//! The copy of this program that entries call when its own place does not last.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail};

use super::{Binary, file_name, own_version, version_of};
use crate::config::Env;
use crate::connect::Version;
use crate::os::files;
use crate::problem::Problem;

/// What a copy that was still running is renamed to.
const REPLACED: &str = ".replaced";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Update {
    Made,
    Replaced,
    Current,
    /// The copy has this higher version, and stays.
    Newer(Version),
}

/// Alone in its folder, since scripts get that folder on their `PATH`.
pub fn path(env: &Env) -> Result<PathBuf, Problem> {
    Ok(env.state_dir()?.join("bin").join(file_name()))
}

/// Makes the copy if `binary` needs one. One that exists is kept current in any case, since other
/// entries may still call it. `None` if there is no copy.
pub fn update(env: &Env, binary: &Binary, dry_run: bool) -> Result<Option<Update>> {
    let Some(copy) = path(env).ok().filter(|copy| binary.risk.is_some() || copy.exists()) else {
        return Ok(None);
    };
    let program = env::current_exe().and_then(fs::read).context("cannot read the tenter binary")?;
    let version = version_of(&copy);
    let update = match version {
        Some(version) if Some(version) > own_version() => Update::Newer(version),
        Some(_) if fs::read(&copy).is_ok_and(|bytes| bytes == program) => Update::Current,
        _ if copy.exists() => Update::Replaced,
        _ => Update::Made,
    };
    if !dry_run && matches!(update, Update::Made | Update::Replaced) {
        write(&copy, &program).with_context(|| {
            Problem::new(
                format!("cannot keep a copy of tenter at {}", copy.display()),
                "point XDG_STATE_HOME at a writable folder where programs may run, or install \
                 Tenter for good",
            )
        })?;
    }
    Ok(Some(update))
}

/// Replaces a copy of an earlier release, which no package manager upgrades. Returns whether it
/// did.
pub fn renew(env: &Env) -> Result<bool> {
    let (copy, program) = (path(env)?, env::current_exe()?);
    // The same size spares starting it.
    let differs =
        matches!((copy.metadata(), program.metadata()), (Ok(a), Ok(b)) if a.len() != b.len());
    let is_earlier =
        differs && version_of(&copy).is_some_and(|version| Some(version) < own_version());
    if is_earlier {
        write(&copy, &fs::read(program)?)?;
    }
    Ok(is_earlier)
}

/// Windows lets a running program be moved, but not removed. Such a copy goes to the temporary
/// folder. Returns where those are.
pub fn remove(env: &Env) -> Result<Vec<PathBuf>> {
    let copy = path(env)?;
    let mut moved = Vec::new();
    for file in [copy.with_file_name(REPLACED), copy] {
        let move_out = |error: io::Error| {
            let folder = tempfile::Builder::new().prefix("tenter-").tempdir()?;
            fs::rename(&file, folder.path().join(file_name())).or(Err(error))?;
            moved.push(folder.keep().join(file_name()));
            io::Result::Ok(())
        };
        files::remove(&file)
            .or_else(move_out)
            .with_context(|| format!("cannot remove {}", file.display()))?;
    }
    Ok(moved)
}

fn write(copy: &Path, program: &[u8]) -> Result<()> {
    let folder = copy.parent().unwrap_or(copy);
    files::private_dir(folder)?;
    let mut draft = tempfile::Builder::new()
        .prefix(".draft-")
        .suffix(env::consts::EXE_SUFFIX)
        .tempfile_in(folder)?;
    draft.write_all(program)?;
    draft.as_file().sync_all()?;
    let draft = draft.into_temp_path();
    files::set_mode(&draft, 0o700)?;
    // On a disk mounted `noexec`, every entry would pass for one whose binary is gone.
    if version_of(&draft).is_none() {
        bail!("it does not run there");
    }
    Ok(replace(&draft, copy)?)
}

/// Windows lets a running program be renamed, but not replaced.
fn replace(draft: &Path, copy: &Path) -> io::Result<()> {
    let aside = copy.with_file_name(REPLACED);
    let _ = fs::remove_file(&aside);
    fs::rename(draft, copy).or_else(|error| {
        if !copy.is_file() || fs::rename(copy, &aside).is_err() {
            return Err(error);
        }
        fs::rename(draft, copy).inspect_err(|_| drop(fs::rename(&aside, copy)))
    })
}
