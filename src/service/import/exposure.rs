//! A hook's command may contain a token, so its stub must not show it to more people than the
//! settings did.

use std::fs;
use std::path::Path;

use ignore::WalkBuilder;

use crate::config::Repository;
use crate::connect::is_tracked;
use crate::os::files;

/// The mode for stubs in `tree`: the owner's alone, unless anyone who gets there can read
/// `settings`.
pub fn mode(settings: &Path, tree: &Path) -> u32 {
    let (settings, tree) = (files::resolve(settings), files::resolve(tree));
    let grants = |path: &Path, bits: u32| {
        fs::metadata(path).is_ok_and(|file| files::mode(&file) & bits == bits)
    };
    let mut own_folders =
        settings.ancestors().skip(1).take_while(|folder| !tree.starts_with(folder));
    if grants(&settings, 0o044) && own_folders.all(|folder| grants(folder, 0o011)) {
        0o755
    } else {
        0o700
    }
}

/// Whether git would take up a stub in `tree`, but leaves `settings` out.
pub fn is_kept_from_git(settings: &Path, tree: &Path) -> bool {
    let settings = files::resolve(settings);
    let Some(Repository { root, .. }) = Repository::containing(&files::resolve(tree)) else {
        return false;
    };
    if is_tracked(&root, &settings) {
        return false;
    }
    let wanted = settings.clone();
    let mut walk = WalkBuilder::new(root);
    walk.hidden(false).ignore(false).filter_entry(move |entry| wanted.starts_with(entry.path()));
    !walk.build().flatten().any(|entry| entry.path() == settings)
}
